//! Nothing in a project's files runs or allows until the user has seen it.

use serde_json::{Value, json};

use super::rig::{POLICY, Rig, TEST, check, policy, with};
use crate::execution::pty::Pty;
use crate::support::BINARY;

const RULES: &str = ".agentic/rules.json";
const YES: &[&str] = &["trust", "--yes", "--unconfined"];

fn rules(allow: &[&str], deny: &[&str]) -> String {
    let rules = json!({"format_version": 1, "kind": "command-rules", "allow": allow, "deny": deny});
    serde_json::to_string_pretty(&rules).unwrap()
}

/// The decision, and all that was said.
fn decide(rig: &Rig, command: &str) -> (Value, String) {
    let text = rig.run(&["decide", command]);
    let decision = rig.run(&["decide", "--format", "json", command]).json()["decision"].clone();
    (decision, text.stdout + &text.stderr)
}

#[test]
fn an_untrusted_policy_runs_nothing() {
    let rig = Rig::bare();
    let marking = policy(&[check("test", "touch out/ran")]);
    let marking = with(marking, "versions", json!([["touch", "out/ran"]]));
    let refused_with = |cause: &str, fix: &str| {
        for command in ["verify", "status"] {
            rig.says(2, &[command], cause).says(2, &[command], fix);
        }
        assert!(!rig.path("out/ran").exists());
    };
    let refused = |cause: &str| refused_with(cause, "holdshort trust");
    refused("not found");
    rig.write(POLICY, marking.to_string()).expect(0, &["checks", "plan"]);
    refused("it is not trusted");
    rig.trust(&policy(&[check("test", TEST)])).write(POLICY, marking.to_string());
    refused("it has changed since it was trusted");
    rig.write(POLICY, "{\"format_ver");
    refused("it has changed since it was trusted");
    rig.says(2, YES, "unterminated string").sh(&format!("rm {POLICY}"));
    refused_with("restore it", "holdshort init --remove");
    rig.trust(&marking).expect(0, &["trust", "--revoke"]);
    refused("it is not trusted");
}

#[test]
fn the_terminal_shows_a_difference_and_only_a_yes_counts() {
    let rig = Rig::new();
    let changed =
        serde_json::to_string_pretty(&policy(&[check("test", "true # \u{202e}")])).unwrap();
    rig.write(POLICY, &changed).says(2, &["trust"], "pass --yes");
    for (answer, status) in [("\n", 1), ("yes please\n", 1), ("y\n", 0)] {
        let mut pty = Pty::new();
        let child = pty.spawn(rig.program(BINARY, &["trust"]));
        let shown = pty.expect("[y/N] ");
        assert!(
            shown.contains("-         \"echo looking")
                && shown.contains("+         \"true # \\u{202e}"),
            "{shown}"
        );
        rig.write(POLICY, policy(&[check("test", "swapped")]).to_string());
        pty.press(answer);
        assert_eq!(pty.finish(child).status, status);
        rig.expect(2, &["status"]);
        rig.write(POLICY, &changed).expect(if status == 0 { 3 } else { 2 }, &["status"]);
    }
    rig.says(0, &["trust"], "Nothing is new");
}

#[test]
fn a_policy_that_was_trusted_stays_so_and_source_needs_no_trust() {
    let rig = Rig::new();
    rig.sh("git switch -qc other").trust(&policy(&[check("other", "true")])).commit();
    rig.sh("git switch -q -").write("src/a", "new\n").expect(0, &["verify"]);
}

#[test]
fn a_worktree_inherits_and_a_clone_or_an_impostor_does_not() {
    let mut rig = Rig::new();
    rig.sh("git worktree add -q ../tree; git clone -q . ../clone; cp -R ../tree ../impostor");
    for (folder, status) in [("clone", 2), ("impostor", 2), ("tree", 3)] {
        rig.folder = rig.scratch.path(folder);
        rig.expect(status, &["status"]);
    }
    rig.expect(0, &["trust", "--revoke"]);
    rig.expect(2, &["status"]);
    rig.expect(0, YES);
    rig.expect(0, &["verify"]);
    rig.folder = rig.scratch.path("app");
    rig.says(3, &["status"], "it has not run here yet");
}

