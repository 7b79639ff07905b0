//! A project and its user's home folder, as commit 3c7f124 left them, work as they did.

use std::fs;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::support::{BINARY, Scratch};
use crate::verify::rig::{Rig, path};

const DAILY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.1.0-3c7f124/daily");
const TRUST: &str = "../home/.local/state/holdshort/v1/trust";

/// The name of the trust folder of the project at `path`.
fn name_for(path: &str) -> String {
    let length = (path.len() as u64).to_be_bytes();
    let digest =
        Sha256::digest([b"holdshort-state-name-v1\0", &length[..], path.as_bytes()].concat());
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The pin, moved to a scratch folder. The project is a clone, made before it was trusted.
fn restored() -> Rig {
    let scratch = Scratch::new();
    let env = [("HOME", scratch.path("home").display().to_string()), ("PATH", path())];
    let env = env.map(|(name, value)| (name.to_owned(), value)).into();
    let rig = Rig { folder: scratch.path("app"), scratch, env };
    fs::create_dir(&rig.folder).unwrap();
    let (app, root) = (rig.folder.to_str().unwrap(), rig.scratch.root().display());
    let (old, new) = (name_for("/tmp/released/app"), name_for(app));
    rig.sh(&format!(
        "cp -R '{DAILY}/home' '{DAILY}/saved' .. && cp -R '{DAILY}/app' ../origin
        (cd ../origin && git init -q && git add -A && git commit -qm first)
        git clone -q ../origin . && mv {TRUST}/{old} {TRUST}/{new} && touch {TRUST}/{new}"
    ));
    for file in [
        ".claude/settings.json",
        ".codex/hooks.json",
        ".gemini/settings.json",
        ".local/state/holdshort/v1/log/latest.jsonl",
    ] {
        let text = rig.read(&format!("../home/{file}"));
        let text = text.replace("/tmp/released/bin/holdshort", BINARY);
        rig.write(&format!("../home/{file}"), text.replace("/tmp/released", &root.to_string()));
    }
    rig
}

#[test]
fn trust_holds_through_git_s_housekeeping_and_in_a_worktree() {
    let rig = restored();
    rig.sh("git commit -q --allow-empty -m more && git switch -qc other && git gc -q --prune=now");
    rig.sh("git config a.b c && git worktree add -q ../linked && cd ../linked && holdshort decide 'deploy staging'");
    rig.says(0, &["decide", "deploy staging"], "allow").says(0, &["trust"], "Nothing is new");
    rig.says(0, &["decide", "deploy staging"], "allow");
    rig.expect(0, &["trust", "--yes", "--unconfined"]);
    rig.says(0, &["verify"], "Passed");
}

#[test]
fn trust_does_not_pass_to_a_later_clone_with_the_same_files() {
    let rig = restored();
    rig.sh("find . -mindepth 1 -delete && sleep 0.05 && git clone -q ../origin .");
    rig.says(1, &["decide", "deploy staging"], "not trusted").says(2, &["verify"], "not trusted");
}

#[test]
fn a_prompt_ties_its_trust_to_the_repository() {
    let rig = restored();
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "released"});
    rig.sh(&format!("echo '{event}' | holdshort hook claude && touch -d '+1 day' .git/*"));
    rig.says(0, &["decide", "deploy staging"], "allow");
}

#[test]
fn the_hooks_are_known_and_the_log_reads() {
    let rig = restored();
    rig.says(0, &["log", "-n", "50"], "deploy production");
    rig.says(
        0,
        &["init", "--yes", "--agent=claude", "--agent=codex", "--agent=gemini"],
        "is set up",
    );
    assert_eq!(rig.read("../home/.claude/settings.json").matches("hook claude").count(), 3);
    rig.expect(0, &["hook", "remove"]);
    for file in [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"] {
        assert_eq!(rig.read(&format!("../home/{file}")), "{}\n");
    }
}

#[test]
fn the_documents_validate_and_the_attestation_is_accepted() {
    let rig = restored();
    rig.expect(0, &["validate", ".agentic/checks.json", ".agentic/rules.json"]);
    let status =
        ["status", "--attestation", "../saved/attestation.json", "--signers", "../saved/signers"];
    rig.expect(0, &status);
    rig.write("answer.txt", "41\n").expect(3, &status);
}

#[test]
fn captures_give_the_decisions_that_they_gave() {
    let decision = |stdout: &str| {
        let answer: Value = serde_json::from_str(stdout).unwrap_or_default();
        let places = ["/decision", "/hookSpecificOutput/permissionDecision"];
        places.iter().find_map(|place| answer.pointer(place).cloned())
    };
    let replays = fs::read(format!("{DAILY}/saved/replays.json")).unwrap();
    let replays: Map<String, Value> = serde_json::from_slice(&replays).unwrap();
    assert_eq!(replays.len(), 21);
    for (name, stdout) in replays {
        let ran = Scratch::new().run(&["replay", &format!("{DAILY}/saved/{name}.json")]);
        assert_ne!(ran.status, 2, "{name}: {ran:?}");
        assert_eq!(decision(&ran.stdout), decision(stdout.as_str().unwrap()), "{name}: {ran:?}");
    }
}

#[test]
fn a_fact_that_a_capture_lacks_allows_nothing() {
    let capture = fs::read(format!("{DAILY}/saved/decide-read.json")).unwrap();
    let mut capture: Value = serde_json::from_slice(&capture).unwrap();
    capture["facts"]["inputs"][0]["command"] = "cat never-observed".into();
    let scratch = Scratch::new();
    scratch.write_json("capture.json", &capture);
    let ran = scratch.run(&["replay", "capture.json"]);
    assert_eq!(ran.status, 1, "{ran:?}");
}
