//! Hooks, the Stop gate, the log, edits of the rules and `holdshort mcp`.
#![cfg(unix)]

mod faults;
mod gate;
mod log;
mod masks;
mod mcp;
mod more_agents;
mod projects;
mod rule_edits;
mod sandbox;
mod stop;
mod tools;
mod visits;

use std::io::Write;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{BINARY, Ran};
use crate::verify::rig::Rig;

const AGENTS: [&str; 3] = ["claude", "codex", "gemini"];
pub const RULES: &str = ".agentic/rules.json";

pub fn rules() -> Value {
    json!({
        "format_version": 1, "kind": "command-rules", "presets": ["read", "edit"],
        "ask": ["git push *"], "deny": [{"pattern": "shred *", "reason": "Use rm."}]
    })
}

/// A project with trusted rules, and one check.
pub fn guarded() -> Rig {
    let rig = Rig::new();
    rig.write(RULES, rules().to_string()).expect(0, &["trust", "--yes"]);
    rig.commit();
    rig
}

/// A recorded event, as it would come from this project.
pub fn recorded(rig: &Rig, name: &str) -> Value {
    let path = format!("{}/fixtures/hooks/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    serde_json::from_str(&text.replace("/home/me/app", rig.folder.to_str().unwrap())).unwrap()
}

pub fn shell(rig: &Rig, agent: &str, command: &str) -> Value {
    let mut event = recorded(rig, &format!("{agent}-pre-shell"));
    event["tool_input"]["command"] = command.into();
    event
}

/// The hook, as its agent starts it in this project.
pub fn hook(rig: &Rig, agent: &str) -> Command {
    let mut command = rig.program(BINARY, &["hook", agent]);
    match agent {
        "claude" => command.env("CLAUDE_PROJECT_DIR", &rig.folder),
        "gemini" => command.env("GEMINI_PROJECT_DIR", &rig.folder),
        _ => &mut command,
    };
    command
}

pub fn start(mut command: Command, event: &[u8]) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(event).unwrap();
    child
}

fn feed(command: Command, event: impl AsRef<[u8]>) -> Ran {
    start(command, event.as_ref()).wait_with_output().unwrap().into()
}

pub fn send(rig: &Rig, agent: &str, event: &Value) -> Ran {
    feed(hook(rig, agent), event.to_string())
}

/// What an agent makes of an answer: its decision, `block` for a failure, or `` for no opinion.
#[track_caller]
pub fn heard(ran: &Ran) -> String {
    if ran.status == 2 && ran.stdout.is_empty() && !ran.stderr.trim().is_empty() {
        return "block".into();
    }
    assert_eq!(ran.status, 0, "{ran:?}");
    if ran.stdout.is_empty() {
        return String::new();
    }
    let answer = ran.json();
    let places = [
        "/hookSpecificOutput/permissionDecision",
        "/decision",
        "/permission",
        "/permissionDecision",
    ];
    let word = places.iter().find_map(|place| answer.pointer(place)?.as_str());
    word.unwrap_or_default().to_owned()
}

#[track_caller]
pub fn on(rig: &Rig, agent: &str, command: &str) -> String {
    heard(&send(rig, agent, &shell(rig, agent, command)))
}
