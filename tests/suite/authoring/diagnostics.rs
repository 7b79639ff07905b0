//! What `validate` says of each ordinary mistake.

use std::os::unix::fs::symlink;

use insta::assert_snapshot;
use serde_json::json;

use crate::execution::pty::Pty;
use crate::support::{Scratch, check_policy};

const POLICY: &str = r#"{
  "schemaVersion": 2,
  "defaultDecision": "deny",
  "rules": [
    {
      "action": {"executable": "/usr/bin/git", "cwd": "/srv", "args": ["status"], "env": {}},
      "decision": "allow"
    }
  ]
}
"#;

/// Stdout, with the scratch folder as `/home`.
#[track_caller]
fn validate(scratch: &Scratch, arguments: &[&str], status: i32) -> String {
    let ran = scratch.run(&[&["validate"], arguments].concat());
    assert_eq!((ran.status, ran.stderr.as_str()), (status, ""), "{}", ran.stdout);
    ran.stdout.replace(scratch.root().to_str().unwrap(), "/home")
}

#[track_caller]
fn faults(content: impl AsRef<[u8]>) -> String {
    validate(Scratch::new().write("file.json", content), &["file.json"], 2)
}

#[test]
fn ordinary_mistakes_are_named() {
    for (name, right, wrong) in [
        ("comment", "  \"rules\"", "  // only git\n  \"rules\""),
        ("trailing_comma", "\"allow\"", "\"allow\","),
        ("curly_quotes", "\"deny\"", "“deny”"),
        ("windows_backslash", "/usr/bin/git", r"C:\Git\git.exe"),
        ("duplicate_key", "\"decision\"", "\"decision\": \"deny\",\n      \"decision\""),
        ("misspelt_key", "defaultDecision", "defaultDecison"),
        ("misspelt_telltale", "rules", "Rule"),
        ("capital_allow", "allow", "Allow"),
        ("tilde", "/usr/bin/git", "~/bin/git"),
        ("relative_executable", "/usr/bin/git", "git"),
        ("cut_short", "    }\n  ]\n}\n", ""),
    ] {
        assert_snapshot!(name, faults(POLICY.replace(right, wrong)));
    }
}

#[test]
fn paths_of_a_check_policy() {
    assert_snapshot!(faults(format!("{:#}", check_policy(1, &["./src", "src/", "café"]))));
}

#[test]
fn every_fault_is_reported() {
    let text = POLICY.replace('2', "\"2\"").replace("\"cwd\": \"/srv\", ", "");
    assert_snapshot!(faults(text.replace("{}", r#"{"path": "/bin"}"#).replace("allow", "yes")));
}

#[test]
fn files_that_are_no_documents() {
    let scratch = Scratch::new();
    scratch.write("empty.json", "").write("package.json", r#"{"name": "app"}"#);
    scratch.write("latin1.json", b"{\"action\": \"caf\xe9\"}").write("folder/file", "");
    let files = ["empty.json", "package.json", "latin1.json", "folder", "missing.json"];
    assert_snapshot!(validate(&scratch, &files, 2));
}

#[test]
fn a_link_gives_its_real_path() {
    let scratch = Scratch::new();
    scratch.write("real/policy.json", POLICY);
    symlink("real/policy.json", scratch.path("policy.json")).unwrap();
    assert_snapshot!(validate(&scratch, &["policy.json"], 2));
}

#[test]
fn a_catalog_is_followed() {
    let scratch = Scratch::new();
    let entry = |id, request| json!({"id": id, "policyPath": scratch.path("policy.json"), "requestPath": scratch.path(request)});
    let entries = [entry("a", "missing.json"), entry("b", "policy.json")];
    scratch.write("policy.json", POLICY);
    scratch.write_json("catalog.json", &json!({"schemaVersion": 1, "actions": entries}));
    assert_snapshot!(validate(&scratch, &["catalog.json"], 2));
}

#[test]
fn the_other_platforms_rules() {
    let scratch = Scratch::new();
    let entry = json!({"id": "a", "policyPath": "C:/p.json", "requestPath": "C:/r.json"});
    scratch.write_json("catalog.json", &json!({"schemaVersion": 1, "actions": [entry]}));
    scratch.write("unix.json", POLICY).write("windows.json", POLICY.replace("\"/", "\"C:/"));
    validate(&scratch, &["windows.json"], 2);
    let arguments = ["--platform", "windows", "unix.json", "windows.json", "catalog.json"];
    assert_snapshot!(validate(&scratch, &arguments, 2));
}

#[test]
fn json_serves_editors() {
    let scratch = Scratch::new();
    scratch.write("good.json", POLICY).write("bad.json", "{\"é\": 1,\r\n \"é\": 2}");
    assert_snapshot!(validate(&scratch, &["--format", "json", "good.json", "bad.json"], 2));
}

#[test]
fn hidden_characters_are_escaped_and_the_column_stays_true() {
    let scratch = Scratch::new();
    let name = "\x1b[2J\u{202e}.json";
    scratch.write(name, "{\"action\":\t\"\u{202e}\u{9b}\", \"\\u001b[31m\": 1}");
    assert_snapshot!(validate(&scratch, &[name], 2));
}

#[test]
fn a_long_line_is_cut_around_the_fault() {
    let long = "x".repeat(5_000);
    assert_snapshot!(faults(format!(r#"{{"a": "{long}", 'b': "{long}"}}"#)));
}

#[test]
fn colour_follows_the_terminal_and_no_color() {
    let scratch = Scratch::new();
    scratch.write("file.json", "{,}");
    for (no_color, term, coloured) in
        [("", "xterm", true), ("1", "xterm", false), ("", "dumb", false)]
    {
        let mut pty = Pty::new();
        let mut command = scratch.command(&["validate", "file.json"]);
        command.env("NO_COLOR", no_color).env("TERM", term).stdout(pty.stream());
        let mut child = command.spawn().unwrap();
        assert_eq!(pty.expect("1 fault").contains('\x1b'), coloured);
        child.wait().unwrap();
    }
}
