//! At a terminal, `init` runs the checks once, and helps with those that do not pass.

use std::process::Child;

use serde_json::{Value, json};

use super::json;
use crate::execution::pty::Pty;
use crate::support::BINARY;
use crate::verify::rig::{POLICY, Rig, check, policy};

const CHOICES: &str = "[K/r/o/d] ";

/// Accepts the set-up, and answers the offer of a run.
fn start(rig: &Rig, checks: &[Value], answer: &str) -> (Pty, Child) {
    rig.write(POLICY, serde_json::to_string_pretty(&policy(checks)).unwrap());
    let mut pty = Pty::new();
    let child = pty.spawn(rig.program(BINARY, &["init", "--agent", "claude"]));
    while !pty.expect("? [y/N] ").ends_with("Run them once now") {
        pty.press("y\n");
    }
    pty.press(answer);
    (pty, child)
}

#[test]
fn nothing_runs_without_a_yes() {
    let rig = Rig::bare();
    let (mut pty, child) = start(&rig, &[check("test", "touch out/ran")], "\n");
    let ran = pty.finish(child);
    assert!(ran.status == 0 && ran.stderr.contains("is set up"), "{ran:?}");
    assert!(!rig.path("out/ran").exists());
}

#[test]
fn each_check_with_a_problem_can_be_kept_made_optional_or_dropped() {
    let rig = Rig::bare();
    let absent = json!({"id": "absent", "argv": ["absent-tool"]});
    let checks =
        [check("good", "true"), absent, check("bad", "echo oops; false"), check("old", "false")];
    let (mut pty, child) = start(&rig, &checks, "y\n");
    for (problem, answer) in
        [("needs absent-tool", "d\n"), ("bad fails", "o\n"), ("old fails", "\n")]
    {
        let shown = pty.expect(CHOICES);
        assert!(shown.contains(problem), "{shown}");
        pty.press(answer);
    }
    let ran = pty.finish(child);
    assert!(
        ran.status == 0 && ran.stderr.contains("oops") && ran.stdout.contains("removed absent"),
        "{ran:?}"
    );
    let mut optional = checks[2].clone();
    optional["required"] = false.into();
    assert_eq!(json(&rig, POLICY)["checks"], json!([checks[0], optional, checks[3]]));
    rig.says(0, &["trust"], "Nothing is new");
}

#[test]
fn the_last_required_check_stays_and_can_run_again_after_a_fix() {
    let rig = Rig::bare();
    let (mut pty, child) = start(&rig, &[check("test", "test -e src/fixed")], "y\n");
    assert!(pty.expect("[K/r] ").contains("holdshort checks add"));
    rig.write("src/fixed", "");
    pty.press("r\n");
    assert_eq!(pty.finish(child).status, 0);
    rig.says(0, &["status"], "Passed");
}

#[test]
fn an_edit_made_during_the_question_is_neither_lost_nor_trusted() {
    let rig = Rig::bare();
    let (mut pty, child) = start(&rig, &[check("good", "true"), check("bad", "false")], "y\n");
    pty.expect(CHOICES);
    let unseen = rig.read(POLICY).replace("true", "unseen");
    rig.write(POLICY, &unseen);
    pty.press("d\n");
    assert_eq!((pty.finish(child).status, rig.read(POLICY)), (2, unseen));
    rig.says(2, &["status"], "has changed since it was trusted");
}
