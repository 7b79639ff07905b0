//! The everyday round of edit, `status` and `verify`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::rig::{PAUSE, POLICY, Rig, TEST, check, path, policy, with};
use crate::support::check_policy;

const NONE: [&str; 0] = [];

#[test]
fn evidence_follows_the_bytes() {
    let rig = Rig::new();
    rig.says(3, &["status"], "it has not run here yet");
    rig.says(0, &["verify"], "Passed: 1 check passed on these bytes.");
    assert_eq!(rig.ran(&[]), NONE);
    assert_eq!(rig.ran(&["--force"]), ["test"]);

    rig.write("src/a", "bad\n").write("src/b", "").says(
        3,
        &["status"],
        "changed src/a; added src/b",
    );
    rig.says(1, &["verify"], "--- test\nlooking\nbad\n").says(1, &["status"], "exit code 1");
    assert_eq!(rig.ran(&[]), ["test"], "a failed check runs again");

    rig.sh("git checkout -q src/a; rm src/b").says(0, &["status"], "from an earlier run");
    assert_eq!(rig.ran(&[]), NONE);
}

#[test]
fn the_latest_outcome_counts() {
    let rig = Rig::with(&policy(&[check("flaky", "test ! -e out/fail")]));
    rig.expect(0, &["verify"]);
    rig.write("out/fail", "").expect(1, &["verify", "--force"]);
    rig.expect(1, &["status"]);
}

#[test]
fn json_gives_each_state_and_refusals_are_text_unless_asked() {
    let optional = with(check("extra", "false"), "required", json!(false));
    let rig = Rig::with(&policy(&[check("test", TEST), optional]));
    let verdict = rig.run(&["verify", "--format", "json"]);
    let states =
        Vec::from_iter(
            verdict.json()["checks"].as_array().unwrap().iter().map(|it| {
                format!("{} {}", it["id"].as_str().unwrap(), it["state"].as_str().unwrap())
            }),
        );
    assert_eq!((verdict.status, &verdict.json()["state"]), (0, &json!("passed")));
    assert_eq!(states, ["test passed", "extra failed"]);
    let schema: Value = rig.run(&["schema", "check-status"]).json();
    jsonschema::validate(&schema, &verdict.json()).unwrap();
    jsonschema::validate(&schema, &rig.run(&["status", "--format", "json"]).json()).unwrap();

    rig.says(1, &["status", "extra"], "Failed");
    rig.says(2, &["status", "tset"], "error: tset: no such check\n  help: name any of test, extra");
    rig.run(&["status", "tset", "--format", "json"]).assert_refused("no such check");
}

#[test]
fn narrowed_checks_rerun_alone_from_any_folder() {
    let mut rig = Rig::bare();
    rig.write("web/page", "1");
    let web = json!({"id": "web", "argv": ["cat", "page"], "cwd": "web", "inputs": ["web"]});
    rig.trust(&policy(&[with(check("test", TEST), "inputs", json!(["src"])), web]));
    rig.folder.push("src");
    assert_eq!(rig.ran(&["web"]), ["web"]);
    assert_eq!(rig.ran(&[]), ["test"]);
    rig.write("../web/page", "22").write("../notes", "").expect(0, &["status", "test"]);
    assert_eq!(rig.ran(&[]), ["web"]);
}

#[test]
fn output_is_kept_cut_and_escaped() {
    let rig = Rig::with(&policy(&[check("loud", "seq 100; printf '\\033]0;title\\007'; false")]));
    let end = rig.run(&["verify"]).stdout;
    assert!(
        end.contains("[…]\n62\n") && end.contains("\\u{1b}]0;") && !end.contains('\x1b'),
        "{end}"
    );
    assert!(rig.run(&["verify", "--show-output"]).stderr.contains("\n1\n2\n"));
    assert!(!rig.expect(1, &["status"]).contains("100"));
    rig.says(1, &["status", "--show-output"], "--- loud\n1\n2\n");
}

#[test]
fn a_check_gets_only_the_listed_variables_and_path_is_no_part_of_the_key() {
    let script = r#"test "$CI/$http_proxy/$RUSTFLAGS/$TOKEN" = "1/proxy//" -a -n "$HOME""#;
    let policy = with(policy(&[check("env", script)]), "env", json!({"CI": "1"}));
    let mut rig = Rig::with(&with(policy, "pass_env", json!(["http_proxy"])));
    for (name, value) in [("http_proxy", "proxy"), ("RUSTFLAGS", "-x"), ("TOKEN", "secret")] {
        rig.set(name, value);
    }
    rig.expect(0, &["verify"]);
    rig.set("PATH", &format!("/nowhere:.:{}", path()));
    rig.set("RUSTFLAGS", "-y");
    rig.expect(0, &["status"]);
    rig.set("PYENV_VERSION", "3.9");
    rig.says(3, &["status"], "a variable changed").expect(0, &["verify"]);
    rig.set("http_proxy", "other");
    rig.says(3, &["status"], "a variable changed");
}

#[test]
fn tools_are_found_in_the_project_first_and_their_bytes_count() {
    let rig = Rig::with(&policy(&[json!({"id": "test", "argv": ["ls"]})]));
    rig.script("node_modules/.bin/ls", "#!/bin/sh\nexit 1\n").expect(1, &["verify"]);
    rig.script(".venv/bin/ls", "#!/bin/sh\n")
        .says(3, &["status"], "its tool")
        .expect(0, &["verify"]);
    rig.trust(&policy(&[json!({"id": "test", "argv": ["no-such-tool"]})]));
    rig.says(2, &["verify"], "no-such-tool: not found in the project's .venv");
}

