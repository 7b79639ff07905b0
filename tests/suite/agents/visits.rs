//! An agent that was started in a folder of repositories.

use serde_json::{Value, json};

use super::{feed, guarded, heard};
use crate::support::{BINARY, Ran};
use crate::verify::rig::{Rig, with};

/// Claude Code was started above the project, and stands in `cwd`.
fn above(rig: &Rig, cwd: &str, event: Value) -> Ran {
    let mut command = rig.program(BINARY, &["hook", "claude"]);
    command.env("CLAUDE_PROJECT_DIR", rig.scratch.root());
    let event = with(event, "cwd", rig.scratch.path(cwd).to_str().into());
    feed(command, with(event, "session_id", "s".into()).to_string())
}

fn tool(name: &str, input: Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": input})
}

fn bash(command: &str) -> Value {
    tool("Bash", json!({"command": command}))
}

#[test]
fn each_project_s_rules_and_secrets_hold_where_the_call_works() {
    let rig = guarded();
    rig.write(".env", "A=1\n").sh("git init -q ../plain");
    for (cwd, event, expected) in [
        ("app/src", bash("shred a"), "deny"),
        ("app", bash("cat src/a"), "allow"),
        (".", bash("cd app && shred src/a"), "deny"),
        (".", bash("cd app && cat src/a"), "allow"),
        (".", bash("git -C app push"), "ask"),
        (".", bash("cat app/.env"), "ask"),
        (".", bash("rm -r app/.agentic"), "ask"),
        (".", tool("Read", json!({"file_path": rig.path(".env")})), "ask"),
        (".", tool("Write", json!({"file_path": "app/.agentic/rules.json"})), "ask"),
        (".", bash("cat app/src/a; shred x"), ""),
        (".", bash("cd app > x && cat src/a"), ""),
        ("plain", bash("shred a"), ""),
    ] {
        assert_eq!(heard(&above(&rig, cwd, event.clone())), expected, "in {cwd}: {event}");
    }
}

#[test]
fn the_stop_gate_holds_for_each_project_that_the_session_may_have_changed() {
    let rig = guarded();
    let prompt = |cwd| heard(&above(&rig, cwd, json!({"hook_event_name": "UserPromptSubmit"})));
    let stop = |cwd| above(&rig, cwd, json!({"hook_event_name": "Stop"}));
    let start_anew = || {
        rig.write("src/a", "good\n").sh(&format!("rm -rf {:?}", rig.state("v1/turns")));
    };
    for (event, expected) in [
        (tool("Edit", json!({"file_path": rig.path("src/a")})), "block"),
        (bash("cd app && cat src/a"), ""),
        (bash("cd app && ./generate"), "block"),
        (bash("echo bad > app/src/a"), "block"),
        (bash("git -C app apply ../fix"), "block"),
        (tool("Read", json!({"file_path": rig.path("src/a")})), ""),
    ] {
        start_anew();
        assert_eq!(prompt("."), "");
        above(&rig, ".", event.clone());
        rig.write("src/a", "bad\n");
        let ran = stop(".");
        assert_eq!(heard(&ran), expected, "{event}");
        assert!(!ran.stdout.contains("cannot tell"), "{ran:?}");
    }
    start_anew();
    assert_eq!([prompt("app"), heard(&stop("app"))], ["", ""]);
    rig.write("src/a", "bad again\n");
    let held = stop("app");
    assert!(heard(&held) == "block" && held.stdout.contains("app: "), "{held:?}");
}

#[test]
fn a_second_project_is_checked_beside_the_agent_s_own() {
    let rig = guarded();
    rig.sh("git clone -q . ../lib && cd ../lib && holdshort trust --yes --unconfined");
    let send = |event: Value| super::send(&rig, "claude", &with(event, "session_id", "s".into()));
    send(json!({"hook_event_name": "UserPromptSubmit"}));
    send(tool("Write", json!({"file_path": rig.scratch.path("lib/src/a")})));
    rig.write("src/a", "fine\n").write("../lib/src/a", "bad\n");
    assert_eq!(heard(&send(json!({"hook_event_name": "Stop"}))), "block");
    rig.write("../lib/src/a", "fine\n");
    assert_eq!(send(json!({"hook_event_name": "Stop"})).stdout, "");
}
