//! `holdshort exec`: its reports, and what the child is given.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::rig::*;
use crate::support::{Ran, Scratch, action, policy};

#[test]
fn an_allowed_action_runs_once_and_its_output_is_only_counted() {
    let scratch = scripted("echo >> ran; echo secret; echo oh >&2", "allow");
    let stdout = "{\"schemaVersion\":1,\"mode\":\"action-exec\",\"decision\":\"allow\",\
        \"reason\":\"child-exited\",\"execution\":{\"state\":\"exited\",\"exitCode\":0,\
        \"termination\":\"not-requested\",\"stdoutBytes\":7,\"stderrBytes\":3,\"outputComplete\":true},\
        \"control\":\"direct-child-only\",\"descendantControl\":\"unsupported\"}\n";
    assert_eq!(
        exec(&scratch, &[]),
        Ran { status: 0, stdout: stdout.into(), stderr: String::new() }
    );
    assert_eq!(runs(&scratch), 1);
}

#[test]
fn ask_and_deny_launch_nothing_and_say_what_to_do() {
    for (decision, advice) in [("ask", "`holdshort confirm`"), ("deny", "`holdshort explain ")] {
        let scratch = scripted(MARK, decision);
        let ran = exec(&scratch, &[]);
        assert_not_started(&ran.json(), &format!("policy-{decision}"));
        assert!(ran.stderr.contains(advice), "{ran:?}");
        assert_eq!((ran.status, runs(&scratch)), (2, 0));
    }
}

#[test]
fn a_file_fault_is_a_deny_with_the_route_checks_line() {
    for (file, content) in [("p.json", "{\"a\": 1,}"), ("p.json", "{}"), ("r.json", "")] {
        let scratch = scripted(MARK, "allow");
        scratch.write(file, content);
        let (ran, check) =
            (exec(&scratch, &[]), scratch.run(&["route-check", "direct", "p.json", "r.json"]));
        assert_not_started(&ran.json(), "policy-deny");
        assert_eq!((ran.stderr.lines().count(), &ran.stderr), (1, &check.stderr));
        assert_eq!((ran.status, runs(&scratch)), (2, 0));
    }
}

#[test]
fn a_passed_route_check_grants_nothing() {
    let scratch = scripted(MARK, "allow");
    let check = scratch.run(&["route-check", "direct", "p.json", "r.json"]);
    assert_eq!((check.status, &check.json()["policyDecision"]), (0, &json!("allow")));
    scratch.write_json("p.json", &policy(&shell(&scratch, MARK), "deny"));
    assert_not_started(&exec(&scratch, &[]).json(), "policy-deny");
    assert_eq!(runs(&scratch), 0);
}

#[test]
fn a_failure_and_a_death_by_signal_exit_2() {
    for (script, code) in [("exit 7", json!(7)), ("kill -TERM $$", json!(null))] {
        let ran = exec(&scripted(script, "allow"), &[]);
        let execution = &ran.json()["execution"];
        assert_eq!((ran.status, &execution["state"]), (2, &json!("exited")));
        assert_eq!(execution["exitCode"], code);
    }
}

#[test]
fn what_cannot_start_is_spawn_failed_and_never_goes_to_a_shell() {
    let scratch = Scratch::new();
    scratch.write("no-interpreter", MARK).write("not-executable", "#!/bin/sh\necho >> ran");
    fs::set_permissions(scratch.path("no-interpreter"), PermissionsExt::from_mode(0o755)).unwrap();
    let program = |name| action(scratch.path(name), scratch.root(), &[]);
    for (action, cause) in [
        (
            action("/bin/sh", &scratch.path("gone"), &["-c", "true"]),
            "the working directory could not be entered: No such file or directory (os error 2); \
             it must be a directory that you may enter\n",
        ),
        (
            program("gone"),
            "the executable could not be started: No such file or directory (os error 2); \
             check that it exists, and the interpreter on its #! line if it has one\n",
        ),
        (
            program("no-interpreter"),
            "the executable could not be started: Exec format error (os error 8); \
             a script needs a #! line, and a program must be built for this machine\n",
        ),
        (
            program("not-executable"),
            "the executable could not be started: Permission denied (os error 13); \
             it must be a file that you may execute, on a file system that allows it\n",
        ),
    ] {
        select(&scratch, &action, "allow");
        let ran = exec(&scratch, &[]);
        assert_eq!((ran.status, ran.stderr.as_str(), runs(&scratch)), (2, cause, 0));
        assert_eq!(ran.json()["reason"], "spawn-failed", "{action}");
        assert_eq!(ran.json()["execution"]["outputComplete"], false);
    }
}

