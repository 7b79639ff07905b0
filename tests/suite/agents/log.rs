//! `holdshort log`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{RULES, guarded, on, recorded, rules, send};
use crate::verify::rig::with;

const LATEST: &str = "v1/log/latest.jsonl";

#[test]
fn shows_the_latest_of_this_project_escaped() {
    let rig = guarded();
    rig.says(0, &["log"], "No decision");
    on(&rig, "claude", "ls");
    on(&rig, "codex", "shred '\u{1b}[2J\u{202e}\nx'");
    send(&rig, "claude", &recorded(&rig, "claude-pre-write"));
    let log = rig.expect(0, &["log"]);
    let lines = Vec::from_iter(log.lines());
    assert!(lines.len() == 3 && lines[0].ends_with("claude  allow  ls"), "{log}");
    assert!(lines[1].ends_with(r"codex   deny   shred '\u{1b}[2J\u{202e}\nx'"), "{log}");
    assert!(lines[2].contains("Use rm.") && !log.contains('\u{1b}'), "{log}");
    assert!(!rig.expect(0, &["log", "-n", "1"]).contains("claude"));
    assert_eq!(fs::metadata(rig.state(LATEST)).unwrap().permissions().mode() & 0o077, 0);
    rig.sh("cd ../home; holdshort log | grep -q -- --all; holdshort log --all | grep -q shred");
}

#[test]
fn is_bounded_and_outlasts_damage() {
    let rig = guarded();
    on(&rig, "claude", "ls first");
    for round in 0..3 {
        let damaged =
            [fs::read(rig.state(LATEST)).unwrap(), b"\n{\"at\xff".repeat(200_000)].concat();
        fs::write(rig.state(LATEST), damaged).unwrap();
        on(&rig, "claude", &format!("ls full{round}"));
        on(&rig, "claude", &format!("ls fresh{round} {}", "x".repeat(100_000)));
    }
    assert!(fs::metadata(rig.state(LATEST)).unwrap().len() < 10_000);
    assert_eq!(fs::read_dir(rig.state("v1/log")).unwrap().count(), 2);
    let log = rig.expect(0, &["log"]);
    assert!(log.contains("full2") && log.contains("fresh2") && !log.contains("first"), "{log}");
}

#[test]
fn only_the_user_can_turn_it_off() {
    let rig = guarded();
    let off = with(rules(), "log", false.into()).to_string();
    rig.write(RULES, &off).expect(0, &["trust", "--yes"]);
    on(&rig, "claude", "ls logged");
    rig.write("../home/.config/holdshort/rules.json", off);
    assert_eq!(on(&rig, "claude", "ls private"), "allow");
    let log = rig.expect(0, &["log"]);
    assert!(log.contains("ls logged") && !log.contains("private"), "{log}");
}

#[test]
fn suggests_what_would_have_saved_the_most_and_forgets_what_was_added() {
    let rig = guarded();
    rig.says(0, &["log", "--suggest"], "No narrow rule");
    for command in
        ["rare 1", "often 1", "often 2 | head", "often", "git push", "git push", "rare; shred x"]
    {
        on(&rig, "claude", command);
    }
    let suggested = rig.expect(0, &["log", "--suggest"]);
    let rows = Vec::from_iter(suggested.lines().skip(2).map(str::trim));
    assert_eq!(
        rows,
        ["3 prompts  holdshort allow 'often *'", "1 prompt  holdshort allow 'rare *'"]
    );
    rig.sh(rows[0].split_once("  ").unwrap().1);
    assert_eq!(on(&rig, "claude", "often | head"), "allow");
    assert!(!rig.expect(0, &["log", "--suggest"]).contains("often"));
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&rig.read(RULES)).unwrap()["allow"],
        json!(["often *"])
    );
}

#[test]
fn suggestions_are_grouped_labelled_and_leave_the_home_folder_closed() {
    let rig = guarded();
    let commands = "terraform plan -out a;terraform plan;terraform plan -json;terraform apply;\
        cat ~/notes/a.md;cat ~/notes/b.md;python3 -c 'f(1)';python3 -c 'f(2)';ls ~;ls ~/.ssh;\
        cat ~/notes/old/c.md;frob -v;frob sync;frob -q;frob pull";
    for command in commands.split(';') {
        on(&rig, "codex", command);
    }
    let suggested = rig.expect(0, &["log", "--suggest"]);
    let expected = [
        "4 prompts  holdshort allow 'frob *'",
        "3 prompts  holdshort allow 'terraform plan *'",
        "3 prompts  add \"~/notes\" to paths.read",
        "2 prompts  holdshort allow 'python3 -c *'  # allows any code",
        "1 prompt  holdshort allow 'terraform apply *'",
    ];
    assert_eq!(Vec::from_iter(suggested.lines().skip(2).map(str::trim)), expected);
}
