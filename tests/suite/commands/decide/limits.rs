//! At each limit and one step past it, with 1 GiB of address space.

use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use super::Machine;
use crate::support::{BINARY, Ran};

fn decide(machine: &Machine, rules: &str, string: &str) -> Ran {
    machine.0.write("lines", json!({"command": string}).to_string());
    let mut command = Command::new("/bin/sh");
    let script =
        if cfg!(target_os = "linux") { "ulimit -v 1048576 && exec \"$@\"" } else { "exec \"$@\"" };
    command.args(["-c", script, "sh", BINARY, "decide", "--batch", "--rules", rules]);
    command.current_dir(machine.0.path("me/app")).env_clear().env("HOME", machine.0.path("me"));
    command.stdin(File::open(machine.0.path("lines")).unwrap()).output().unwrap().into()
}

#[test]
fn a_string_past_a_limit_is_opaque() {
    let machine = Machine::new();
    let rules = machine.save("rules.json", &json!({"presets": ["read"]}));
    let long = |bytes: usize| format!("echo {}", "a".repeat(bytes - 5));
    let wrapped = |levels: usize| "nice ".repeat(levels) + "true";
    for (string, expected) in [
        (long(256 << 10), "allow"),
        (long((256 << 10) + 1), "ask"),
        (wrapped(32), "allow"),
        (wrapped(33), "ask"),
    ] {
        assert_eq!(
            decide(&machine, &rules, &string).json()["decision"],
            expected,
            "{}",
            string.len()
        );
    }
}

#[test]
fn rules_past_a_limit_are_refused() {
    let machine = Machine::new();
    let patterns = |count: usize| json!({"allow": ["ls"], "deny": vec!["a"; count - 1]});
    let sized = |bytes: usize| {
        let empty = json!({"format_version": 1, "kind": "command-rules", "allow": ["ls"], "description": ""});
        json!({"allow": ["ls"], "description": " ".repeat(bytes - empty.to_string().len())})
    };
    let paths = |count: usize| json!({"allow": ["ls"], "paths": {"read": vec!["a"; count]}});
    let reason = |bytes: usize| json!({"allow": [{"pattern": "ls", "reason": "a".repeat(bytes)}]});
    let shown = |bytes: usize| json!({"allow": ["ls"], "sandbox": {"show": ["a".repeat(bytes)]}});
    let cases: [(&dyn Fn(usize) -> Value, usize); 5] = [
        (&patterns, 10_000),
        (&sized, 1 << 20),
        (&paths, 1_000),
        (&reason, 1_024),
        (&shown, 4_096),
    ];
    for (rules, limit) in cases {
        let at = decide(&machine, &machine.save("rules.json", &rules(limit)), "ls");
        assert_eq!(at.json()["decision"], "allow");
        let past = decide(&machine, &machine.save("rules.json", &rules(limit + 1)), "ls");
        past.assert_refused(&limit.to_string());
    }
}

#[test]
fn too_much_work_never_allows() {
    let machine = Machine::new();
    let mut deny = vec!["true * x*a*a*a*b"; 9_999];
    deny.push("true * last");
    let rules = machine.save("rules.json", &json!({"presets": ["read"], "deny": deny}));
    let report = decide(&machine, &rules, &format!("true {}last", "a ".repeat(20_000))).json();
    assert_ne!(report["decision"], "allow", "{}", report["reason"]);
}

#[test]
fn too_much_work_keeps_only_what_a_rule_denied() {
    let costly = "{a,b}".repeat(10) + &"x".repeat(3_000);
    let rules = json!({"presets": ["read"], "deny": ["wipe"], "paths": {"secret": [costly]}});
    let read = format!("cat {}", "n".repeat(200));
    let table = format!("ask {read}\n deny wipe; {read}\n ask holdshort trust; {read}");
    Machine::new().expect(&rules, &table);
}
