//! The answer to a tool call, for each agent.

use serde_json::{Value, json};

use super::{AGENTS, RULES, feed, guarded, heard, hook, on, recorded, rules, send, shell};
use crate::support::BINARY;
use crate::verify::rig::{Rig, with};

#[test]
fn each_decision_is_given_as_its_agent_obeys_it() {
    let rig = guarded();
    let table = [
        ("git status", ["allow", "", ""]),
        ("frobnicate", ["", "", ""]),
        ("git push", ["ask", "deny", "deny"]),
        ("ls && shred x", ["deny", "deny", "deny"]),
        // Only Codex can type into a running shell, where no hook would see a command.
        ("bash", ["", "deny", ""]),
        ("env sh -i", ["", "deny", ""]),
        ("echo ls | bash", ["", "", ""]),
        ("bash <<EOF\nls\nEOF", ["", "", ""]),
        ("holdshort trust --yes", ["deny", "deny", "deny"]),
        ("holdshort verify test", ["allow", "", ""]),
    ];
    for (command, expected) in table {
        assert_eq!(AGENTS.map(|agent| on(&rig, agent, command)), expected, "{command}");
    }
}

#[test]
fn an_answer_has_a_reason_and_no_other_key() {
    let rig = guarded();
    let answer = |agent, command| send(&rig, agent, &shell(&rig, agent, command)).json();
    let why = answer("gemini", "ls && shred x")["reason"].as_str().unwrap().to_owned();
    assert!(["`shred x`", "shred *", "Use rm."].iter().all(|it| why.contains(it)), "{why}");
    assert_eq!(answer("gemini", "ls && shred x"), json!({"decision": "deny", "reason": why}));
    let deny = json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": why
    }});
    assert_eq!(
        [answer("claude", "ls && shred x"), answer("codex", "ls && shred x")],
        [deny.clone(), deny]
    );
    assert!(answer("codex", "git push").to_string().contains("ask the user to run it"));
    assert!(answer("claude", "git status").to_string().contains("`git status`"));
}

#[test]
fn what_is_none_of_our_business_gets_no_opinion() {
    let rig = guarded();
    for name in [
        "claude-permission-request",
        "codex-permission-request",
        "codex-permission-request-escalation",
    ] {
        let mut event = recorded(&rig, name);
        event["tool_input"]["command"] = "git status".into();
        assert_eq!(send(&rig, name.split('-').next().unwrap(), &event).stdout, "");
    }
    let event = shell(&rig, "claude", "shred x");
    assert_eq!(
        heard(&send(&rig, "claude", &with(event.clone(), "tool_name", "WebFetch".into()))),
        ""
    );
    assert_eq!(
        heard(&send(&rig, "claude", &with(event.clone(), "hook_event_name", "Later".into()))),
        ""
    );
    assert_eq!(heard(&send(&rig, "claude", &with(event, "later", json!([{"a": 1}])))), "deny");

    let bare = Rig::bare();
    assert_eq!(AGENTS.map(|agent| on(&bare, agent, "cat .env; eval x")), ["", "", ""]);
    assert!(!bare.state("").exists());
    assert_eq!(on(&Rig::new(), "claude", "echo > .agentic/checks.json"), "ask");
}

#[test]
fn what_the_rules_cannot_vouch_for_is_never_allowed() {
    let rig = guarded();
    let changes = [
        ("/tool_name", json!("PowerShell")),
        ("/permission_mode", json!("plan")),
        ("/cwd", json!(rig.path("gone"))),
    ];
    for (place, value) in changes {
        for (command, expected) in [("ls", ""), ("shred x", "deny")] {
            let mut event = shell(&rig, "claude", command);
            *event.pointer_mut(place).unwrap() = value.clone();
            assert_eq!(heard(&send(&rig, "claude", &event)), expected, "{place}");
        }
    }
    let mut event = shell(&rig, "claude", "ls");
    event["tool_input"]["dangerouslyDisableSandbox"] = true.into();
    assert_eq!(heard(&send(&rig, "claude", &event)), "");
}

fn tool(rig: &Rig, agent: &str, name: &str, input: Value) -> String {
    let event = with(shell(rig, agent, ""), "tool_name", name.into());
    heard(&send(rig, agent, &with(event, "tool_input", input)))
}

