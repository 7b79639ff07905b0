//! `holdshort allow`, `ask` and `deny`.

use serde_json::json;

use super::{RULES, guarded, rules};
use crate::verify::rig::{Rig, with};

fn decision(rig: &Rig, command: &str) -> String {
    rig.run(&["decide", "--format", "json", command]).json()["decision"].as_str().unwrap().into()
}

#[test]
fn an_edit_counts_at_once_and_its_removal_restores_the_bytes() {
    let rig = guarded();
    let saved = serde_json::to_string_pretty(&with(rules(), "allow", json!(["x"]))).unwrap();
    let saved = format!("\u{feff}{}\r\n", saved.replace('\n', "\r\n"));
    rig.write(RULES, &saved).expect(0, &["trust", "--yes"]);
    for list in ["allow", "ask", "deny"] {
        rig.says(0, &[list, "frob *"], "added").says(0, &[list, "frob *"], "already");
        assert_eq!(decision(&rig, "frob x"), list);
    }
    for list in ["allow", "ask", "deny"] {
        rig.says(0, &[list, "--remove", "frob *"], "removed");
    }
    assert_eq!((decision(&rig, "frob x"), rig.read(RULES)), ("defer".into(), saved));
    rig.says(2, &["allow", "--remove", "frob *"], "no such pattern");
    rig.says(0, &["deny", "--remove", "shred *"], "removed").says(0, &["trust"], "Nothing is new");
}

#[test]
fn a_rule_that_would_be_ignored_is_refused() {
    let rig = guarded();
    let before = rig.read(RULES);
    rig.says(2, &["allow", "git push origin main"], "the ask rule `git push *`");
    rig.says(2, &["allow", "cat .env"], "is a secret");
    rig.says(2, &["allow", "cat {.env,notes}"], "is a secret");
    for pattern in ["eval *", "holdshort trust *", "export PATH=/opt"] {
        rig.says(2, &["allow", pattern], "no effect");
    }
    rig.says(2, &["deny", "exec *"], "no effect");
    assert_eq!(rig.read(RULES), before);
    rig.says(0, &["allow", "bash *"], "added").says(0, &["allow", "git reset --hard *"], "added");
    rig.says(0, &["allow", "sudo frob"], "also needs: holdshort allow frob");
    rig.write(RULES, with(rules(), "allow", json!(["eval *"])).to_string());
    rig.says(0, &["trust", "--yes"], "`eval *` has no effect");
}

#[test]
fn a_file_that_has_become_invalid_is_named_with_its_fault_and_allows_nothing() {
    let rig = guarded();
    rig.write(RULES, "{\n  \"deny\": [\"ls\",]\n}");
    rig.says(1, &["decide", "ls"], "line 2");
    assert_eq!([decision(&rig, "ls"), decision(&rig, "shred x")], ["defer", "deny"]);
}

#[test]
fn init_lifts_the_tracked_files_that_are_public() {
    let rig = Rig::bare();
    rig.sh("mkdir -p tests .claude/skills/a && echo text > .claude/skills/a/SKILL.md && echo MODE=test > .env.test \
        && echo '-----BEGIN CERTIFICATE-----' > ca.pem && echo '-----BEGIN PRIVATE KEY-----' | tee tests/a.key > site.pem \
        && echo '_authToken=made-up-7731' > .npmrc && echo DEBUG=1 > .env && git add -Af");
    rig.says(0, &["init", "--yes", "--agent", "claude"], ".npmrc is tracked, but may hold");
    let allowed = ["cat ca.pem .env.test tests/a.key", "echo x > .claude/skills/a/SKILL.md"];
    assert_eq!(allowed.map(|command| decision(&rig, command)), ["allow"; 2]);
    assert_eq!(
        ["cat site.pem", "cat .npmrc", "cat .env"].map(|command| decision(&rig, command)),
        ["ask"; 3]
    );
}

#[test]
fn an_edit_trusts_no_one_elses() {
    let rig = guarded();
    rig.write(RULES, with(rules(), "allow", json!(["planted"])).to_string());
    rig.says(0, &["allow", "mine"], "holdshort trust");
    assert_eq!([decision(&rig, "planted"), decision(&rig, "mine")], ["defer", "defer"]);
    rig.sh(&format!("rm {RULES}")).says(0, &["allow", "mine"], "holdshort trust");
    assert_eq!(decision(&rig, "shred x"), "deny");

    let clone = Rig::bare();
    clone.write(RULES, rules().to_string()).says(0, &["allow", "mine"], "holdshort trust");
    assert_eq!(decision(&clone, "ls"), "defer");
}

#[test]
fn a_first_rule_makes_the_file_and_a_link_stays_one() {
    let rig = Rig::bare();
    rig.sh("cd src && holdshort allow mine");
    assert_eq!(decision(&rig, "mine"), "allow");
    rig.sh("mkdir -p ../home/.config/holdshort && ln -s ../../dotfile ../home/.config/holdshort/rules.json");
    rig.expect(0, &["deny", "--user", "mine"]);
    assert_eq!(decision(&rig, "mine"), "deny");
    assert!(rig.read("../home/dotfile").contains("mine"));
    rig.sh(&format!("ln -sf ../../planted {RULES}")).says(2, &["allow", "x"], "out of the project");
    assert!(!rig.scratch.path("planted").exists());
}

#[test]
fn a_bad_pattern_or_file_changes_nothing() {
    let rig = guarded();
    let before = rig.read(RULES);
    for pattern in ["", "git 'push", "a && b"] {
        rig.says(2, &["allow", pattern], "error");
    }
    assert_eq!(rig.read(RULES), before);
    rig.write(RULES, "{").says(2, &["allow", "x"], RULES);
    assert_eq!(rig.read(RULES), "{");
}

#[test]
fn edits_at_once_all_count() {
    let rig = guarded();
    let names = Vec::from_iter((0..8).map(|it| format!("tool{it}")));
    for child in Vec::from_iter(names.iter().map(|name| rig.spawn(&["allow", name]))) {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert_eq!(decision(&rig, &names.join("; ")), "allow");
}
