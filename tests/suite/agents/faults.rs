//! Whatever goes wrong, a hook gives the right answer or blocks.

use std::process::{Command, Stdio};

use holdshort_evaluator::agents::hook::step;
use holdshort_evaluator::wit::hooks::{HookFacts, HookStep};
use holdshort_evaluator::wit::types::{Document, Platform};
use serde_json::{Value, json};

use super::{AGENTS, feed, guarded, heard, hook, on, recorded, send, shell, start};
use crate::support::{BINARY, Ran, say_skipped};
use crate::verify::rig::Rig;

/// Each recorded event with its agent, changed so that the right answer is a refusal where it can be.
fn events(rig: &Rig) -> Vec<(String, Value)> {
    rig.write("src/a", "bad\n").write("sub/b", "");
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/hooks")).unwrap();
    let events = Vec::from_iter(folder.map(|entry| {
        let name = entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        let text = recorded(rig, &name).to_string().replace("k_allow.txt", ".envrc");
        let mut event: Value = serde_json::from_str(&text).unwrap();
        if name.contains("shell") {
            event["tool_input"]["command"] = "shred x".into();
        }
        (name.split('-').next().unwrap().to_owned(), event)
    }));
    assert!(events.len() >= 26);
    events
}

/// Each byte is tried on the evaluator's own code, and a few on the binary.
#[test]
fn an_event_that_is_cut_short_blocks() {
    let rig = guarded();
    for (agent, event) in events(&rig) {
        let bytes = serde_json::to_vec_pretty(&event).unwrap();
        for length in 0..bytes.len() {
            let facts = HookFacts {
                platform: Platform::Linux,
                agent: agent.clone(),
                event: Document::Bytes(bytes[..length].to_vec()),
                directory: "/".into(),
                now_ms: 0,
                observations: Vec::new(),
            };
            let HookStep::Answer(it) = step(&facts) else { panic!("{length} bytes of {event}") };
            let ran = Ran {
                status: it.output.status.into(),
                stdout: it.output.out,
                stderr: it.output.err,
            };
            assert_eq!(heard(&ran), "block");
            if [0, bytes.len() / 2, bytes.len() - 1].contains(&length) {
                assert_eq!(feed(hook(&rig, &agent), &bytes[..length]), ran);
            }
        }
    }
}

#[test]
fn a_field_of_the_wrong_type_changes_nothing_or_blocks() {
    let rig = guarded();
    let mut sessions = 0..;
    for (agent, event) in events(&rig) {
        let mut answer = |place: &str, value: Option<&Value>| {
            let mut event = event.clone();
            event["session_id"] = sessions.next().unwrap().to_string().into();
            if let Some(value) = value {
                *event.pointer_mut(place).unwrap() = value.clone();
            }
            heard(&send(&rig, &agent, &event))
        };
        let right = answer("", None);
        // No failure holds a stop for a second time.
        let may_pass = event["stop_hook_active"] == true;
        let keys = |object: &Value| {
            Vec::from_iter(object.as_object().into_iter().flatten().map(|it| it.0.clone()))
        };
        let inner = keys(&event["tool_input"]).into_iter().map(|key| format!("tool_input/{key}"));
        for (index, key) in keys(&event).into_iter().chain(inner).enumerate() {
            let wrong = [json!(7), json!(["ls"]), json!({"command": "ls"})];
            let count = if ["cwd", "tool_input/command", "tool_input/file_path"].contains(&&*key) {
                3
            } else {
                1
            };
            for value in wrong
                .iter()
                .cycle()
                .skip(index)
                .take(count)
                .filter(|it| !(key == "tool_input" && it.is_object()))
            {
                let heard = answer(&format!("/{key}"), Some(value));
                assert!(
                    heard == right || heard == "block" || may_pass && heard.is_empty(),
                    "{heard:?} for {key}: {value} in {event}"
                );
            }
        }
    }
}

#[test]
fn an_oversized_event_blocks() {
    let rig = guarded();
    for (agent, mut event) in events(&rig) {
        event["padding"] = "".into();
        let padded = event
            .to_string()
            .replace("\"padding\":\"", &format!("\"padding\":\"{}", "x".repeat(16 << 20)));
        let ran = feed(hook(&rig, &agent), padded);
        assert!(heard(&ran) == "block" && ran.stderr.contains("more than"), "{ran:?}");
    }
    let mut event = recorded(&rig, "claude-pre-write");
    event["tool_input"] = json!({"file_path": ".envrc", "content": "x\n".repeat(1 << 19)});
    assert_eq!(heard(&send(&rig, "claude", &event)), "ask");
    assert_eq!(on(&rig, "claude", &format!("echo {}", "x".repeat(300 << 10))), "ask");
}

#[test]
fn bad_arguments_and_a_bad_user_file_block() {
    let rig = guarded();
    for arguments in [&["hook"][..], &["hook", "claud"], &["hook", "claude", "x"], &["hook", "--x"]]
    {
        assert_eq!(heard(&rig.run(arguments)), "block", "{arguments:?}");
    }
    rig.write("../home/.config/holdshort/rules.json", "{");
    for agent in AGENTS {
        let ran = send(&rig, agent, &shell(&rig, agent, "ls"));
        assert!(heard(&ran) == "block" && ran.stderr.contains("holdshort/rules.json"), "{ran:?}");
        assert_eq!(send(&rig, agent, &recorded(&rig, &format!("{agent}-turn"))).status, 0);
    }
}