#[test]
fn a_tool_of_the_project_is_an_input_of_its_check() {
    let rig = Rig::bare();
    rig.script("bin/test", "#!/bin/sh\n");
    rig.trust(&policy(&[json!({"id": "test", "argv": ["./bin/test"], "inputs": ["src"]})]));
    rig.expect(0, &["verify"]);
    rig.script("bin/test", "#!/bin/sh\nexit 1\n").says(3, &["status"], "changed bin/test");
}

#[test]
fn a_run_during_which_something_changed_is_no_evidence() {
    let policy = with(policy(&[check("test", PAUSE)]), "watch", json!(["node_modules/lock"]));
    let rig = Rig::with(&policy);
    let changes = [
        ("echo more >> src/a", "changed src/a"),
        ("touch src/new", "added src/new"),
        ("cp -p src/a out/a; echo bad > src/a; cp -p out/a src/a", "wrote to src/a"),
        ("mkdir node_modules; touch node_modules/lock", "a watched file changed"),
    ];
    for (change, words) in changes {
        let ran = rig.during_a_run(|_| _ = rig.sh(change));
        assert!(ran.status == 3 && ran.stdout.contains(words), "{change}: {ran:?}");
        rig.expect(3, &["status"]);
    }
    assert_eq!(rig.during_a_run(|_| _ = rig.sh("mkdir empty; touch out/x")).status, 0);
}

#[test]
fn a_timeout_fails_and_old_evidence_expires() {
    let rig = Rig::with(&policy(&[with(check("slow", "sleep 60"), "timeout_ms", json!(100))]));
    rig.says(1, &["verify"], "it ran past timeout_ms");
    rig.trust(&with(policy(&[check("test", "sleep 0.01")]), "max_age_ms", json!(1)));
    rig.expect(0, &["verify"]);
    rig.says(3, &["status"], "older than max_age_ms");
}

#[test]
fn formats_1_and_2_run_with_their_settings() {
    for format in [1, 2] {
        let rig = Rig::bare();
        let settings = |shell: &str| {
            json!({"format_version": format, "kind": "check-execution-settings", "tools": {"sh": shell},
                "environment": {"PATH": "/usr/bin:/bin"}, "max_total_ms": 60000}).to_string()
        };
        rig.write(".agentic/check-execution.json", settings("/bin/sh"));
        rig.trust(&check_policy(format, &["src"])).expect(0, &["verify"]);
        rig.write("src/a", "other").says(3, &["status"], "changed src/a");
        rig.write(".agentic/check-execution.json", settings("/usr/bin/true"));
        rig.says(2, &["verify"], "check-execution.json: it has changed since it was trusted");
        let controls = json!([{"rule_id": "r", "capability": "checked"}]);
        rig.trust(&with(check_policy(format, &["src"]), "required_controls", controls));
        rig.says(2, &["verify"], "checks complete").says(2, &["status"], "checks complete");
    }
}

#[test]
fn a_digest_stands_in_for_trust_in_ci() {
    let rig = Rig::bare();
    rig.write(POLICY, policy(&[check("test", TEST)]).to_string());
    let digest = rig.run(&["checks", "plan"]).json()["policy_digest"].as_str().unwrap().to_owned();
    let pinned = ["verify", "--expect-policy", &digest, "--unconfined"];
    rig.expect(0, &pinned);
    rig.says(2, &["verify", "--unconfined"], "holdshort trust --unconfined");
    rig.trust(&policy(&[check("test", "true")])).says(2, &pinned, "--expect-policy");
}

#[test]
fn the_store_is_private_and_versioned() {
    let rig = Rig::new();
    rig.expect(0, &["verify"]);
    assert!(rig.state("v1/evidence").is_dir());
    let mut pending = vec![rig.state("")];
    while let Some(path) = pending.pop() {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        pending.extend(path.read_dir().into_iter().flatten().map(|it| it.unwrap().path()));
    }
}

#[test]
fn the_store_is_pruned_oldest_first() {
    let rig = Rig::new();
    let folder = rig.state("v1/output");
    rig.sh(&format!(
        "mkdir -p {folder:?}; cd {folder:?}; truncate -s 100M old new; touch -t 200101010000 old"
    ));
    rig.expect(0, &["verify"]);
    assert_eq!((folder.join("old").exists(), folder.join("new").exists()), (false, true));
    rig.says(0, &["status", "--show-output"], "looking");
}

/// The library reads this process's environment, so a copy of the test runs under the scratch HOME.
#[test]
fn the_library_gives_what_status_prints() {
    if let Some(folder) = std::env::var_os("HOLDSHORT_TEST_PROJECT") {
        let report = holdshort::status(folder.as_ref(), &[], None);
        std::fs::write("out/report", format!("{} {}", report.status, report.stdout)).unwrap();
        return;
    }
    let mut rig =
        Rig::with(&with(policy(&[check("test", TEST)]), "versions", json!([["echo", "1"]])));
    rig.expect(0, &["verify"]);
    rig.set("HOLDSHORT_TEST_PROJECT", &rig.path("src").display().to_string());
    let this = std::env::current_exe().unwrap();
    let name = "verify::daily::the_library_gives_what_status_prints";
    assert!(
        rig.program(this.to_str().unwrap(), &["--exact", name]).output().unwrap().status.success()
    );
    assert_eq!(
        rig.read("out/report"),
        format!("0 {}", rig.run(&["status", "--format", "json"]).stdout)
    );
}