#[test]
fn file_tools_ask_before_protected_paths_and_secrets() {
    let rig = guarded();
    rig.write(".env", "KEY=1").sh("ln -s .agentic harmless");
    for (path, written, read) in [
        ("src/a", "", ""),
        ("/elsewhere", "", ""),
        (RULES, "ask", ""),
        ("harmless/rules.json", "ask", ""),
        ("src/../.git/hooks/pre-commit", "ask", ""),
        ("~/.config/holdshort/rules.json", "ask", ""),
        (".env", "ask", "ask"),
        ("~/.ssh/id_ed25519", "ask", "ask"),
    ] {
        let (input, refused) = (json!({"file_path": path}), |it: &str| it.replace("ask", "deny"));
        for name in ["Write", "Edit", "MultiEdit"] {
            assert_eq!(tool(&rig, "claude", name, input.clone()), written, "{path}");
        }
        assert_eq!(tool(&rig, "claude", "NotebookEdit", json!({"notebook_path": path})), written);
        assert_eq!(tool(&rig, "claude", "Read", input.clone()), read, "{path}");
        assert_eq!(tool(&rig, "claude", "Grep", json!({"pattern": "x", "path": path})), read);
        assert_eq!(tool(&rig, "gemini", "replace", input.clone()), refused(written), "{path}");
        assert_eq!(tool(&rig, "gemini", "read_file", input), refused(read), "{path}");
        assert_eq!(
            tool(&rig, "gemini", "read_many_files", json!({"include": [path]})),
            refused(read)
        );
    }
    let replace = |old| json!({"file_path": "rules.json", "old_string": old});
    assert_eq!(["x", ""].map(|old| tool(&rig, "gemini", "replace", replace(old))), ["deny", ""]);
    assert_eq!(tool(&rig, "claude", "Grep", json!({"pattern": "x", "glob": "**/.env*"})), "ask");
    assert_eq!(tool(&rig, "claude", "Grep", json!({"pattern": "x", "glob": "*.rs"})), "");
}

#[test]
fn a_search_tool_is_asked_about_only_if_it_would_read_a_secret() {
    let rig = guarded();
    let grep = |glob: &str| tool(&rig, "claude", "Grep", json!({"pattern": "x", "glob": glob}));
    let many = |glob: &str| tool(&rig, "gemini", "read_many_files", json!({"include": [glob]}));
    rig.write("src/prod.env", "KEY=made-up-7731");
    for glob in ["", "*.rs *.env", "*.rs,prod.*", "*.{rs,env}", "*.{rs,pem}"] {
        assert_eq!(grep(glob), "ask", "{glob}");
    }
    assert_eq!([grep("*.rs,*.{js"), grep("!*.env"), grep("*.{rs,md}")], ["ask", "", ""]);
    assert_eq!([many("src"), many("**/*"), many("src/*.rs")], ["deny", "deny", ""]);
    rig.write(".gitignore", "*.env");
    assert_eq!([grep(""), many("**/*"), grep("*")], ["", "", "ask"]);
}

#[test]
fn a_patch_is_judged_by_every_file_that_it_changes() {
    let rig = guarded();
    let patch =
        |lines: &str| format!("*** Begin Patch\n*** Add File: b\n+x\n{lines}\n*** End Patch\n");
    for (lines, expected) in [
        ("+*** Add File: .agentic/x", ""),
        ("*** Update File: .agentic/rules.json", "deny"),
        ("  *** Delete File: .agentic/checks.json\r", "deny"),
        ("*** Update File: src/a\n*** Move to: .envrc", "deny"),
    ] {
        let patch = patch(lines);
        assert_eq!(
            tool(&rig, "codex", "apply_patch", json!({"command": patch})),
            expected,
            "{lines}"
        );
        assert_eq!(
            on(&rig, "codex", &format!("apply_patch <<'EOF'\n{patch}EOF")),
            expected,
            "{lines}"
        );
        assert_eq!(on(&rig, "codex", &format!("applypatch '{patch}'")), expected, "{lines}");
    }
    let plain = patch("");
    assert_eq!(
        on(&rig, "codex", &format!("cd .agentic && apply_patch <<'EOF'\n{plain}EOF")),
        "deny"
    );
    assert_eq!(on(&rig, "codex", "apply_patch < my.patch"), "deny");
    assert_eq!(on(&rig, "codex", "apply_patch <<EOF\n*** Add File: $F\nEOF"), "deny");
}

#[test]
fn gemini_runs_a_command_where_dir_path_says() {
    let rig = guarded();
    let input = |folder| json!({"command": "touch x", "dir_path": folder});
    assert_eq!(tool(&rig, "gemini", "run_shell_command", input("src")), "");
    assert_eq!(tool(&rig, "gemini", "run_shell_command", input(".agentic")), "deny");
}

