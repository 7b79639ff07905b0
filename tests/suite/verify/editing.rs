//! `checks add` and `checks remove`.

use std::os::unix::fs::PermissionsExt;

use super::rig::{POLICY, Rig};
use crate::execution::pty::Pty;
use crate::support::{BINARY, check_policy};

#[test]
fn add_makes_a_short_policy_and_remove_undoes_it() {
    let rig = Rig::bare();
    rig.says(0, &["checks", "add", "test", "--", "cargo", "test"], "holdshort trust");
    let first = rig.read(POLICY);
    assert_eq!(
        first,
        r#"{
  "format_version": 3,
  "kind": "check-policy",
  "scope": "git",
  "checks": [
    {"id": "test", "argv": ["cargo", "test"]}
  ]
}
"#
    );
    let mode = |name| rig.path(name).metadata().unwrap().permissions().mode();
    assert_eq!(mode(POLICY), mode("src/a"));
    rig.says(0, &["checks", "add", "test", "--", "cargo", "test"], "already");
    rig.says(0, &["checks", "add", "lint", "--", "cargo", "fmt"], "added lint");
    rig.says(
        0,
        &["checks", "add", "lint", "--", "cargo", "clippy", "--", "-D", "a \"b\""],
        "changed lint",
    );
    assert!(rig.read(POLICY).contains(r#"["cargo", "clippy", "--", "-D", "a \"b\""]"#));
    rig.says(0, &["checks", "remove", "lint"], "removed lint");
    assert_eq!(rig.read(POLICY), first);
    rig.says(2, &["verify"], "holdshort trust");
}

#[test]
fn outside_a_repository_the_usual_output_is_left_out() {
    let rig = Rig::bare();
    rig.sh("rm -rf .git").write(".env", "").expect(0, &["checks", "add", "test", "--", "true"]);
    rig.expect(0, &["trust", "--yes", "--unconfined"]);
    rig.expect(0, &["verify"]);
    rig.write("node_modules/x", "").expect(0, &["status"]);
    rig.write("src/a", "other").expect(3, &["status"]);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let rig = Rig::new();
    let before = rig.read(POLICY);
    rig.says(2, &["checks", "add", "no good", "--", "true"], "invalid id");
    rig.says(2, &["checks", "remove", "other"], "no such check");
    rig.says(2, &["checks", "remove", "test"], "this is its last");
    assert_eq!(rig.read(POLICY), before);
    for (text, words) in [("{", "cut short"), (&check_policy(2, &["src"]).to_string(), "format 2")]
    {
        rig.write(POLICY, text).says(2, &["checks", "add", "a", "--", "true"], words);
        assert_eq!(rig.read(POLICY), text);
    }
}

#[test]
fn the_owners_encoding_and_line_ends_stay() {
    let rig = Rig::new();
    rig.write(POLICY, format!("\u{feff}{}", rig.read(POLICY).replace('\n', "\r\n")));
    rig.expect(0, &["checks", "add", "go", "--", "go", "vet"]);
    let text = rig.read(POLICY);
    assert!(text.starts_with('\u{feff}') && text.contains("\"vet\""));
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    rig.expect(0, &["validate", POLICY]);
}

#[test]
fn a_check_runs_where_it_was_added() {
    let mut rig = Rig::new();
    rig.folder.push("src");
    rig.says(0, &["checks", "add", "new", "--", "cat", "a"], "added new, in src: cat a");
    rig.says(0, &["checks", "add", "test", "--", "cat", "a"], "changed test, in src");
    rig.folder.pop();
    rig.says(0, &["checks", "add", "new", "--", "ls", "a"], "changed new, in src");
    rig.expect(0, &["trust", "--yes", "--unconfined"]);
    rig.expect(0, &["verify"]);
}

#[test]
fn shell_syntax_is_refused_or_pointed_out() {
    let rig = Rig::new();
    rig.says(2, &["checks", "add", "a", "--", "FOO=1", "true"], "set FOO under \"env\"");
    rig.says(0, &["checks", "add", "a", "--", "true", "&&", "false"], "gets `&&` as an argument");
    assert_eq!(rig.run(&["checks", "add", "a", "--", "make", "FOO=1"]).stderr, "");
}

#[test]
fn an_unknown_command_is_text_for_a_person_and_json_for_a_program() {
    let (rig, mut terminal) = (Rig::new(), Pty::new());
    rig.says(2, &["checks", "list"], "\"code\":\"invalid-input\"");
    let child = terminal.spawn(rig.program(BINARY, &["checks", "list"]));
    assert!(!terminal.expect("Usage:").contains("invalid-input"));
    assert_eq!(terminal.finish(child).status, 2);
}