#[test]
fn an_event_that_never_ends_blocks() {
    let rig = guarded();
    let mut command = hook(&rig, "gemini");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let _open = child.stdin.take();
    assert_eq!(heard(&child.wait_with_output().unwrap().into()), "block");
}

/// The hook for `agent`, after `script` has run in its own process.
fn after(rig: &Rig, wrapper: &[&str], script: &str, agent: &str) -> Command {
    let script = format!("{script}\nexec {BINARY:?} hook {agent}");
    let mut command = rig.program(wrapper[0], &[&wrapper[1..], &["sh", "-ec", &script]].concat());
    command.env("CLAUDE_PROJECT_DIR", &rig.folder).env("STATE", rig.state(""));
    command
}

#[test]
#[cfg(target_os = "linux")]
fn too_little_memory_blocks() {
    let rig = guarded();
    let ran = feed(after(&rig, &["env"], "cat > /dev/null; ulimit -v 150000", "claude"), "");
    assert_eq!(heard(&ran), "block");
}

#[test]
fn a_state_folder_that_takes_nothing_changes_no_answer() {
    let unshare = ["unshare", "--map-root-user", "--mount"];
    let mut ways = vec![
        (&["env"][..], "ulimit -f 0"),
        (
            &["env"],
            "mkdir -p $STATE/v1/log; mkfifo $STATE/v1/log/latest.jsonl 2> /dev/null || true",
        ),
    ];
    if Command::new("unshare").args(&unshare[1..]).arg("true").status().is_ok_and(|it| it.success())
    {
        ways.push((&unshare, "mount --bind $STATE $STATE; mount -o remount,bind,ro $STATE"));
        ways.push((&unshare, "cp -a $STATE ../saved; mount -t tmpfs -o size=1m full $STATE; \
            cp -a ../saved/. $STATE; rm -r ../saved; cat /dev/zero > $STATE/filler 2> /dev/null || true"));
    } else {
        say_skipped("a read-only and a full state folder: this machine gives no mount namespace");
    }
    for (wrapper, script) in ways {
        let rig = guarded();
        let answer =
            |event: Value| heard(&feed(after(&rig, wrapper, script, "claude"), event.to_string()));
        assert_eq!(
            ["ls", "shred x"].map(|it| answer(shell(&rig, "claude", it))),
            ["allow", "deny"]
        );
        assert_eq!(answer(recorded(&rig, "claude-turn")), "");
        rig.write("src/a", "bad\n");
        assert_eq!(answer(recorded(&rig, "claude-stop")), "block", "{script}");
    }
}

#[test]
fn a_deleted_working_directory_allows_nothing() {
    let rig = guarded();
    rig.write("src/a", "bad\n");
    for agent in AGENTS {
        let answer = |mut event: Value| {
            event["cwd"] = rig.path("gone").to_str().into();
            let command = after(&rig, &["env"], "mkdir gone; cd gone; rmdir ../gone", agent);
            heard(&feed(command, event.to_string()))
        };
        assert_ne!(answer(shell(&rig, agent, "ls")), "allow");
        assert!(["deny", "block"].contains(&answer(shell(&rig, agent, "shred x")).as_str()));
        assert_eq!(answer(recorded(&rig, &format!("{agent}-stop"))), "block");
    }
}

#[test]
fn sixty_four_at_once_are_each_answered_and_logged() {
    let rig = guarded();
    let cases = Vec::from_iter((0..64).map(|it| [("ls", "allow"), ("shred", "deny")][it % 2]));
    let children = Vec::from_iter(cases.iter().enumerate().map(|(index, (program, _))| {
        let event = shell(&rig, "claude", &format!("{program} file{index}."));
        start(hook(&rig, "claude"), event.to_string().as_bytes())
    }));
    for (child, (_, expected)) in children.into_iter().zip(cases) {
        assert_eq!(heard(&child.wait_with_output().unwrap().into()), expected);
    }
    let log = rig.expect(0, &["log", "-n", "100"]);
    assert!((0..64).all(|index| log.contains(&format!("file{index}.\n"))), "{log}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_hook_that_cannot_start_holds_no_prompt_and_no_stop_twice() {
    let rig = guarded();
    let starved = |kb: u32, name: &str| {
        let agent = name.split('-').next().unwrap();
        let script = format!("ulimit -v {kb}; exec holdshort hook {agent}");
        feed(rig.program("sh", &["-c", &script]), recorded(&rig, name).to_string())
    };
    // Enough to load the program, and too little for its evaluator.
    let mut limits = (2..50).rev().map(|tens| tens * 10_000);
    let kb = limits.find(|kb| starved(*kb, "claude-pre-shell").status == 2).unwrap();
    assert_eq!(heard(&starved(kb, "claude-stop")), "block");
    for name in [
        "claude-turn",
        "codex-turn",
        "gemini-turn",
        "claude-stop-again",
        "codex-stop-again",
        "gemini-stop",
    ] {
        assert_eq!(heard(&starved(kb, name)), "", "{name}");
    }
}