#[test]
fn cursor_and_copilot_are_answered_in_their_own_words() {
    let rig = guarded();
    let cwd = &rig.folder;
    let answer = |event: Value| send(&rig, "claude", &event).json();
    let cursor = json!({"cursor_version": "2", "conversation_id": "c", "workspace_roots": [cwd], "cwd": cwd});
    let before = |command: &str| {
        let event = with(cursor.clone(), "hook_event_name", "beforeShellExecution".into());
        answer(with(event, "command", command.into()))["permission"].clone()
    };
    assert_eq!(["ls", "git push", "shred x"].map(before), ["allow", "ask", "deny"]);
    let mut event = with(cursor.clone(), "hook_event_name", "preToolUse".into());
    (event["tool_name"], event["tool_input"]) = ("Shell".into(), json!({"command": "git push"}));
    assert_eq!(answer(event)["permission"], "deny");

    let copilot = |name: &str, arguments: Value| json!({"sessionId": "s", "timestamp": 1, "cwd": cwd, "toolName": name, "toolArgs": arguments});
    let push = json!({"command": "git push"});
    assert_eq!(answer(copilot("bash", push.clone()))["permissionDecision"], "ask");
    assert_eq!(answer(copilot("bash", push.to_string().into()))["permissionDecision"], "ask");
    assert_eq!(send(&rig, "claude", &copilot("powershell", json!({"command": "ls"}))).stdout, "");
    let like_claude = json!({
        "hook_event_name": "PreToolUse", "timestamp": "t", "cwd": cwd, "tool_name": "Bash", "tool_input": push
    });
    assert_eq!(answer(like_claude)["permissionDecision"], "ask");

    rig.write("src/a", "bad\n");
    let stop = with(with(cursor, "hook_event_name", "stop".into()), "loop_count", 0.into());
    assert!(answer(stop)["followup_message"].as_str().unwrap().contains("failed"));
    let stop = json!({"sessionId": "s", "timestamp": 1, "cwd": cwd, "stopReason": "end_turn"});
    assert_eq!(answer(stop)["decision"], "block");
}

#[test]
fn an_edit_of_the_rules_allows_nothing_and_the_user_is_told() {
    let rig = guarded();
    rig.write(
        RULES,
        with(with(rules(), "deny", json!([])), "allow", json!(["frobnicate"])).to_string(),
    );
    assert_eq!([on(&rig, "claude", "frobnicate"), on(&rig, "claude", "shred x")], ["", "deny"]);
    for agent in AGENTS {
        let told = send(&rig, agent, &recorded(&rig, &format!("{agent}-turn"))).json();
        assert!(told["systemMessage"].as_str().unwrap().contains("holdshort trust"), "{told}");
    }
    rig.sh("rm -r .agentic");
    assert_eq!(on(&rig, "claude", "shred x"), "deny");
}

#[test]
fn a_call_replays_from_its_capture() {
    let rig = guarded();
    let event = shell(&rig, "codex", "cat src/a; git push").to_string();
    let live = feed(hook(&rig, "codex"), &event);
    let capture = feed(rig.program(BINARY, &["capture", "hook", "codex"]), &event);
    rig.sh("rm -r .agentic ../home/.local").write("capture.json", &capture.stdout);
    assert_eq!((heard(&live), rig.run(&["replay", "capture.json"])), ("deny".into(), live));
    rig.expect(0, &["validate", "capture.json"]);
    let schema = rig.run(&["schema", "capture"]).json();
    assert!(jsonschema::is_valid(&schema, &capture.json()));
    let stop = recorded(&rig, "codex-stop").to_string();
    feed(rig.program(BINARY, &["capture", "hook", "codex"]), stop).assert_refused("a tool call");
}

#[test]
fn gemini_s_paths_are_judged_as_gemini_reads_them() {
    let rig = guarded();
    let answer = |tool: &str, path: &str| {
        let input = json!({"file_path": path, "old_string": "a"});
        let event =
            json!({"hook_event_name": "BeforeTool", "tool_name": tool, "tool_input": input});
        heard(&send(&rig, "gemini", &event))
    };
    let encoded = format!("{}/%2Eagentic/rules.json", rig.folder.display());
    for path in
        ["@.envrc", "@/.agentic/rules.json", "%2Emcp.json", "@%2eenv", &format!("file://{encoded}")]
    {
        assert_eq!(answer("write_file", path), "deny", "{path}");
    }
    assert_eq!([answer("replace", &encoded), answer("read_file", "site%2Epem")], ["deny"; 2]);
    assert_eq!([answer("write_file", "@types/a.ts"), answer("read_file", "100%.txt")], [""; 2]);
}
