//! No child, and no grandchild in its group, outlives its attempt.

use rustix::process::Signal;

use super::rig::*;

#[test]
fn a_timeout_ends_the_group_even_if_it_ignores_sigterm() {
    let scratch = scripted(&format!("trap '' TERM INT HUP; {FAMILY}"), "allow");
    let ran = scratch.run(&["exec", "p.json", "r.json"]);
    assert_interrupted(&ran.json(), "runtime-timeout");
    assert_gone(&family(&scratch));
}

#[test]
fn an_overflow_ends_the_group() {
    let scratch = scripted(&FAMILY.replace("wait", "yes"), "allow");
    let report = exec(&scratch, &[]).json();
    assert_interrupted(&report, "output-limit");
    assert_eq!(report["execution"]["stdoutBytes"], 65_536);
    assert_gone(&family(&scratch));
}

#[test]
fn each_ending_signal_ends_the_group() {
    for ending in [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT] {
        let scratch = scripted(FAMILY, "allow");
        let running = start(route(&scratch, "exec", &[]));
        let pids = family(&scratch);
        assert!(pids.len() == 2 && pids.iter().copied().all(is_running));
        signal(&running, ending);
        let ran = finish(running);
        assert_eq!(ran.status, 2);
        assert_interrupted(&ran.json(), "action-cancelled");
        assert_gone(&pids);
    }
}

#[test]
fn a_grandchild_that_holds_the_pipes_ends_with_the_child() {
    let scratch = scripted(&FAMILY.replace("wait", "exit 0"), "allow");
    assert_eq!(finish(start(route(&scratch, "exec", &[]))).status, 0);
    assert_gone(&family(&scratch));
}

#[test]
fn a_child_that_closes_its_pipes_is_still_waited_for() {
    let scratch = scripted("exec >&- 2>&-; sleep 0.3; exit 3", "allow");
    assert_eq!(exec(&scratch, &[]).json()["execution"]["exitCode"], 3);
}

#[test]
fn a_full_stderr_holds_up_neither_a_timeout_nor_a_cancellation() {
    for (timeout, reason) in [("3s", "runtime-timeout"), ("10m", "action-cancelled")] {
        let scratch = scripted(&FAMILY.replace("wait", "yes | head -c 1000000; wait"), "allow");
        let options = ["--timeout", timeout, "--max-output", "9999999999", "--show-output"];
        let running =
            start(scratch.command(&[&["exec", "p.json", "r.json"], &options[..]].concat()));
        let pids = family(&scratch);
        if reason == "action-cancelled" {
            let stderr = running.stderr.as_ref().unwrap();
            until("output", || rustix::io::ioctl_fionread(stderr).unwrap() > 0);
            std::thread::sleep(std::time::Duration::from_millis(300));
            signal(&running, Signal::TERM);
        }
        assert_gone(&pids);
        let stdout = running.stdout.as_ref().unwrap();
        until("the report", || rustix::io::ioctl_fionread(stdout).unwrap() > 0);
        if reason == "runtime-timeout" {
            signal(&running, Signal::TERM);
        }
        assert_interrupted(&finish(running).json(), reason);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_descendant_that_left_the_group_does_not_hold_up_the_report() {
    let script = "setsid sh -c 'echo $$ > draft; mv draft pids; exec sleep 600' & \
        until test -e pids; do sleep 0.05; done";
    let scratch = scripted(script, "allow");
    let ran = finish(start(route(&scratch, "exec", &[])));
    let escaped = family(&scratch)[0];
    assert!(is_running(escaped));
    rustix::process::kill_process(escaped, Signal::KILL).unwrap();
    let execution = &ran.json()["execution"];
    assert!(ran.status == 2 && execution["exitCode"] == 0 && execution["outputComplete"] == false);
}

#[test]
#[cfg(target_os = "linux")]
fn the_child_dies_when_we_are_killed() {
    let scratch = scripted("echo $$ > draft; mv draft pids; exec sleep 600", "allow");
    let running = start(route(&scratch, "exec", &[]));
    let pids = family(&scratch);
    signal(&running, Signal::KILL);
    assert_eq!(finish(running).status, -1);
    assert_gone(&pids);
}

#[test]
fn a_timeout_or_a_cancellation_lets_the_whole_group_clean_up() {
    // The child dies at once. The lock is its own child's, which holds neither pipe.
    let script =
        "sh -c 'trap \": > cleaned; exit\" TERM; sleep 600 & : > locked; wait' >&- 2>&- & wait";
    for (timeout, reason) in [("3s", "runtime-timeout"), ("10m", "action-cancelled")] {
        let scratch = scripted(script, "allow");
        let running = start(scratch.command(&["exec", "p.json", "r.json", "--timeout", timeout]));
        until("the lock", || scratch.path("locked").exists());
        if reason == "action-cancelled" {
            signal(&running, Signal::INT);
        }
        assert_interrupted(&finish(running).json(), reason);
        assert!(scratch.path("cleaned").exists());
    }
}

#[test]
fn a_child_that_exits_0_on_sigterm_has_still_timed_out() {
    let scratch = scripted("trap 'exit 0' TERM; sleep 600 & wait", "allow");
    let ran = scratch.run(&["exec", "p.json", "r.json", "--timeout", "1s"]);
    assert_interrupted(&ran.json(), "runtime-timeout");
    assert_eq!(ran.status, 2);
}

#[test]
fn a_hang_up_that_we_inherit_as_ignored_cancels_nothing() {
    let scratch = scripted("kill -HUP $PPID; sleep 0.5", "allow");
    assert_eq!(exec_after(&scratch, "trap '' HUP").status, 0);
}
