//! `verify`, `status` and `exec`.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use super::Machine;
use crate::support::{action, policy, request};

const TEST: &str = "@echo off\r\nif exist src\\bad exit 3\r\n";

#[test]
fn a_batch_file_on_path_passes_goes_stale_and_fails() {
    let machine = Machine::new();
    machine.0.write("me/bin/tool.cmd", TEST).write("me/bin/tool", "#!/bin/sh\n");
    machine.check(json!({"id": "test", "argv": ["tool"]}));
    machine.says(0, &["verify"], "passed").says(0, &["status"], "passed");
    machine.0.write("me/bin/tool.cmd", TEST.replace('3', "4"));
    machine.says(3, &["status"], "stale");
    machine.write("src/bad", "").says(1, &["verify"], "exit code 4");
    machine.says(1, &["status"], "failed");
}

#[test]
fn a_check_that_edits_its_inputs_leaves_no_evidence() {
    let machine = Machine::new();
    machine.write("src/test.cmd", "@echo more>>src\\a.txt\r\n");
    machine.check(json!({"id": "test", "argv": ["src\\test.cmd"]}));
    machine.says(3, &["verify"], "changed src/a.txt").says(3, &["status"], "stale");
}

#[test]
fn an_exact_action_starts_no_batch_file() {
    let machine = Machine::new();
    machine.write("a.cmd", "@echo ran>ran\r\n");
    let action = action(machine.project() + r"\a.cmd", machine.project().as_ref(), &[]);
    machine.write("policy.json", &policy(&action, "allow").to_string());
    machine.write("request.json", &request(&action).to_string());
    machine.says(2, &["exec", "policy.json", "request.json"], "spawn-failed");
    assert!(!machine.0.path("me/app/ran").exists());
}

#[test]
#[ignore = "needs Node"]
fn node_starts_in_an_empty_environment() {
    let machine = Machine::new();
    let script = "require('fs').writeFileSync('root', process.env.SystemRoot)";
    let request = machine.command(&["request", "--", "node", "-e", script]).output().unwrap();
    machine.write("request.json", str::from_utf8(&request.stdout).unwrap());
    machine.says(0, &["rule", "add", "policy.json", "request.json", "--decision", "allow"], "");
    machine.says(0, &["exec", "policy.json", "request.json"], "");
    assert_eq!(machine.read("root"), std::env::var("SystemRoot").unwrap());
}

#[test]
#[ignore = "needs Node"]
fn npm_test_is_a_check() {
    let machine = Machine::new();
    machine.write("package.json", r#"{"scripts": {"test": "node src/test.js"}}"#);
    machine.write("src/test.js", "").check(json!({"id": "test", "argv": ["npm", "test"]}));
    machine.says(0, &["verify"], "passed");
    machine.write("src/test.js", "throw 'the answer is wrong'");
    machine.says(1, &["verify"], "the answer is wrong");
}

#[test]
#[ignore = "needs Node"]
fn a_batch_file_gets_its_arguments_as_text() {
    let machine = Machine::new();
    machine.write("node_modules/.bin/show.cmd", "@node \"%~dp0\\show.js\" %*\r\n");
    let show = "require('fs').writeFileSync('seen', JSON.stringify(process.argv.slice(2)))";
    machine.write("node_modules/.bin/show.js", show);
    let words =
        ["a b", "& echo x>made", "a|b", "(^)", "!PATH!", "\" & echo x>made & \"", "a\\", "é"];
    machine.check(json!({"id": "show", "argv": ([&["show"], &words[..]].concat())}));
    machine.says(0, &["verify"], "passed");
    assert_eq!(machine.read("seen"), json!(words).to_string());

    for word in ["%PATH%", "50%"] {
        machine.check(json!({"id": "show", "argv": ["show", word]}));
        machine.says(2, &["verify"], "cannot be given a `%`");
    }
    assert_eq!(machine.read("seen"), json!(words).to_string());
    assert!(!machine.0.path("me/app/made").exists());
}

#[test]
#[ignore = "needs Node"]
fn all_that_a_check_starts_ends_with_it() {
    let machine = Machine::new();
    machine
        .write("src/beat.js", "setInterval(() => require('fs').appendFileSync('beats', '.'), 10)");
    let start = "require('child_process').spawn(process.execPath, ['src/beat.js'], \
        {detached: true, stdio: 'ignore'}).unref();
        setInterval(() => require('fs').existsSync('beats') && process.exit(), 10)";
    machine.write("src/start.js", start);
    machine.check(json!({"id": "test", "argv": ["node", "src/start.js"]}));
    machine.says(0, &["verify"], "passed");
    sleep(Duration::from_millis(300));
    let beats = machine.read("beats");
    sleep(Duration::from_millis(700));
    assert_eq!(machine.read("beats"), beats);

    let forever = ["node", "-e", "setInterval(() => {}, 10)"];
    machine.check(json!({"id": "test", "argv": forever, "timeout_ms": 500}));
    machine.says(1, &["verify"], "timeout_ms");
}

#[test]
#[ignore = "needs Python"]
fn a_new_python_package_makes_evidence_stale() {
    let machine = Machine::new();
    machine.write(".venv/Lib/site-packages/a-1.dist-info/METADATA", "");
    machine.check(json!({"id": "test", "argv": ["python", "-c", "pass"]}));
    machine.says(0, &["verify"], "passed");
    machine.write(".venv/Lib/site-packages/b-1.dist-info/METADATA", "");
    machine.says(3, &["status"], "stale").says(0, &["verify"], "passed");
    machine.0.write("me/AppData/Roaming/Python/Python311/site-packages/c-1.dist-info/METADATA", "");
    machine.says(3, &["status"], "stale");
}