#[test]
fn the_environment_is_the_actions_alone() {
    let scratch = Scratch::new();
    let mut action = action("/usr/bin/env", scratch.root(), &[]);
    action["env"] = json!({"Z": "a=b c", "A": ""});
    select(&scratch, &action, "allow");
    assert_eq!(exec(&scratch, &["--show-output"]).stderr, "A=\nNODE_V8_COVERAGE=\nZ=a=b c\n");
}

#[test]
fn arguments_arrive_unchanged() {
    let scratch = Scratch::new();
    let args = ["[%s]", "", "a b", "$(x); *", "\u{202e}\n"];
    select(&scratch, &action("/usr/bin/printf", scratch.root(), &args), "allow");
    assert_eq!(exec(&scratch, &["--show-output"]).stderr, "[][a b][$(x); *][\u{202e}\n]");
}

#[test]
fn the_child_gets_neither_our_input_nor_our_descriptors() {
    let scratch = scripted("cat; if (: >&7) 2>/dev/null; then echo inherited; fi", "allow");
    let ran = exec_after(&scratch, "exec 7>held <p.json");
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
}

#[test]
fn signals_that_we_ignore_are_not_ignored_in_the_child() {
    for name in ["USR1", "PIPE"] {
        let scratch = scripted(&format!("kill -{name} $$; echo survived"), "allow");
        let ran = exec_after(&scratch, "trap '' USR1");
        assert_eq!((&ran.json()["execution"]["exitCode"], &*ran.stderr), (&json!(null), ""));
    }
}

#[test]
#[expect(unsafe_code, reason = "a shell does not pass this disposition on")]
fn the_exit_is_seen_although_our_parent_ignored_sigchld() {
    use std::os::unix::process::CommandExt;
    let scratch = scripted("exit 7", "allow");
    let mut command = route(&scratch, "exec", &[]);
    // SAFETY: the closure makes one system call.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            Ok(())
        })
    };
    assert_eq!(finish(start(command)).json()["execution"]["exitCode"], 7);
}

#[test]
fn the_output_bound_is_inclusive_and_covers_both_streams() {
    let scratch = scripted("printf 12345; sleep 0.2; printf 678 >&2", "allow");
    assert_eq!(exec(&scratch, &["--max-output", "8"]).status, 0);
    let ran = exec(&scratch, &["--max-output", "7", "--show-output"]);
    assert_interrupted(&ran.json(), "output-limit");
    let execution = &ran.json()["execution"];
    assert_eq!(json!([execution["stdoutBytes"], execution["stderrBytes"]]), json!([5, 2]));
    assert_eq!((&execution["outputComplete"], &*ran.stderr), (&json!(false), "1234567"));
}

#[test]
fn large_output_is_streamed_and_counted() {
    let scratch = scripted("head -c 100000000 /dev/zero", "allow");
    let ran = exec(&scratch, &["--max-output", "100000000"]);
    assert_eq!((ran.status, &ran.json()["execution"]["stdoutBytes"]), (0, &json!(100_000_000)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_that_cannot_start_a_thread_launches_nothing_and_says_so() {
    let scratch = scripted(MARK, "allow");
    let starved = |name| {
        let mut command = route(&scratch, name, &[]);
        Ran::from(command.env("RUST_MIN_STACK", (1u64 << 60).to_string()).output().unwrap())
    };
    assert_not_started(&starved("exec").json(), "preparation-unavailable");
    starved("mcp-stdio").assert_refused("no answer");
    assert_eq!(runs(&scratch), 0);
}