#[test]
fn rules_allow_only_as_they_were_trusted() {
    let mut rig = Rig::bare();
    let decisions = |rig: &Rig| ["one", "two", "three"].map(|command| decide(rig, command).0);
    let told = |rig: &Rig| decide(rig, "one").1.contains("holdshort trust");
    rig.write(RULES, rules(&["one"], &["three"])).commit();
    assert_eq!((decisions(&rig), told(&rig)), (["defer", "defer", "deny"].map(Value::from), true));

    rig.expect(0, YES);
    let trusted = ["allow", "defer", "deny"].map(Value::from);
    assert_eq!((decisions(&rig), told(&rig)), (trusted.clone(), false));

    rig.write(RULES, rules(&["one", "two", "three"], &[]));
    assert_eq!((decisions(&rig), told(&rig)), (trusted.clone(), true));
    // A file that cannot be read may have been meant to forbid more, so it allows nothing.
    for invalid in ["{\"format_ver", ""] {
        rig.write(RULES, invalid);
        assert_eq!(decisions(&rig), ["defer", "defer", "deny"]);
    }
    rig.write(RULES, rules(&["two"], &["one"]));
    assert_eq!(decisions(&rig), ["deny", "defer", "deny"]);
    rig.sh(&format!("rm {RULES}; git worktree add -q ../tree"));
    assert_eq!(decisions(&rig), trusted);
    assert!(decide(&rig, "one").1.contains("holdshort init --remove"));

    rig.folder = rig.scratch.path("tree");
    assert_eq!((decisions(&rig), told(&rig)), (trusted, false));
    rig.sh(&format!("rm {RULES}")).says(0, YES, "rules.json was deleted");
    assert_eq!((decisions(&rig), told(&rig)), (["defer"; 3].map(Value::from), false));
}

#[test]
fn withdrawn_rules_do_not_come_back_with_their_branch() {
    let rig = Rig::bare();
    rig.write(RULES, rules(&["one"], &[])).expect(0, YES);
    rig.write(RULES, rules(&[], &[])).expect(0, YES);
    rig.write(RULES, rules(&["one"], &[]));
    assert_eq!(decide(&rig, "one").0, "defer");
}

#[test]
fn a_damaged_copy_allows_nothing() {
    let rig = Rig::new();
    rig.write(RULES, rules(&["one"], &[])).expect(0, YES);
    let copies = rig.state("v1/trust");
    rig.sh(&format!(
        "for f in {copies:?}/*/rules.json {copies:?}/*/approved/*; do truncate -s 20 $f; done"
    ));
    assert_ne!(rig.run(&["decide", "one"]).status, 0);
    rig.says(2, &["verify"], "holdshort trust").expect(0, YES);
    rig.expect(0, &["verify"]);
    rig.expect(0, &["decide", "one"]);
}

#[test]
fn trust_stays_with_its_repository_and_passes_to_no_clone_at_the_same_path() {
    let rig = Rig::new();
    rig.sh("git switch -qc other && git gc -q --prune=now && git remote add origin ../nowhere");
    rig.commit().expect(0, &["verify"]);
    // A clone that is older than the trust, so that no date gives it away.
    rig.sh("git clone -q . ../clone && holdshort trust --yes");
    rig.sh("mv .git ../own.git && mv ../clone/.git .git").says(2, &["verify"], "it is not trusted");
    rig.sh("mv .git ../clone/.git && mv ../own.git .git").expect(0, &["verify"]);

    // Trusting the newcomer revives nothing that was trusted for the other.
    let first = rig.read(POLICY);
    rig.sh("rm -rf .git && mv ../clone/.git .git").trust(&policy(&[check("other", "true")]));
    rig.write(POLICY, first).says(2, &["verify"], "changed since it was trusted");
}

#[test]
fn in_a_subproject_trust_offers_the_rules_that_hold_there() {
    let mut rig = Rig::bare();
    let rules = |pattern: &str| {
        format!(r#"{{"format_version": 1, "kind": "command-rules", "allow": ["{pattern}"]}}"#)
    };
    rig.write(".agentic/rules.json", rules("outer"))
        .write("api/.agentic/rules.json", rules("inner"));
    rig.folder = rig.path("api");
    rig.write(POLICY, policy(&[check("test", "true")]).to_string());
    let shown = rig.expect(0, &["trust", "--yes", "--unconfined"]);
    assert!(shown.contains("outer") && !shown.contains("inner"), "{shown}");
    rig.expect(0, &["decide", "outer"]);
    rig.expect(0, &["verify"]);
}
