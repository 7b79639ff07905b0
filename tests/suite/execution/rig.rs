//! Actions on disk, and watching the processes that they start.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::{Value, json};

use super::pty::PATIENCE;
use crate::support::{self, BINARY, Ran, Scratch};

/// Leaves a line in `ran`.
pub const MARK: &str = "echo >> ran";
/// Starts a grandchild, leaves both ids in `pids`, and waits far longer than any test.
pub const FAMILY: &str = "sleep 600 & echo $$ $! > draft; mv draft pids; wait";
/// `p.json` and `r.json`, with a timeout that a loaded machine does not reach.
pub const FILES: [&str; 4] = ["p.json", "r.json", "--timeout", "10m"];

pub fn shell(scratch: &Scratch, script: &str) -> Value {
    let mut action = support::action("/bin/sh", scratch.root(), &["-c", script]);
    action["env"] = json!({"PATH": "/usr/bin:/bin"});
    action
}

pub fn select(scratch: &Scratch, action: &Value, decision: &str) {
    scratch.write_json("p.json", &support::policy(action, decision));
    scratch.write_json("r.json", &support::request(action));
}

/// A folder whose `p.json` gives `decision` on the script in its `r.json`.
pub fn scripted(script: &str, decision: &str) -> Scratch {
    let scratch = Scratch::new();
    select(&scratch, &shell(&scratch, script), decision);
    scratch
}

/// A folder with `c.json`, from each entry's id, script and decision.
pub fn cataloged(entries: &[(&str, &str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    let entry = |(id, script, decision): &(&str, &str, &str)| {
        let action = shell(&scratch, script);
        let (policy, request) = (format!("{id}.p.json"), format!("{id}.r.json"));
        scratch.write_json(&policy, &support::policy(&action, decision));
        scratch.write_json(&request, &support::request(&action));
        json!({"id": id, "policyPath": scratch.path(&policy), "requestPath": scratch.path(&request)})
    };
    let actions: Vec<_> = entries.iter().map(entry).collect();
    scratch.write_json("c.json", &json!({"schemaVersion": 1, "actions": actions}));
    scratch
}

/// `holdshort NAME` on [`FILES`].
pub fn route(scratch: &Scratch, name: &str, more: &[&str]) -> Command {
    scratch.command(&[&[name], &FILES[..], more].concat())
}

pub fn exec(scratch: &Scratch, more: &[&str]) -> Ran {
    route(scratch, "exec", more).output().unwrap().into()
}

/// `holdshort exec`, from a shell that has run `before`.
pub fn exec_after(scratch: &Scratch, before: &str) -> Ran {
    let script = format!("{before}; exec \"$0\" exec --show-output \"$@\"");
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &script, BINARY]).args(FILES).current_dir(scratch.root());
    command.output().unwrap().into()
}

pub fn start(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Waits for the exit before reading anything.
pub fn finish(mut child: Child) -> Ran {
    until("the exit", || child.try_wait().unwrap().is_some());
    child.wait_with_output().unwrap().into()
}

pub fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// How often [`MARK`] ran.
pub fn runs(scratch: &Scratch) -> usize {
    fs::read(scratch.path("ran")).unwrap_or_default().len()
}

#[track_caller]
pub fn until(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
        sleep(Duration::from_millis(5));
    }
}

/// The ids in `pids`, once a script has left them there.
pub fn family(scratch: &Scratch) -> Vec<Pid> {
    until("the child's start", || scratch.path("pids").exists());
    let ids = fs::read_to_string(scratch.path("pids")).unwrap();
    ids.split_whitespace().map(|id| Pid::from_raw(id.parse().unwrap()).unwrap()).collect()
}

/// An orphan stays a zombie where nothing reaps it, as in many containers.
pub fn is_running(pid: Pid) -> bool {
    let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_nonzero()));
    test_kill_process(pid).is_ok() && !stat.is_ok_and(|stat| stat.contains(") Z "))
}

#[track_caller]
pub fn assert_gone(pids: &[Pid]) {
    assert!(!pids.is_empty());
    until("the processes' end", || !pids.iter().copied().any(is_running));
}

#[track_caller]
pub fn assert_not_started(report: &Value, reason: &str) {
    let expected = json!({
        "schemaVersion": 1, "mode": "action-exec",
        "decision": if reason == "policy-ask" { "ask" } else { "deny" }, "reason": reason,
        "execution": {"state": "not-started", "exitCode": null, "termination": "not-requested",
            "stdoutBytes": 0, "stderrBytes": 0, "outputComplete": true},
        "control": "direct-child-only", "descendantControl": "unsupported"
    });
    assert_eq!(report, &expected);
}

#[track_caller]
pub fn assert_interrupted(report: &Value, reason: &str) {
    let execution = &report["execution"];
    assert_eq!(
        json!([report["decision"], report["reason"], execution["state"], execution["termination"]]),
        json!(["allow", reason, "interrupted", "confirmed"])
    );
    assert_eq!(execution["exitCode"], Value::Null);
}
