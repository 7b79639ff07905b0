//! A check that cannot run has a state of its own, and does not stop the others.

use serde_json::{Value, json};

use super::rig::{Rig, TEST, check, path, policy, with};

/// Each kind of check that cannot run, and a part of its error.
fn broken() -> Vec<(Value, &'static str)> {
    vec![
        (json!({"id": "broken", "argv": ["no-such-tool"]}), "no-such-tool: not found"),
        (json!({"id": "broken", "argv": ["./deleted.sh"]}), "deleted.sh"),
        (json!({"id": "broken", "argv": ["./no-program"]}), "could not be started"),
        (json!({"id": "broken", "argv": ["true"], "cwd": "gone"}), "the cwd of check broken"),
        (json!({"id": "broken", "argv": ["true"], "cwd": "link"}), "the cwd of check broken"),
        (json!({"id": "broken", "argv": ["true"], "inputs": ["gone"]}), "matches none"),
        (json!({"id": "broken", "argv": ["true"], "cwd": "odd"}), "versions: sh"),
    ]
}

fn beside_a_test(broken: Value) -> Rig {
    let rig = Rig::bare();
    rig.script("no-program", "\x7fELF and then nothing").write("odd/no-toolchain", "");
    let versions = json!([["sh", "-c", "test ! -e no-toolchain"]]);
    rig.sh("ln -s src link").trust(&with(
        policy(&[broken, check("test", TEST)]),
        "versions",
        versions,
    ));
    rig
}

/// The verdict's state, and then each check's.
#[track_caller]
fn states(rig: &Rig, status: i32, words: &str) -> Vec<String> {
    let ran = rig.run(&["verify", "--format", "json"]);
    assert_eq!(ran.status, status, "{ran:?}");
    let verdict: Value = serde_json::from_str(&ran.stdout).unwrap();
    jsonschema::validate(&rig.run(&["schema", "check-status"]).json(), &verdict).unwrap();
    assert!(verdict["checks"][0]["reason"].as_str().unwrap().contains(words), "{ran:?}");
    if status == 2 {
        let error: Value = serde_json::from_str(ran.stderr.lines().last().unwrap()).unwrap();
        assert_eq!(error["kind"], "diagnostic");
        assert!(error["message"].as_str().unwrap().contains(words), "{ran:?}");
    }
    let all = [&verdict].into_iter().chain(verdict["checks"].as_array().unwrap());
    all.map(|entry| entry["state"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_optional_one_does_not_change_the_verdict() {
    for (broken, words) in broken() {
        let rig = beside_a_test(with(broken, "required", json!(false)));
        assert_eq!(states(&rig, 0, words), ["passed", "cannot-run", "passed"]);
        rig.expect(0, &["status"]);
        rig.says(2, &["verify", "broken"], words);
        rig.write("src/a", "bad\n").says(1, &["verify"], words);
    }
}

#[test]
fn a_required_one_is_an_error_unless_another_fails() {
    for (broken, words) in broken() {
        let rig = beside_a_test(broken);
        assert_eq!(states(&rig, 2, words), ["cannot-run", "cannot-run", "passed"]);
        rig.expect(0, &["status", "test"]);
        rig.write("src/a", "bad\n");
        assert_eq!(states(&rig, 1, words), ["failed", "cannot-run", "failed"]);
    }
}

#[test]
fn an_earlier_pass_is_neither_shown_nor_signed_once_the_tool_is_gone() {
    let mut rig = Rig::with(&policy(&[json!({"id": "test", "argv": ["lint"]})]));
    rig.set("PATH", &format!("{}:{}", rig.scratch.path("home/bin").display(), path()));
    rig.script("../home/bin/lint", "#!/bin/sh\n").expect(0, &["verify"]);
    rig.sh("rm ../home/bin/lint").says(2, &["status"], "cannot-run test  lint: not found");
    rig.says(2, &["attest", "--key", "../key"], "lint: not found");
}

#[test]
fn a_broken_toolchain_stops_only_the_checks_that_use_it() {
    let lint = json!({"id": "lint", "argv": ["eslint"], "required": false});
    let checks = policy(&[lint, check("test", TEST)]);
    let rig = Rig::with(&with(checks, "versions", json!([["node", "--version"]])));
    rig.script("node_modules/.bin/eslint", "#!/bin/sh\n");
    rig.script("node_modules/.bin/node", "#!/bin/sh\nexit 1\n");
    assert_eq!(states(&rig, 0, "versions: node"), ["passed", "cannot-run", "passed"]);
    rig.script("node_modules/.bin/node", "#!/bin/sh\n");
    rig.says(3, &["status"], "a toolchain's version changed");
}
