//! What is particular to Copilot CLI and to OpenCode.

use serde_json::{Value, json};

use super::{guarded, heard, send};
use crate::verify::rig::{Rig, with};

const PATCH: &str = "*** Begin Patch\n*** Update File: PATH\n@@\n-a\n+b\n*** End Patch\n";

/// In the spelling that `init` installs, and that the plugin sends.
fn event(rig: &Rig, name: &str) -> Value {
    json!({"hook_event_name": name, "session_id": "s", "timestamp": "t", "cwd": rig.folder})
}

fn call(rig: &Rig, tool: &str, input: Value) -> Value {
    with(with(event(rig, "PreToolUse"), "tool_name", tool.into()), "tool_input", input)
}

fn stop(rig: &Rig) -> Value {
    with(event(rig, "Stop"), "stop_reason", "end_turn".into())
}

#[test]
fn copilot_is_never_allowed_and_its_tools_are_judged_by_their_own_keys() {
    let rig = guarded();
    rig.write("conf/.env", "TOKEN=made-up\n");
    let cases = [
        ("Bash", json!({"command": "ls"}), ""),
        ("Bash", json!({"command": "shred x"}), "deny"),
        ("Bash", json!({"command": "cat conf/.env", "dir_path": "src"}), "ask"),
        ("Edit", PATCH.replace("PATH", "src/a").into(), ""),
        ("Edit", PATCH.replace("PATH", "opencode.json").into(), "ask"),
        ("Write", json!({"path": ".github/copilot/settings.json", "file_path": "a"}), "ask"),
        ("Write", json!({"path": ".github/copilot-instructions.md"}), ""),
        ("Read", json!({"path": "~/.local/share/opencode/auth.json"}), "ask"),
        ("Grep", json!({"pattern": "T", "paths": "src"}), ""),
        ("Grep", json!({"pattern": "T", "paths": ["src", "conf"]}), "ask"),
        ("Grep", json!({"pattern": "T", "glob": "!x a.txt"}), "ask"),
    ];
    for (tool, input, expected) in cases {
        let event = call(&rig, tool, input);
        assert_eq!(heard(&send(&rig, "copilot", &event)), expected, "{event}");
    }
    rig.says(0, &["log"], "shred x");
}

#[test]
fn a_projects_claude_hook_judges_for_copilot_only_while_it_has_no_hook_of_its_own() {
    let rig = guarded();
    let events = [call(&rig, "Bash", json!({"command": "shred x"})), stop(&rig)];
    let answers = || events.each_ref().map(|event| heard(&send(&rig, "claude", event)));
    rig.expect(0, &["init", "--yes", "--agent=copilot"]);
    rig.write("src/a", "bad\n");
    assert_eq!(answers(), ["", ""]);
    let settings = "../home/.copilot/settings.json";
    rig.write(settings, rig.read(settings).replace("Bash|", ""));
    assert_eq!(answers(), ["deny", ""]);
    rig.expect(0, &["hook", "remove"]);
    assert_eq!(answers(), ["deny", "block"]);
}

#[test]
fn copilots_stop_is_held_by_json_alone_and_a_subagents_is_not() {
    let rig = guarded();
    rig.write("src/a", "bad\n");
    assert_eq!(send(&rig, "copilot", &with(stop(&rig), "parent_agent_id", "p".into())).stdout, "");
    assert_eq!(send(&rig, "copilot", &stop(&rig)).json()["decision"], "block");

    let unreadable = with(stop(&rig), "cwd", 1.into());
    let first = send(&rig, "copilot", &unreadable);
    assert_eq!((first.status, &first.json()["decision"]), (0, &json!("block")));
    let again = send(&rig, "copilot", &with(unreadable, "stop_hook_active", true.into()));
    assert_eq!((again.status, &again.json()["type"]), (0, &json!("progress")));
}

