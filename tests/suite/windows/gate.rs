//! The Stop gate.

use serde_json::{Value, json};

use super::Machine;

/// Prints TAP: the test `b` fails while there is a file `src/b-is-broken`, and so on.
const TEST: &str = "@echo off\r\nset status=0\r\necho TAP version 13\r\n\
    if exist src\\b-is-broken (echo not ok 1 - b& set status=1) else (echo ok 1 - b)\r\n\
    if exist src\\c-is-broken (echo not ok 2 - c& set status=1) else (echo ok 2 - c)\r\n\
    echo 1..2\r\nexit %status%\r\n";

fn checked() -> Machine {
    let machine = Machine::new();
    machine.write("src/run.bat", TEST).check(json!({"id": "test", "argv": ["./src/run"]}));
    machine
}

/// Null if the hook has nothing to say.
#[track_caller]
fn stop(machine: &Machine) -> Value {
    let ran = machine.hook(json!({"hook_event_name": "Stop", "stop_hook_active": false}));
    assert_eq!(ran.status, 0, "{ran:?}");
    if ran.stdout.is_empty() { Value::Null } else { ran.json() }
}

/// The model gets the `reason` of a block, and the user a `systemMessage`.
#[track_caller]
fn assert_stop_says(machine: &Machine, key: &str, words: &str) {
    let answer = stop(machine);
    assert!(answer[key].as_str().is_some_and(|said| said.contains(words)), "{answer}");
    assert_eq!(answer["decision"] == "block", key == "reason", "{answer}");
}

#[test]
fn a_new_failure_blocks_until_it_is_fixed() {
    let machine = checked();
    machine.prompt().write("src/b-is-broken", "").write("src/a.txt", "work");
    assert_stop_says(&machine, "reason", "New since your changes: b.");
    assert_eq!(stop(machine.remove("src/b-is-broken")), Value::Null);
    machine.says(0, &["status"], "passed").says(0, &["log"], "sent back");
}

#[test]
fn an_old_failure_blocks_once_and_hides_no_new_one() {
    let machine = checked();
    machine.write("src/b-is-broken", "");
    assert_eq!(stop(machine.prompt()), Value::Null);

    machine.prompt().write("src/a.txt", "work");
    assert_stop_says(&machine, "reason", "The same tests already failed before your changes.");
    assert_stop_says(&machine, "systemMessage", "as it did before");
    machine.prompt().write("src/a.txt", "more work");
    assert_stop_says(&machine, "systemMessage", "as it did before");

    machine.prompt().write("src/c-is-broken", "");
    assert_stop_says(&machine, "reason", "New since your changes: c.");
}

#[test]
fn without_a_base_every_failure_blocks() {
    let machine = checked();
    machine.write("src/b-is-broken", "");
    assert_stop_says(&machine, "reason", "cannot tell whether this failure is older");
    assert_eq!(stop(machine.remove("src/b-is-broken")), Value::Null);
}

#[test]
#[ignore = "needs Node"]
fn the_base_is_tried_with_the_installed_packages() {
    let machine = Machine::new();
    machine.write("package.json", r#"{"scripts": {"test": "node src/main.js"}}"#);
    machine.write("node_modules/answer/index.js", "module.exports = 42");
    let test = "process.exit(require('answer') == require('./own.js') ? 0 : 1)";
    machine.write("src/main.js", test).write("src/own.js", "module.exports = 42");
    machine.check(json!({"id": "test", "argv": ["npm", "test"]}));
    machine.prompt().write("src/own.js", "module.exports = 41");
    assert_stop_says(&machine, "reason", "It did not fail like this before your changes.");
}
