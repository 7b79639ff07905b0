//! `holdshort confirm`, on a real pseudo-terminal.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::pty::Pty;
use super::rig::*;
use crate::support::{Ran, Scratch, action, policy};

/// Waits for the next prompt, and returns the line that confirms it.
pub fn yes(pty: &mut Pty) -> String {
    pty.expect("\nTo run it once, type ");
    let answer = pty.expect(" within 60 s: ");
    let challenge = answer.strip_prefix("RUN ").unwrap();
    assert!(challenge.len() == 8 && u32::from_str_radix(challenge, 16).is_ok());
    answer + "\n"
}

fn confirm(scratch: &Scratch) -> (Pty, Child) {
    let pty = Pty::new();
    let child = pty.spawn(route(scratch, "confirm", &[]));
    (pty, child)
}

/// Types what `keys` makes of the right answer.
fn answered(scratch: &Scratch, keys: impl FnOnce(String) -> String) -> Ran {
    let (mut pty, child) = confirm(scratch);
    let keys = keys(yes(&mut pty));
    pty.press(&keys);
    pty.finish(child)
}

#[test]
fn a_yes_runs_an_ask_or_an_allow_once() {
    for decision in ["ask", "allow"] {
        let scratch = scripted(MARK, decision);
        let ran = answered(&scratch, |yes| yes.repeat(2));
        let report = ran.json();
        assert_eq!(
            json!([report["decision"], report["authorization"], report["policyDecision"]]),
            json!(["allow", "operator-confirmed", decision])
        );
        assert_eq!((ran.status, runs(&scratch)), (0, 1));
    }
}

#[test]
fn any_other_answer_refuses() {
    let answers: [fn(String) -> String; 9] = [
        |_| "no\n".into(),
        |_| "y\n".into(),
        |yes| format!("\n{yes}"),
        |yes| format!("RUN {:08x}\n", u32::from_str_radix(&yes[4..12], 16).unwrap() ^ 1),
        |yes| yes.to_lowercase(),
        |yes| yes.replace('\n', " \n"),
        |yes| format!("{}{yes}", "x".repeat(256)),
        |_| "\x04".into(),
        |yes| yes.replace('\n', "\x04\x04"),
    ];
    let scratch = scripted(MARK, "allow");
    for keys in answers {
        let ran = answered(&scratch, keys);
        assert_not_started(&ran.json(), "confirmation-denied");
        assert_eq!((ran.status, runs(&scratch)), (2, 0));
    }
}

#[test]
fn an_earlier_prompts_answer_is_worthless() {
    let scratch = scripted(MARK, "ask");
    let mut earlier = String::new();
    answered(&scratch, |yes| {
        earlier.clone_from(&yes);
        yes
    });
    assert_not_started(&answered(&scratch, |_| earlier).json(), "confirmation-denied");
    assert_eq!(runs(&scratch), 1);
}

#[test]
fn input_from_before_the_prompt_does_not_count() {
    let scratch = scripted(MARK, "ask");
    let mut pty = Pty::new();
    pty.press("no\nhalf a li");
    pty.expect("half a li");
    let child = pty.spawn(route(&scratch, "confirm", &[]));
    let yes = yes(&mut pty);
    pty.press(&yes);
    assert_eq!((pty.finish(child).status, runs(&scratch)), (0, 1));
}

#[test]
fn a_deny_shows_no_action_and_no_prompt() {
    let scratch = scripted(MARK, "deny");
    let (mut pty, child) = confirm(&scratch);
    let ran = pty.finish(child);
    assert_not_started(&ran.json(), "policy-deny");
    let advice = "the policy denies this; `holdshort explain POLICY REQUEST` says why\n";
    assert_eq!((ran.stderr.as_str(), runs(&scratch)), (advice, 0));
}

#[test]
fn ctrl_c_before_the_launch_refuses() {
    let scratch = scripted(MARK, "ask");
    let ran = answered(&scratch, |_| "\x03".into());
    assert_not_started(&ran.json(), "action-cancelled");
    assert_eq!((ran.status, runs(&scratch)), (2, 0));
}

#[test]
fn ctrl_c_or_closing_the_terminal_after_the_launch_ends_the_group() {
    for closes in [false, true] {
        let scratch = scripted(FAMILY, "ask");
        let (mut pty, child) = confirm(&scratch);
        let yes = yes(&mut pty);
        pty.press(&yes);
        let pids = family(&scratch);
        let ran = if closes {
            drop(pty);
            finish(child)
        } else {
            pty.press("\x03");
            pty.finish(child)
        };
        assert_interrupted(&ran.json(), "action-cancelled");
        assert_eq!(ran.json()["authorization"], "operator-confirmed");
        assert_gone(&pids);
    }
}

