//! Generated strings in real bash, dash and zsh: against the judge, and against the model of them.
//!
//! CONTRIBUTING.md says how to run more of them.

mod grammar;
mod sandbox;

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::thread;

use fastrand::Rng;
use holdshort_evaluator::commands::verdict::Verdict;
use holdshort_evaluator::json::Keyword;
use holdshort_evaluator::wit::commands::CommandDecision as Decision;
use holdshort_fuzz::shell_model::world::{RULES, World};
use holdshort_fuzz::shell_model::{self, Shell, Tally, cover};
use serde_json::{Value, json};

use self::sandbox::Sandbox;
use crate::model::cases::setting;
use crate::support::Ran;

const CASES: u64 = 1_500;
/// How many strings are decided in one batch.
const BATCH: usize = 5_000;

fn seeds() -> Vec<Rng> {
    let mut seeds = Rng::with_seed(setting("HOLDSHORT_SHELL_SEED", 1));
    (0..setting("HOLDSHORT_SHELL_CASES", CASES)).map(|_| seeds.fork()).collect()
}

fn near_misses(seeds: &[Rng]) -> Vec<String> {
    seeds.iter().map(|rng| shell_model::near_miss(&mut rng.clone())).collect()
}

/// The shells that are installed. The note about any other gets past the capture of test output.
fn installed(names: &[&'static str]) -> Vec<(&'static str, PathBuf)> {
    let find = |name: &&'static str| {
        let path = sandbox::installed(name);
        if path.is_none() {
            let note = format!("skipped the comparison with {name}, which is not installed\n");
            io::stderr().write_all(note.as_bytes()).unwrap();
        }
        Some((*name, path?))
    };
    names.iter().filter_map(find).collect()
}

/// Shares the seeds among workers, each with a sandbox of its own.
fn in_sandboxes(shells: &[(&str, PathBuf)], work: fn(Sandbox, &[Rng]) -> Tally) -> Tally {
    let seeds = seeds();
    let share = seeds.len().div_ceil(thread::available_parallelism().unwrap().get().min(8));
    // All stand-ins are written before any runs: a fork in between would keep one open, and so busy.
    let shares = Vec::from_iter(seeds.chunks(share).map(|seeds| (Sandbox::new(shells), seeds)));
    let mut tally = Tally::default();
    thread::scope(|scope| {
        let spawn = |(sandbox, seeds)| scope.spawn(move || work(sandbox, seeds));
        for worker in Vec::from_iter(shares.into_iter().map(spawn)) {
            tally.add(worker.join().unwrap());
        }
    });
    println!("under {} shells: {tally}", shells.len());
    tally
}

#[test]
#[cfg(target_os = "linux")]
fn real_shells_do_exactly_what_the_model_says() {
    let shells = installed(&Shell::ALL.map(Shell::name));
    // A string for one shell may start another.
    if shells.len() < Shell::ALL.len() {
        return;
    }
    let tally = in_sandboxes(&shells, |mut sandbox, seeds| {
        let (world, mut tally) = (sandbox.world(), Tally::default());
        for mut rng in seeds.iter().cloned() {
            let mut drawn = std::iter::repeat_with(|| shell_model::modelled(&mut rng, &world));
            let shell_model::Modelled { text, shell, effects } = drawn.find_map(|one| one).unwrap();
            let (real, expected) = (sandbox.run(shell as usize, &text).sorted(), effects.sorted());
            if real != expected {
                tally.faults.push(format!("{text:?} in {shell:?}: {real:?}, not {expected:?}"));
            }
            tally.strings += 1;
            tally.count("started a program", !real.started.is_empty());
            tally.count("wrote a file", !real.written.is_empty());
        }
        tally
    });
    tally.assert_sound(&[("started a program", 600), ("wrote a file", 150)]);
}

#[test]
fn real_shells_do_only_what_was_judged() {
    let shells = installed(&Shell::ALL.map(Shell::name));
    assert!(!shells.is_empty(), "no shell to compare with");
    let tally = in_sandboxes(&shells, |mut sandbox, seeds| {
        let (world, mut tally) = (sandbox.world(), Tally::default());
        for strings in seeds.chunks(BATCH).map(near_misses) {
            let decisions = decide(&sandbox, &strings);
            world.judge(&strings, &mut Vec::new(), |index, verdict| {
                compare(&mut sandbox, &world, verdict, decisions[index], &mut tally);
            });
        }
        tally
    });
    tally.assert_sound(&[
        ("allowed", 150),
        ("allowed, and started a program", 75),
        ("allowed, and wrote a file", 15),
        ("read, and started a program", 200),
        ("read, and started a program elsewhere", 3),
        ("read, and started the denied program", 10),
        ("opaque", 100),
    ]);
}

/// By the real binary, on the real files.
fn decide(sandbox: &Sandbox, strings: &[String]) -> Vec<Decision> {
    let lines: String =
        strings.iter().map(|text| format!("{}\n", json!({"command": text}))).collect();
    let scratch = sandbox.scratch.write("rules.json", RULES).write("batch", lines);
    let mut command = scratch.command(&["decide", "--batch", "--rules"]);
    command.arg(scratch.path("rules.json")).arg("--project").arg(scratch.path("top/app"));
    command.current_dir(scratch.path("top/app")).env_clear().env("HOME", scratch.path("top/home"));
    let ran =
        Ran::from(command.stdin(File::open(scratch.path("batch")).unwrap()).output().unwrap());
    assert_eq!((ran.status, ran.stdout.lines().count()), (0, strings.len()), "{}", ran.stderr);
    let decision = |line| {
        let answer = serde_json::from_str::<Value>(line).unwrap();
        *Decision::ALL.iter().find(|decision| answer["decision"] == decision.word()).unwrap()
    };
    ran.stdout.lines().map(decision).collect()
}

fn compare(
    sandbox: &mut Sandbox,
    world: &World,
    verdict: &Verdict<'_>,
    decision: Decision,
    tally: &mut Tally,
) {
    let (text, is_allowed) = (verdict.text, decision == Decision::Allow);
    tally.strings += 1;
    // An opaque string could do anything, so it is not run.
    if cover::is_opaque(verdict) {
        tally.faults.extend(is_allowed.then(|| format!("{text:?} is opaque, but was allowed")));
        return tally.count("opaque", true);
    }
    if cover::may_escape(world, verdict) && !is_allowed {
        return tally.count("not run, since it may write elsewhere", true);
    }
    let (names, mut runs) = (sandbox.names.clone(), Vec::new());
    for (shell, name) in names.iter().enumerate() {
        // Only the parts of a stopped string can be wrong, so the shells take turns at those.
        if decision >= Decision::Ask && shell != text.len() % names.len() {
            continue;
        }
        let mut effects = sandbox.run(shell, text);
        // zsh copies output to several files in a process that does not hold the FIFO, and
        // that may still write for the string before.
        if effects.written.iter().any(|path| !cover::opens(world, verdict, path)) {
            effects.written = sandbox.run(shell, text).written;
        }
        if let Some(fault) = cover::fault(world, verdict, decision, &effects) {
            tally.faults.push(format!("{text:?} got {decision:?}, but in {name} {fault}"));
        }
        tally.count("runs in a shell", true);
        runs.push(effects);
    }
    tally.count_read(world, is_allowed, &runs);
}
