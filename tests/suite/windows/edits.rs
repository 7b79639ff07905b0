//! Editing a user's files, under a lock that is a file here.

use std::fs;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;

use super::{Machine, guarded};
use crate::support::{Ran, action, request};

const RULES: &str = ".agentic/rules.json";
const LOCK: &str = ".agentic/.holdshort-lock";

fn start(machine: &Machine, arguments: &[&str]) -> Child {
    machine.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn edits_at_once_lose_nothing_and_leave_no_lock() {
    let machine = Machine::new();
    let words = Vec::from_iter((0..8).map(|number| format!("word-{number}")));
    for word in &words {
        let action = action(r"C:\a.exe", machine.project().as_ref(), &[word]);
        machine.write(word, &request(&action).to_string());
    }
    let add = |word| ["rule", "add", "src/policy.json", word, "--decision", "allow"];
    // So that they all reach for it together.
    let lock = machine.write("src/.holdshort-lock", "").hold("src/.holdshort-lock", 0);
    let editors = Vec::from_iter(words.iter().map(|word| start(&machine, &add(word.as_str()))));
    sleep(Duration::from_secs(1));
    drop(lock);
    for editor in editors {
        let ran = Ran::from(editor.wait_with_output().unwrap());
        assert_eq!(ran.status, 0, "{ran:?}");
    }
    let policy = machine.read("src/policy.json");
    assert!(words.iter().all(|word| policy.contains(word)), "{policy}");
    assert_eq!(machine.names_in("src"), ["a.txt", "policy.json"]);
}

#[test]
fn an_edit_waits_for_the_lock_and_removes_one_that_was_left() {
    let machine = guarded();
    let lock = machine.write(LOCK, "").hold(LOCK, 0);
    let mut editor = start(&machine, &["deny", "frob *"]);
    sleep(Duration::from_secs(2));
    assert!(editor.try_wait().unwrap().is_none() && !machine.read(RULES).contains("frob"));
    drop(lock);
    assert!(editor.wait().unwrap().success() && machine.read(RULES).contains("frob"));
    assert_eq!(machine.names_in(".agentic"), ["rules.json"]);
}

#[test]
fn a_read_only_file_stays_so_and_keeps_its_line_endings() {
    let machine = guarded();
    let rules = "{\r\n  \"format_version\": 1,\r\n  \"kind\": \"command-rules\"\r\n}\r\n";
    machine.write(RULES, rules).says(0, &["trust", "--yes"], "").set_read_only(RULES, true);
    let edited = machine.says(0, &["deny", "frob *"], "").read(RULES);
    assert!(edited.contains("frob") && !edited.replace("\r\n", "").contains('\n'), "{edited:?}");
    assert!(fs::metadata(machine.path(RULES)).unwrap().permissions().readonly());
    assert_eq!(machine.names_in(".agentic"), ["rules.json"]);
}

#[test]
fn a_file_that_is_held_open_is_not_edited() {
    let machine = guarded();
    let before = machine.read(RULES);
    let _held = machine.hold(RULES, FILE_SHARE_READ);
    machine.says(2, &["deny", "frob *"], "another program may have it open");
    assert_eq!(machine.read(RULES), before);
    assert_eq!(machine.names_in(".agentic"), ["rules.json"]);
}
