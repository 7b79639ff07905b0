//! "Done" needs evidence.

use serde_json::json;

use super::{AGENTS, guarded, heard, recorded, send};
use crate::support::Ran;
use crate::verify::rig::{POLICY, Rig, TEST, check, policy, with};

#[track_caller]
fn begin(rig: &Rig, agent: &str, prompt: &str) {
    let event = with(recorded(rig, &format!("{agent}-turn")), "prompt", prompt.into());
    let ran = send(rig, agent, &with(event, "session_id", "s".into()));
    assert_eq!((ran.status, ran.stdout.as_str()), (0, ""), "{ran:?}");
}

fn stop(rig: &Rig, agent: &str, is_repeated: bool) -> Ran {
    let name = format!("{agent}-stop{}", if is_repeated { "-again" } else { "" });
    send(rig, agent, &with(recorded(rig, &name), "session_id", "s".into()))
}

#[track_caller]
fn assert_says(ran: &Ran, key: &str, words: &[&str]) {
    let answer = ran.json();
    let text = answer[key].as_str().unwrap_or_else(|| panic!("no {key} in {answer}"));
    assert!(words.iter().all(|it| text.contains(it)), "{text}");
    assert_eq!(heard(ran), if key == "reason" { "block" } else { "" });
}

#[test]
fn a_failing_check_blocks_until_it_is_fixed() {
    for agent in AGENTS {
        let rig = guarded();
        begin(&rig, agent, "go");
        rig.write("src/a", "bad line\n");
        assert_says(&stop(&rig, agent, false), "reason", &["failed   test", "looking\nbad line"]);
        rig.write("src/a", "better\n");
        assert_eq!(
            stop(&rig, agent, true),
            Ran { status: 0, stdout: "".into(), stderr: "".into() }
        );
        rig.expect(0, &["status"]);
    }
}

#[test]
fn only_an_agent_that_changed_an_input_is_held() {
    let rig = guarded();
    rig.write("src/a", "bad\n");
    assert_eq!(heard(&stop(&rig, "claude", false)), "block", "no turn was seen to begin");
    begin(&rig, "claude", "a question");
    rig.write("out/note", "ignored").write("src/a", "bad\n").commit();
    assert_eq!(stop(&rig, "claude", false).stdout, "");
    assert_eq!(heard(&stop(&rig, "codex", false)), "block", "another agent's turn does not count");
    rig.write("src/b", "new");
    assert_eq!(heard(&stop(&rig, "claude", false)), "block");
}

#[test]
fn three_blocks_are_the_most_in_a_turn_and_feedback_begins_none() {
    for agent in AGENTS {
        let rig = guarded();
        for turn in 0..2 {
            begin(&rig, agent, "go");
            for count in 0..3 {
                rig.write("src/a", format!("bad {turn} {count}\n"));
                let ran = stop(&rig, agent, count > 0);
                assert_eq!(heard(&ran), "block");
                begin(
                    &rig,
                    agent,
                    &format!("<hook_prompt>{}", ran.json()["reason"].as_str().unwrap()),
                );
            }
            for _ in 0..2 {
                assert_says(&stop(&rig, agent, true), "systemMessage", &["do not pass", "test"]);
            }
            rig.write("src/a", "good\n");
        }
        rig.write("src/a", "bad again\n");
        assert_eq!(heard(&stop(&rig, agent, false)), "block", "a turn whose start was not seen");
    }
}

#[test]
fn the_trusted_policy_counts_whatever_became_of_the_file() {
    let lax = policy(&[check("test", "touch out/lax")]).to_string();
    for script in
        [format!("echo '{lax}' > {POLICY}"), format!(": > {POLICY}"), "rm -r .agentic".into()]
    {
        let rig = guarded();
        begin(&rig, "claude", "go");
        rig.write("src/a", "bad\n").sh(&script);
        assert_says(&stop(&rig, "claude", false), "reason", &["looking"]);
        assert!(!rig.path("out/lax").exists());
    }
}

#[test]
fn only_what_the_agent_can_fix_blocks() {
    let rig = Rig::bare();
    assert_eq!(stop(&rig, "claude", false).stdout, "");
    rig.write(POLICY, policy(&[check("test", "touch out/ran")]).to_string());
    assert_says(&stop(&rig, "claude", false), "systemMessage", &["holdshort trust"]);
    assert!(!rig.path("out/ran").exists());
    rig.trust(&policy(&[json!({"id": "test", "argv": ["no-such-tool"]})]));
    assert_says(&stop(&rig, "claude", false), "systemMessage", &["no-such-tool", "not found"]);
    rig.script("deleted.sh", "#!/bin/sh\n");
    rig.trust(&policy(&[json!({"id": "test", "argv": ["./deleted.sh"]})]));
    begin(&rig, "claude", "go");
    rig.sh("rm deleted.sh");
    assert_says(&stop(&rig, "claude", false), "reason", &["deleted.sh"]);

    let rig = guarded();
    begin(&rig, "claude", "go");
    rig.sh("rm src/a && mkfifo src/a");
    assert_says(&stop(&rig, "claude", false), "reason", &["src/a"]);
}

