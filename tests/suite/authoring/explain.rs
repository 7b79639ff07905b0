//! What `explain` says.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{Ran, Scratch, request};

fn sample() -> Value {
    json!({"executable": "/bin/sh", "cwd": "/usr", "args": ["-c", "make test"], "env": {"TOKEN": "s3cret"}})
}

fn changed(part: &str, value: Value) -> Value {
    let mut action = sample();
    action[part] = value;
    action
}

fn scratch(action: &Value, decision: &str) -> Scratch {
    let other = changed("executable", json!("/usr/bin/make"));
    let rules =
        json!([{"action": other, "decision": "deny"}, {"action": sample(), "decision": decision}]);
    let scratch = Scratch::new();
    let policy = json!({"schemaVersion": 2, "defaultDecision": "deny", "rules": rules});
    scratch.write_json("policy.json", &policy).write_json("request.json", &request(action));
    scratch
}

#[track_caller]
fn explain(action: &Value, decision: &str, flags: &[&str]) -> String {
    let arguments = [&["explain", "policy.json", "request.json"], flags].concat();
    let Ran { status, stdout, stderr } = scratch(action, decision).run(&arguments);
    assert_eq!((status, stderr.as_str()), (0, ""));
    assert_eq!(stdout.contains("s3cret"), flags.contains(&"--show-env"));
    stdout
}

#[test]
fn a_rule_decides() {
    for decision in ["allow", "ask", "deny"] {
        assert_snapshot!(format!("rule_says_{decision}"), explain(&sample(), decision, &[]));
    }
}

#[test]
fn the_default_decides_and_paths_are_missing() {
    let mut action = changed("executable", json!("/no/such/sh"));
    action["cwd"] = json!("/no/such/folder");
    assert_snapshot!(explain(&action, "allow", &[]));
}

#[test]
fn differences_are_exact() {
    let nearest = |part: &str, value: Value, flags: &[&str]| {
        let text = explain(&changed(part, value), "allow", flags);
        text.split("\n\n").find(|it| it.starts_with("Nearest")).unwrap().to_owned()
    };
    let cases = [
        nearest("cwd", json!("/usr/"), &[]),
        nearest("cwd", json!("/USR"), &[]),
        nearest("args", json!(["-c", "make tests"]), &[]),
        nearest("args", json!(["-c", "make test "]), &[]),
        nearest("args", json!(["-c", "make\u{a0}test"]), &[]),
        nearest("args", json!(["-e", "-c", "-x", "make\u{200b} test"]), &[]),
        nearest("args", json!(["\u{2013}c", "make test"]), &[]),
        nearest("args", json!(["-c", "make", "test"]), &[]),
        nearest("args", json!(["make test", "-c"]), &[]),
        nearest("args", json!(["make test"]), &[]),
        nearest("env", json!({"CI": "s3cret"}), &[]),
        nearest("env", json!({"TOKEN": "s3cret\n"}), &[]),
        nearest("env", json!({"TOKEN": "s3crét"}), &[]),
        nearest("env", json!({"TOKEN": "other"}), &["--show-env"]),
    ];
    assert_snapshot!(cases.join("\n\n"));
}

#[test]
fn faulty_files_are_named_without_their_lines() {
    let scratch = scratch(&changed("env", json!({"token": "s3cret"})), "Allow");
    let refusal = |policy, request| {
        let ran = scratch.run(&["explain", policy, request]);
        assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
        ran.stderr
    };
    let cases = [
        refusal("request.json", "policy.json"),
        refusal("policy.json", "request.json"),
        refusal("request.json", "missing.json"),
    ];
    assert_snapshot!(cases.join("\n"));
}

#[test]
fn its_remedy_works() {
    let scratch = scratch(&changed("cwd", json!("/")), "allow");
    let explain = || scratch.run(&["explain", "policy.json", "request.json"]).stdout;
    let refusal = explain();
    let remedy: Vec<_> = refusal.lines().last().unwrap().split_whitespace().skip(1).collect();
    assert_eq!(scratch.run(&remedy).status, 0);
    assert!(explain().starts_with("allow: rule 3 "));
}
