//! A folder in which all three commands succeed, and ways to vary it.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Ran, Scratch, action, check_policy, policy, request};

pub const ROUTE: &[&str] = &["route-check", "direct", "policy.json", "request.json"];
pub const CATALOG: &[&str] = &["catalog-check", "mcp-stdio", "catalog.json"];
pub const PLAN: &[&str] = &["checks", "plan"];
pub const CHECKS: &str = ".agentic/checks.json";
/// Stands in the action, and in no report.
pub const SECRET: &str = "s3cret";

pub fn sample() -> Scratch {
    project(1)
}

pub fn project(format: u8) -> Scratch {
    let scratch = Scratch::new();
    let mut action = action(scratch.path(SECRET), scratch.root(), &["push", SECRET]);
    action["env"] = json!({"TOKEN": SECRET});
    scratch
        .write_json("policy.json", &policy(&action, "allow"))
        .write_json("request.json", &request(&action))
        .write_json("catalog.json", &json!({"schemaVersion": 1, "actions": [entry(&scratch, "a")]}))
        .write_json(CHECKS, &check_policy(format, &["src"]))
        .write("src/a.txt", "one")
        .write("src/sub/b.txt", "two");
    scratch
}

pub fn entry(scratch: &Scratch, id: &str) -> Value {
    let [policy, request] = ["policy.json", "request.json"].map(|name| scratch.path(name));
    json!({"id": id, "policyPath": policy, "requestPath": request})
}

pub fn read_json(scratch: &Scratch, name: &str) -> Value {
    serde_json::from_slice(&fs::read(scratch.path(name)).unwrap()).unwrap()
}

/// Sets, or adds, one member of a saved document.
pub fn set(scratch: &Scratch, name: &str, pointer: &str, value: Value) {
    let mut document = read_json(scratch, name);
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    document.pointer_mut(parent).unwrap()[key] = value;
    scratch.write(name, document.to_string());
}

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    let hex: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{hex}")
}

/// Asserts an action check's reason and exit status, and that it shows no input.
#[track_caller]
pub fn assert_reason(ran: &Ran, reason: &str, status: i32) {
    assert_eq!((ran.json()["reason"].as_str(), ran.status), (Some(reason), status), "{ran:?}");
    let shown = format!("{ran:?}");
    assert!([SECRET, "TOKEN", ".json"].iter().all(|input| !shown.contains(input)), "{shown}");
}

#[track_caller]
pub fn planned(scratch: &Scratch) -> Value {
    let ran = scratch.run(PLAN);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    ran.json()
}

#[cfg(target_os = "linux")]
pub fn add_settings(scratch: &Scratch, format: u8) {
    let settings = json!({
        "format_version": format, "kind": "check-execution-settings",
        "tools": {"sh": "/bin/sh"}, "environment": {"PATH": ""}, "max_total_ms": 900_000
    });
    scratch.write_json(".agentic/check-execution.json", &settings);
}

/// Saves the manifest of `run.json` as `evidence.json`, and returns its digest.
#[cfg(target_os = "linux")]
pub fn bind_run(scratch: &Scratch) -> String {
    let manifest = scratch.run(&["checks", "evidence", "--run", "run.json"]).stdout;
    scratch.write("evidence.json", &manifest);
    digest(manifest)
}

/// Runs the binary under a `ulimit`, such as `-n 8`.
#[cfg(target_os = "linux")]
pub fn limited(scratch: &Scratch, limit: &str, arguments: &[&str]) -> Ran {
    let script = format!("ulimit {limit} && exec \"$@\"");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, "sh", crate::support::BINARY]).args(arguments);
    shell.current_dir(scratch.root()).output().unwrap().into()
}

/// A copy of the binary that anyone can reach. `cp` makes it, since a descriptor that this
/// process held for writing could leak into another test's fork and keep the copy from running.
#[cfg(target_os = "linux")]
pub fn own_binary(scratch: &Scratch) -> std::path::PathBuf {
    use std::process::Command;
    let copy = scratch.path("holdshort");
    assert!(Command::new("cp").arg(crate::support::BINARY).arg(&copy).status().unwrap().success());
    let opened = Command::new("chmod").args(["-R", "a+rX"]).arg(scratch.root()).status();
    assert!(opened.unwrap().success());
    copy
}
