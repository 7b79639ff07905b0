//! Faults at random moments. Each run must end in a right result or a clear refusal.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, symlink};
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::sample::{
    CATALOG, CHECKS, PLAN, ROUTE, add_settings, assert_reason, bind_run, project, sample, set,
};
use crate::support::{Ran, Scratch, action, policy, request};

/// Takes `runs` outcomes, and more until a tenth as many show that the fault landed.
fn tally(name: &str, runs: usize, outcomes: impl Iterator<Item = &'static str>) {
    let (mut counts, mut landed) = (BTreeMap::new(), 0);
    for (taken, outcome) in (1..=runs.max(10) * 20).zip(outcomes) {
        *counts.entry(outcome).or_insert(0) += 1;
        landed += usize::from(outcome != "right");
        if taken >= runs && landed >= runs.div_ceil(10) {
            return println!("{name}: {counts:?}");
        }
    }
    panic!("{name}: too few faults landed: {counts:?}");
}

fn start(scratch: &Scratch, arguments: &[&str]) -> Child {
    scratch.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Plans while `toggle` keeps switching the tree between two states. No third may show.
fn plan_during(name: &str, runs: usize, scratch: &Scratch, mut toggle: impl FnMut()) {
    let states = [(); 2].map(|()| {
        toggle();
        scratch.run(PLAN)
    });
    assert_ne!(states[0], states[1]);
    assert!(states.iter().all(|ran| ran.status == 0), "{states:?}");
    let outcome = |_| {
        let ran = scratch.run(PLAN);
        if ran.status == 0 {
            assert!(states.contains(&ran), "{ran:?}");
            return "right";
        }
        ran.assert_refused("src/");
        "refused"
    };
    thread::scope(|scope| {
        let plans = scope.spawn(|| tally(name, runs, (0..).map(outcome)));
        let mut random = fastrand::Rng::with_seed(1);
        while !plans.is_finished() {
            toggle();
            let longest = 1 << random.u32(..14);
            thread::sleep(Duration::from_micros(random.u64(..longest)));
        }
    });
}

fn changing_trees(runs: usize) {
    let scratch = project(2);
    scratch.write("src/big", vec![0; 1 << 20]).write("spare", "ONE");
    scratch.write("outside/b.txt", "not ours");
    symlink("../outside", scratch.path("link")).unwrap();
    let exchange = |one, other| {
        renameat_with(CWD, scratch.path(one), CWD, scratch.path(other), RenameFlags::EXCHANGE)
            .unwrap();
    };
    let (file, mut byte) = (File::options().write(true).open(scratch.path("src/big")).unwrap(), 0);
    plan_during("a byte rewritten", runs, &scratch, || {
        byte ^= 1;
        file.write_all_at(&[byte], 700_000).unwrap();
    });
    plan_during("a file replaced", runs, &scratch, || exchange("src/a.txt", "spare"));
    plan_during("a file that comes and goes", runs, &scratch, || {
        fs::remove_file(scratch.path("src/new"))
            .unwrap_or_else(|_| _ = scratch.write("src/new", ""));
    });
    plan_during("a directory swapped for a link", runs, &scratch, || exchange("src/sub", "link"));
}

/// Signals a command at random moments of the time that it takes. `judge` names each outcome.
fn signalled(
    runs: usize,
    scratch: &Scratch,
    arguments: &[&str],
    mut judge: impl FnMut(&Ran) -> &'static str,
) {
    let started = Instant::now();
    assert_eq!(judge(&scratch.run(arguments)), "right");
    let usual = started.elapsed();
    let mut random = fastrand::Rng::with_seed(2);
    let outcomes = [Signal::INT, Signal::TERM].into_iter().cycle().map(|signal| {
        let child = start(scratch, arguments);
        thread::sleep(usual.mul_f64(1.2 * random.f64()));
        kill_process(Pid::from_child(&child), signal).unwrap();
        judge(&child.wait_with_output().unwrap().into())
    });
    tally(&format!("signals in {}", arguments[..2].join(" ")), runs, outcomes);
}

fn signalled_checks(runs: usize) {
    let scratch = sample();
    for arguments in [ROUTE, CATALOG, PLAN] {
        let right = scratch.run(arguments);
        signalled(runs, &scratch, arguments, |ran| match ran.status {
            0 if *ran == right => "right",
            -1 if ran.stdout.is_empty() || ran.stdout == right.stdout => "ended",
            _ => {
                assert_reason(ran, "check-cancelled", 2);
                "cancelled"
            }
        });
    }
}

/// Whether the child ran, which it shows by making a file.
fn launched(scratch: &Scratch) -> bool {
    fs::remove_file(scratch.path("launched")).is_ok()
}

fn signalled_launches(runs: usize) {
    let scratch = sample();
    let action = action("/bin/sh", scratch.root(), &["-c", ": > launched"]);
    scratch.write_json("request.json", &request(&action));
    for (decision, finished) in [("allow", "child-exited"), ("deny", "policy-deny")] {
        scratch.write_json("policy.json", &policy(&action, decision));
        signalled(runs, &scratch, &["exec", "policy.json", "request.json"], |ran| {
            let launched = launched(&scratch);
            if ran.status == -1 {
                assert!(!launched && ran.stdout.is_empty(), "{ran:?}");
                return "ended";
            }
            let report = ran.json();
            let may_launch = decision == "allow" && report["execution"]["state"] != "not-started";
            assert!(if launched { may_launch } else { ran.status == 2 }, "{ran:?}");
            if report["reason"] == finished {
                return "right";
            }
            assert_reason(ran, "action-cancelled", 2);
            "cancelled"
        });
    }
}

fn signalled_gate(runs: usize) {
    let scratch = sample();
    set(&scratch, CHECKS, "/checks/0/argv", json!(["sh", "-c", ": > launched"]));
    add_settings(&scratch, 1);
    let review = scratch.run(&["checks", "prepare"]).json();
    let approval = review["approval_digest"].as_str().unwrap();
    let run = ["checks", "run", "--approve-review", approval, "--allow-unsandboxed"];
    signalled(runs, &scratch, &run, |ran| match (ran.status, launched(&scratch)) {
        (-1, false) => "ended",
        (2, false) => {
            ran.assert_refused("cancelled");
            "cancelled"
        }
        (0, true) if ran.json()["review"] == review => {
            scratch.write("run.json", &ran.stdout);
            "right"
        }
        (1, _) if ran.json()["checks_passed"] == false => "did not pass",
        other => panic!("{other:?}: {ran:?}"),
    });
    let approval = bind_run(&scratch);
    let complete =
        ["checks", "complete", "--evidence", "evidence.json", "--approve-evidence", &approval];
    for (arguments, key) in [(&["checks", "prepare"][..], "approval_digest"), (&complete, "kind")] {
        let right = scratch.run(arguments).json()[key].take();
        signalled(runs, &scratch, arguments, |ran| match (ran.status, launched(&scratch)) {
            (-1, false) => "ended",
            (0, false) if ran.json()[key] == right && right.is_string() => "right",
            other => panic!("{other:?}: {ran:?}"),
        });
    }
}

#[test]
fn a_changing_tree_never_gives_a_wrong_digest() {
    changing_trees(10);
}

#[test]
fn a_signal_never_gives_a_wrong_result() {
    signalled_checks(10);
    signalled_launches(10);
    signalled_gate(2);
}

#[test]
#[ignore = "slow"]
fn worst_luck_with_changes_and_signals() {
    changing_trees(250);
    signalled_checks(200);
    signalled_launches(200);
    signalled_gate(40);
}

#[test]
fn sixty_four_checks_at_once_agree() {
    let scratch = sample();
    let commands = [ROUTE, CATALOG, PLAN].map(|arguments| (arguments, scratch.run(arguments)));
    let mut unanswered = Vec::from_iter(commands.iter().cycle().take(64));
    // A machine can be busy enough to miss the deadline. Those go again, together.
    for _ in 0..8 {
        let running = Vec::from_iter(unanswered.drain(..).map(|it| (start(&scratch, it.0), it)));
        for (child, command) in running {
            let ran = Ran::from(child.wait_with_output().unwrap());
            if ran != command.1 {
                assert_reason(&ran, "check-timeout", 2);
                unanswered.push(command);
            }
        }
    }
    assert!(unanswered.is_empty() && commands.iter().all(|(_, right)| right.status == 0));
}