#[test]
fn opencodes_tools_are_judged_by_their_own_keys() {
    let rig = guarded();
    rig.write("conf/.env", "TOKEN=made-up\n").write("conf/public", "");
    let cases = [
        ("bash", json!({"command": "shred x"}), "deny"),
        ("bash", json!({"command": "grep -r T .", "workdir": "conf", "dir_path": "src"}), "deny"),
        ("read", json!({"filePath": "conf/.env", "file_path": "src/a"}), "deny"),
        ("edit", json!({"filePath": "src/a"}), ""),
        ("write", json!({"filePath": "src/opencode.jsonc"}), "deny"),
        ("write", json!({"filePath": "~/.config/opencode/plugins/holdshort.js"}), "deny"),
        (
            "apply_patch",
            json!({"patchText": PATCH.replace("PATH", ".opencode/plugin/a.js")}),
            "deny",
        ),
        ("grep", json!({"pattern": "T", "path": "src/a"}), ""),
        // Given a file, it searches that file's folder.
        ("grep", json!({"pattern": "T", "path": "conf/public", "type": "py"}), "deny"),
        ("todowrite", json!({}), ""),
    ];
    for (tool, input, expected) in cases {
        let event = call(&rig, tool, input);
        assert_eq!(heard(&send(&rig, "opencode", &event)), expected, "{event}");
    }
}

/// What the plugin gets for a command, under these rules of the user's for OpenCode's shell.
fn opencode(rig: &Rig, command: &str, rules: Value) -> Value {
    let event = call(rig, "bash", json!({"command": command}));
    let ran = send(rig, "opencode", &with(event, "permissions", json!([{"bash": rules}, null])));
    if ran.stdout.is_empty() { Value::Null } else { ran.json() }
}

#[test]
fn opencode_runs_nothing_deferred_unless_its_user_has_a_rule_for_it() {
    let rig = guarded();
    let install = json!({"npm install *": "ask"});
    let cases = [
        ("npm install", json!({}), true),
        ("npm install", json!({"git *": "allow"}), true),
        ("npm install", json!("allow"), false),
        ("cd src && npm install | tail -1", install.clone(), false),
        ("npm install; pip install a", install.clone(), true),
        ("bash -c 'npm install'", install.clone(), true),
        ("npm install; eval \"$A\"", install, true),
    ];
    for (command, rules, is_refused) in cases {
        let answer = opencode(&rig, command, rules);
        assert_eq!(answer["decision"] == "deny", is_refused, "{command}: {answer}");
        assert!(answer["command"].is_null(), "{command}: {answer}");
    }
    assert_eq!(opencode(&Rig::bare(), "npm install", json!({})), Value::Null);
}

#[cfg(target_os = "linux")]
#[test]
fn opencodes_command_is_rewritten_with_its_text_left_for_its_own_rules() {
    let rig = guarded();
    if rig.expect(0, &["init", "--yes", "--agent=opencode"]).contains("has no sandbox") {
        return crate::support::say_skipped("this machine has no sandbox");
    }
    rig.write("../home/diary", "")
        .write("where.sh", "test -e ~/diary && echo bare || echo confined");
    let command = "sh where.sh # it's\necho again";
    let answer = opencode(&rig, command, json!({"rm *": "deny"}));
    let rewritten = answer["command"].as_str().unwrap();
    assert!(rewritten.ends_with(&format!("\n{command}")), "{rewritten}");
    let gone = rewritten.replacen("holdshort'", "gone'", 1);
    for shell in ["bash", "sh"] {
        let printed = |text: &str| rig.program(shell, &["-c", text]).output().unwrap().stdout;
        assert_eq!([printed(rewritten), printed(&gone)], [&b"confined\nagain\n"[..], b""]);
    }
    assert_eq!(opencode(&rig, command, json!({"*": "ask"})), Value::Null);

    // Starting elsewhere is no way to take the project's code out of the sandbox.
    let presets = with(super::rules(), "presets", json!(["read", "build"]));
    rig.write(super::RULES, presets.to_string()).expect(0, &["trust", "--yes", "--unconfined"]);
    let input =
        json!({"command": format!("cd {} && make test", rig.folder.display()), "workdir": "/usr"});
    assert_eq!(heard(&send(&rig, "opencode", &call(&rig, "bash", input))), "deny");
    assert_eq!(send(&rig, "copilot", &call(&rig, "Bash", json!({"command": command}))).stdout, "");
}
