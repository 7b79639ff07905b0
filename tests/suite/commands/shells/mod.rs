//! Our reading of generated strings, against what real bash, dash and zsh then do.
//!
//! CONTRIBUTING.md says how to run more of them.

mod cover;
mod generate;
mod grammar;
mod sandbox;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;

use fastrand::Rng;
use holdshort_evaluator::commands::shell::Context;
use serde_json::{Value, json};

use self::sandbox::{Observed, SECRET, Sandbox};
use crate::model::cases::setting;
use crate::support::Ran;

const CASES: u64 = 1_500;
/// How many strings are decided in one batch.
const BATCH: usize = 5_000;
/// How often each outcome must occur in a thousand strings, so that the test cannot become empty.
const FLOORS: [(&str, u64); 7] = [
    ("allowed", 150),
    ("allowed, and started a program", 100),
    ("allowed, and wrote a file", 15),
    ("read, and started a program", 200),
    ("read, and started a program elsewhere", 3),
    ("read, and started the denied program", 10),
    ("opaque", 100),
];

type Tally = BTreeMap<&'static str, u64>;

fn strings() -> Vec<String> {
    let mut seeds = Rng::with_seed(setting("HOLDSHORT_SHELL_SEED", 1));
    (0..setting("HOLDSHORT_SHELL_CASES", CASES))
        .map(|_| generate::string(&mut seeds.fork()))
        .collect()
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

#[test]
fn real_shells_do_only_what_was_judged() {
    let (shells, strings) = (installed(&["bash", "dash", "zsh"]), strings());
    assert!(!shells.is_empty(), "no shell to compare with");
    let share = strings.len().div_ceil(thread::available_parallelism().unwrap().get().min(8));
    // All stand-ins are written before any runs: a fork in between would keep one open, and so busy.
    let shares: Vec<_> =
        strings.chunks(share).map(|strings| (Sandbox::new(&shells), strings)).collect();
    let mut tally = Tally::new();
    thread::scope(|scope| {
        let workers: Vec<_> = shares
            .into_iter()
            .map(|(sandbox, strings)| scope.spawn(|| compare(sandbox, &shells, strings)))
            .collect();
        for (outcome, count) in workers.into_iter().flat_map(|worker| worker.join().unwrap()) {
            *tally.entry(outcome).or_default() += count;
        }
    });
    println!("{} strings under {} shells: {tally:#?}", strings.len(), shells.len());
    for (outcome, floor) in FLOORS {
        let count = tally.get(outcome).copied().unwrap_or(0);
        assert!(
            count >= floor * strings.len() as u64 / 1000,
            "only {count} strings were {outcome}"
        );
    }
}

fn decide(sandbox: &Sandbox, strings: &[String]) -> Vec<String> {
    let rules = json!({
        "format_version": 1,
        "kind": "command-rules",
        "presets": ["read", "edit"],
        "allow": ["ok *", "no *", "say *"],
        "deny": ["wipe *"],
    });
    let lines: String =
        strings.iter().map(|text| format!("{}\n", json!({"command": text}))).collect();
    let scratch = sandbox.scratch.write_json("rules.json", &rules).write("batch", lines);
    let mut command = scratch.command(&["decide", "--batch", "--rules"]);
    command.arg(scratch.path("rules.json")).arg("--project").arg(scratch.path("top/app"));
    command.current_dir(scratch.path("top/app")).env_clear().env("HOME", scratch.path("top/home"));
    let ran =
        Ran::from(command.stdin(File::open(scratch.path("batch")).unwrap()).output().unwrap());
    assert_eq!((ran.status, ran.stdout.lines().count()), (0, strings.len()), "{}", ran.stderr);
    let decision = |line| {
        serde_json::from_str::<Value>(line).unwrap()["decision"].as_str().unwrap().to_owned()
    };
    ran.stdout.lines().map(decision).collect()
}

fn compare(mut sandbox: Sandbox, shells: &[(&str, PathBuf)], strings: &[String]) -> Tally {
    let [top, home, project] =
        ["top", "top/home", "top/app"].map(|name| sandbox.scratch.path(name));
    let context = Context::new(home.to_str(), project.to_str().unwrap());
    let decisions: Vec<_> =
        strings.chunks(BATCH).flat_map(|batch| decide(&sandbox, batch)).collect();
    let (mut tally, mut faults) = (Tally::new(), Vec::new());
    for (number, (text, decision)) in strings.iter().zip(&decisions).enumerate() {
        let mut count =
            |outcome, happened| *tally.entry(outcome).or_default() += u64::from(happened);
        let allowed = decision == "allow";
        // An opaque string could do anything, so it is not run.
        if cover::any_part(text, &context, &mut |part, _| cover::is_unseen(part)) {
            faults.extend(allowed.then(|| format!("{text:?} is opaque, but was allowed")));
            count("opaque", true);
            continue;
        }
        if cover::any_part(text, &context, &mut |part, _| cover::may_escape(part, &top)) && !allowed
        {
            count("not run, since it may write elsewhere", true);
            continue;
        }
        let mut runs = Vec::new();
        for (shell, (name, _)) in shells.iter().enumerate() {
            // Only the parts of a stopped string can be wrong, so the shells take turns at those.
            if is_stopped(decision) && shell != number % shells.len() {
                continue;
            }
            let mut observed = sandbox.run(shell, text);
            // zsh copies output to several files in a process that does not hold the FIFO, and
            // that may still write for the string before.
            if observed.written.iter().any(|path| !opens(text, &context, path)) {
                observed.written = sandbox.run(shell, text).written;
            }
            if let Some(fault) = fault(text, &context, decision, &observed) {
                faults.push(format!("{text:?} got {decision}, but in {name} {fault}"));
            }
            runs.push(observed);
        }
        let started = || runs.iter().flat_map(|observed| &observed.started);
        count("allowed", allowed);
        count("allowed, and started a program", allowed && started().count() > 0);
        count(
            "allowed, and wrote a file",
            allowed && runs.iter().any(|observed| !observed.written.is_empty()),
        );
        count("read, and started a program", started().count() > 0);
        count("read, and started a program elsewhere", started().any(|it| it.directory != project));
        count("read, and started the denied program", started().any(|it| it.argv[0] == "wipe"));
    }
    faults.sort_by_key(String::len);
    assert!(
        faults.is_empty(),
        "{} faults, the shortest first:\n{}",
        faults.len(),
        faults[..faults.len().min(25)].join("\n")
    );
    tally
}

fn opens(text: &str, context: &Context<'_>, path: &Path) -> bool {
    cover::any_part(text, context, &mut |part, _| cover::opens(part, path))
}

fn is_stopped(decision: &str) -> bool {
    matches!(decision, "ask" | "deny")
}

/// The parts must cover the run whatever the decision, since other rules could allow them.
fn fault(text: &str, context: &Context<'_>, decision: &str, observed: &Observed) -> Option<String> {
    for started in &observed.started {
        let is_listed = cover::any_part(text, context, &mut |part, exports| {
            cover::starts(part, exports, started)
        });
        let is_right = match started.argv[0].as_str() {
            "wipe" => is_stopped(decision),
            "other" => decision != "allow",
            "cat" => {
                decision != "allow"
                    || !started.argv.iter().any(|argument| argument.contains(SECRET))
            }
            _ => true,
        };
        let hides_secret = started.argv.iter().any(|argument| argument.contains(SECRET))
            && !cover::any_part(text, context, &mut |part, _| cover::gets_secret(part));
        if !is_listed || !is_right || hides_secret {
            return Some(format!("it started {started:?}"));
        }
    }
    let is_wrong = |path: &&PathBuf| {
        let is_guarded =
            path.ends_with(".envrc") || path.parent() == context.home.map(AsRef::as_ref);
        (is_guarded && decision == "allow") || !opens(text, context, path)
    };
    observed.written.iter().find(is_wrong).map(|path| format!("it wrote {}", path.display()))
}