#[test]
fn a_change_during_the_prompt_voids_the_yes() {
    let changes: [(fn(&Scratch), _); 3] = [
        (
            |it| _ = it.write_json("p.json", &policy(&shell(it, MARK), "allow")),
            "configuration-changed",
        ),
        (|it| select(it, &shell(it, "echo >> ran; true"), "ask"), "configuration-changed"),
        (|it| fs::remove_file(it.path("p.json")).unwrap(), "configuration-unavailable"),
    ];
    for (change, reason) in changes {
        let scratch = scripted(MARK, "ask");
        let ran = answered(&scratch, |yes| {
            change(&scratch);
            yes
        });
        assert_not_started(&ran.json(), reason);
        assert!(ran.stderr.ends_with("a file changed after the action was shown\n"));
        assert_eq!(runs(&scratch), 0);
    }
}

#[test]
fn an_oversized_preview_is_refused_and_not_shortened() {
    let scratch = Scratch::new();
    // Each is two bytes in the file and six in the preview.
    select(&scratch, &shell(&scratch, &format!("{MARK} # {}", "é".repeat(3000))), "allow");
    let (mut pty, child) = confirm(&scratch);
    let ran = pty.finish(child);
    assert_not_started(&ran.json(), "confirmation-unavailable");
    assert_eq!(ran.stderr, "request: its preview is more than 16384 bytes, too long to review\n");
    assert_eq!(runs(&scratch), 0);
}

#[test]
fn every_field_is_shown_escaped_and_in_full() {
    let nasty = "\r\n\x1b[2K\x08\x7f\u{9b}\u{202e}\u{200b}\u{2028}\u{430}\u{1f600}\"end";
    let scratch = Scratch::new();
    let long = format!("{}{nasty}", "x".repeat(12_000));
    let mut action = action(format!("/bin/{nasty}"), &scratch.path(nasty), &[nasty, &long]);
    action["env"] = json!({"A": nasty});
    select(&scratch, &action, "ask");
    let screen = answered(&scratch, |_| "no\n".into()).stderr;
    assert!(screen.bytes().all(|byte| matches!(byte, b'\n' | b' '..=b'~')), "{screen:?}");
    let preview = &screen[screen.find('{').unwrap()..=screen.rfind('}').unwrap()];
    action["env"]["NODE_V8_COVERAGE"] = json!("");
    assert_eq!(serde_json::from_str::<Value>(preview).unwrap(), action);
}

#[test]
fn both_streams_must_be_terminals() {
    let scratch = scripted(MARK, "allow");
    let pty = Pty::new();
    let (piped, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"y\n").unwrap();
    for (stdin, stderr) in [
        (piped.into(), pty.stream()),
        (File::open("/dev/null").unwrap().into(), pty.stream()),
        (pty.stream(), Stdio::null()),
    ] {
        let mut command = route(&scratch, "confirm", &[]);
        let ran =
            finish(command.stdin(stdin).stderr(stderr).stdout(Stdio::piped()).spawn().unwrap());
        assert_not_started(&ran.json(), "terminal-required");
        assert_eq!((ran.status, runs(&scratch)), (2, 0));
    }
}

#[test]
fn the_child_cannot_open_the_operators_terminal() {
    let script = "(echo forged > /dev/tty) 2>/dev/null || exit 9";
    let mut pty = Pty::new();
    let mut unsupervised = Command::new("/bin/sh");
    unsupervised.args(["-c", script]);
    let child = pty.spawn(unsupervised);
    assert_eq!(pty.finish(child).status, 0);

    let ran = answered(&scripted(script, "ask"), |yes| yes);
    assert_eq!(ran.json()["execution"]["exitCode"], 9);
    assert!(!ran.stderr.contains("forged\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_yes_is_void_once_a_path_leads_to_something_else() {
    for (change, void) in [
        ("cp one new; mv new one", Some("executable")),
        ("sed s/ran/RAN/ two > new; cat new > one", Some("executable")),
        ("ln -sfn two tool", Some("executable")),
        ("rm tool", Some("executable")),
        ("ln -sfn b folder", Some("working directory")),
        ("touch a/unrelated two", None),
    ] {
        let scratch = Scratch::new();
        let sh = |script| {
            let status =
                Command::new("sh").args(["-ec", script]).current_dir(scratch.root()).status();
            assert!(status.unwrap().success());
        };
        sh("printf '#!/bin/sh\\necho >> ../ran\\n' > one; chmod +x one; cp one two; \
            mkdir a b; ln -s one tool; ln -s a folder");
        select(&scratch, &action(scratch.path("tool"), &scratch.path("folder"), &[]), "ask");
        let ran = answered(&scratch, |yes| {
            sh(change);
            yes
        });
        assert_eq!(runs(&scratch), usize::from(void.is_none()), "{change}");
        if let Some(what) = void {
            assert_not_started(&ran.json(), "approval-unavailable");
            assert!(ran.stderr.contains(&format!("the {what} changed")), "{ran:?}");
        }
    }
}
