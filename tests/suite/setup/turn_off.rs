//! `init --remove`.

use serde_json::json;

use super::{CLAUDE, INIT, RULES, decision, everything, project};
use crate::execution::pty::Pty;
use crate::support::{BINARY, Ran};
use crate::verify::rig::{POLICY, Rig, check, policy};

const REMOVE: &[&str] = &["init", "--remove", "--yes"];

/// What the hook prints for an event of this name.
fn hook(rig: &Rig, name: &str) -> String {
    let event = json!({
        "hook_event_name": name, "session_id": "s", "cwd": rig.folder, "prompt": "work",
        "tool_name": "Bash", "tool_input": {"command": "git push"}
    });
    let script = format!("echo '{event}' | holdshort hook claude");
    let ran = Ran::from(rig.program("sh", &["-c", &script]).output().unwrap());
    ran.stdout + &ran.stderr
}

#[track_caller]
fn assert_off(rig: &Rig) {
    rig.write("Makefile", "test:\n\tfalse\n");
    assert_eq!(["PreToolUse", "Stop", "UserPromptSubmit"].map(|name| hook(rig, name)), [""; 3]);
    rig.says(0, REMOVE, "Nothing to change");
}

#[test]
fn it_asks_keeps_copies_and_leaves_the_hooks_and_other_files() {
    let rig = project();
    rig.expect(0, INIT);
    rig.write(".agentic/notes.md", "mine");
    let (before, rules, hooks) = (everything(&rig), rig.read(RULES), rig.read(CLAUDE));
    rig.says(2, &["init", "--remove"], "pass --yes");
    rig.says(0, &["init", "--remove", "--dry-run"], ".agentic/rules.json will be removed");
    for (answer, status) in [("\n", 1), ("y\n", 0)] {
        assert_eq!(everything(&rig), before);
        let mut pty = Pty::new();
        let child = pty.spawn(rig.program(BINARY, &["init", "--remove"]));
        pty.expect("[y/N] ");
        pty.press(answer);
        assert_eq!(pty.finish(child).status, status);
    }
    rig.sh("cat ../home/.local/state/holdshort/v1/removed/*/.agentic/rules.json > ../copy");
    assert_eq!([rig.read("../copy"), rig.read(CLAUDE)], [rules, hooks]);
    assert_eq!(rig.read(".agentic/notes.md"), "mine");
    assert_off(&rig);
}

#[test]
fn deleting_the_folder_leaves_the_gate_on_and_the_user_is_told_how_to_end_it() {
    let rig = project();
    rig.expect(0, INIT);
    assert_eq!(decision(&rig, "holdshort init --remove --yes"), "deny");
    for deleted in [POLICY, ".agentic"] {
        rig.sh(&format!("rm -r {deleted}"));
        assert!(hook(&rig, "UserPromptSubmit").contains("holdshort init --remove"));
    }
    assert!(hook(&rig, "PreToolUse").contains("\"ask\""));
    rig.says(1, &["doctor"], "holdshort init --remove").says(
        2,
        &["verify"],
        "holdshort init --remove",
    );
    rig.says(0, REMOVE, "Holdshort is off");
    assert_off(&rig);
}

#[test]
fn subprojects_go_too_and_a_link_is_not_followed() {
    let mut rig = project();
    rig.expect(0, INIT);
    let inner = policy(&[check("inner", "false")]).to_string();
    rig.write(&format!("src/{POLICY}"), &inner).write("../elsewhere/checks.json", &inner);
    rig.sh(
        "cd src && holdshort trust --yes && cd .. && rm -r .agentic && ln -s ../elsewhere .agentic",
    );
    rig.expect(0, REMOVE);
    assert!(!rig.path("src/.agentic").exists() && !rig.path(".agentic").is_symlink());
    assert_eq!(rig.read("../elsewhere/checks.json"), inner);
    rig.write(&format!("src/{POLICY}"), &inner);
    rig.folder = rig.path("src");
    rig.says(2, &["status"], "it is not trusted");
}

#[test]
fn a_worktree_is_turned_off_alone() {
    let mut rig = project();
    rig.expect(0, INIT);
    rig.commit().sh("git worktree add -q ../other && cd ../other && holdshort init --remove --yes");
    assert!(hook(&rig, "PreToolUse").contains("\"ask\""));
    rig.folder = rig.scratch.path("other");
    assert_off(&rig);
}