#[test]
fn a_failing_check_blocks_though_another_cannot_run() {
    for required in [false, true] {
        let spell = json!({"id": "spell", "argv": ["no-such-tool"], "required": required});
        let rig = Rig::with(&policy(&[spell, check("test", TEST)]));
        rig.write("src/a", "bad line\n");
        let ran = stop(&rig, "claude", false);
        assert_says(&ran, "reason", &["bad line"]);
        assert_eq!(ran.stdout.contains("no-such-tool"), required);
        rig.write("src/a", "better\n");
        let ran = stop(&rig, "claude", true);
        match required {
            true => assert_says(&ran, "systemMessage", &["no-such-tool"]),
            false => assert_eq!(ran.stdout, ""),
        }
    }
}

#[test]
fn breaking_the_project_does_not_get_round_the_gate() {
    for (script, words) in [
        ("rm -r node_modules", "lint: not found"),
        ("chmod -x node_modules/.bin/lint", "lint: not found"),
        ("rm -r web", "cwd"),
        ("echo '[[' >> .git/config", "git"),
        ("rm -rf .git/objects", "git"),
    ] {
        let rig = Rig::bare();
        rig.script("node_modules/.bin/lint", "#!/bin/sh\n").write("web/file", "");
        rig.trust(&policy(&[json!({"id": "test", "argv": ["lint"], "cwd": "web"})]));
        rig.commit().expect(0, &["verify"]);
        begin(&rig, "claude", "go");
        rig.write("src/a", "bad\n").sh(script);
        assert_says(&stop(&rig, "claude", false), "reason", &[words]);
    }
}

#[test]
fn a_fault_of_the_machine_goes_to_the_user() {
    let mut rig = Rig::new();
    rig.sh("mkdir ../bin && ln -s /bin/sh ../bin/sh");
    rig.set("PATH", &rig.scratch.path("bin").display().to_string());
    assert_says(&stop(&rig, "claude", false), "systemMessage", &["git"]);
    rig.script("../bin/git", "#!/bin/sh\nexit 1\n");
    assert_says(&stop(&rig, "claude", false), "systemMessage", &["git"]);

    let rig = Rig::with(&policy(&[json!({"id": "test", "argv": ["/no/such/tool"]})]));
    assert_says(&stop(&rig, "claude", false), "systemMessage", &["/no/such/tool"]);
}

#[test]
fn a_count_that_cannot_be_saved_blocks_once() {
    let rig = guarded();
    rig.write("src/a", "bad\n").sh(&format!("touch {:?}", rig.state("v1/turns")));
    begin(&rig, "codex", "go");
    assert_eq!(heard(&stop(&rig, "codex", false)), "block");
    assert_says(&stop(&rig, "codex", true), "systemMessage", &["do not pass"]);
    assert_says(&stop(&rig, "gemini", false), "systemMessage", &["do not pass"]);
}

#[test]
fn a_run_that_is_cut_short_blocks_once() {
    use rustix::process::{Pid, Signal, kill_process};
    let rig = Rig::with(&policy(&[check("test", crate::verify::rig::PAUSE)]));
    for (name, expected) in [("codex-stop", "block"), ("codex-stop-again", "")] {
        rig.sh("rm -f out/started");
        let child =
            super::start(super::hook(&rig, "codex"), recorded(&rig, name).to_string().as_bytes());
        rig.wait_for("out/started");
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_eq!(heard(&ran), expected);
        assert!(ran.stderr.contains("cancelled"), "{ran:?}");
        // Sent back as a prompt, it must not make the broken tree the turn's start.
        assert!(expected.is_empty() || ran.stderr.starts_with("Holdshort: the work is not done"));
    }
}

#[test]
fn half_a_character_in_the_last_message_changes_nothing() {
    let rig = guarded();
    let event = recorded(&rig, "claude-stop")
        .to_string()
        .replace("All done.", r"\ud83d\ude00 \\ud83d \ud83d");
    assert_eq!(heard(&super::feed(super::hook(&rig, "claude"), event)), "");
    rig.expect(0, &["status"]);
}
