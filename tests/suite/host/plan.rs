//! `checks plan`: what both formats share, and what format 1 refuses.

use std::fs;

use serde_json::{Value, json};

use super::sample::{CHECKS, PLAN, digest, planned, project, sample, set};
use crate::support::Scratch;

const HINT: &str = "\"format_version\": 2 allows this";

fn frame(domain: &str, fields: &[&str]) -> String {
    let mut bytes = [domain.as_bytes(), &[0]].concat();
    for field in fields {
        bytes.extend((field.len() as u64).to_be_bytes());
        bytes.extend(field.as_bytes());
    }
    digest(bytes)
}

#[test]
fn digests_frame_the_entries_in_bytewise_order() {
    for (format, inputs, review) in [
        (1, "ah-check-inputs-v1", "ah-check-plan-v1"),
        (2, "holdshort-check-inputs-v2", "holdshort-check-plan-v2"),
    ] {
        let scratch = project(format);
        scratch.write("src/sub.bin", [0, 255]).write("undeclared", "");
        fs::create_dir(scratch.path("src/Empty")).unwrap();
        set(&scratch, CHECKS, "/inputs", json!(["src/sub", "src"]));
        let entries = [
            ["src", "directory", ""],
            ["src/Empty", "directory", ""],
            ["src/a.txt", "file", &digest("one")],
            ["src/sub", "directory", ""],
            ["src/sub.bin", "file", &digest([0, 255])],
            ["src/sub/b.txt", "file", &digest("two")],
        ];
        let plan = planned(&scratch);
        let listed = entries.map(|[path, kind, digest]| {
            json!({"path": path, "kind": kind, "digest": (!digest.is_empty()).then_some(digest)})
        });
        assert_eq!(plan["inputs"], json!(listed));
        assert_eq!(plan["source_digest"], frame(inputs, entries.as_flattened()));
        assert_eq!(plan["policy_digest"], digest(fs::read(scratch.path(CHECKS)).unwrap()));
        let parts = ["policy_digest", "source_digest", "planner_digest"];
        assert_eq!(
            plan["review_digest"],
            frame(review, &parts.map(|it| plan[it].as_str().unwrap()))
        );
        assert_eq!(plan["execution_permitted"], false);
    }
}

#[test]
fn takes_a_target_and_a_config_below_it() {
    let (scratch, elsewhere) = (sample(), sample());
    let expected = scratch.run(PLAN);
    assert_eq!(holdshort::plan_checks(scratch.root(), None).stdout, expected.stdout);
    fs::rename(scratch.path(CHECKS), scratch.path("moved.json")).unwrap();
    let target = scratch.root().to_str().unwrap();
    assert_eq!(elsewhere.run(&["checks", "plan", target, "--config", "./moved.json"]), expected);
    for (words, cause) in [
        (&[][..], "the check policy was not found"),
        (&["missing"], "no such directory"),
        (&["src", "--config", "../moved.json"], "`..`"),
        (&["--apply"], "--apply"),
        (&["--approve"], "--approve"),
        (&["--write"], "--write"),
    ] {
        scratch.run(&[PLAN, words].concat()).assert_refused(cause);
    }
}

#[test]
fn both_formats_refuse_a_broken_policy() {
    for (pointer, value, cause) in [
        ("/format_version", json!(99), "format_version"),
        ("/kind", json!("policy"), "check-policy"),
        ("/input", json!([]), "unknown key"),
        ("/inputs", json!([]), "inputs"),
        ("/inputs", json!(["src", "src"]), "duplicate input"),
        ("/inputs", json!(["src/*"]), "src/*"),
        ("/inputs", json!(["src/"]), "empty part"),
        ("/inputs", json!(["/src"]), "absolute path"),
        ("/inputs", json!(["src/../src"]), "`..`"),
        ("/inputs", json!(["src\\sub"]), "backslash"),
        ("/inputs", json!(["src", "src/missing"]), "src/missing: not found"),
        ("/checks/0/argv", json!(["/bin/sh"]), "tool name"),
        ("/checks/0/cwd", json!("src/a.txt"), "not a directory"),
        ("/checks/0/required", json!(false), "no check is required"),
        ("/checks/0/timeout_ms", json!(1.0), "unsigned integer"),
        ("/checks/0/timeout_ms", json!(21_600_001), "timeout_ms"),
        ("/checks/0/max_output_bytes", json!((1 << 30) + 1), "max_output_bytes"),
        ("/max_age_ms", json!(86_400_001), "max_age_ms"),
    ] {
        for format in [1, 2] {
            let scratch = project(format);
            set(&scratch, CHECKS, pointer, value.clone());
            let ran = scratch.run(PLAN);
            ran.assert_refused(if format == 1 && cause == "src/*" {
                "may only hold"
            } else {
                cause
            });
            assert!(cause == "src/*" || !ran.stderr.contains("allows this"), "{ran:?}");
        }
    }
}

#[test]
fn history_and_secrets_are_refused_in_any_letter_case() {
    for format in [1, 2] {
        for name in [".env", ".ENV.local", ".Git/config", ".env.example.bak"] {
            let ran = project(format).write(&format!("src/{name}"), "hunter2").run(PLAN);
            ran.assert_refused("never read");
            assert!(!ran.stderr.contains("hunter2") && !ran.stderr.contains("allows this"));
        }
    }
}

#[test]
fn a_refusal_that_format_2_lifts_says_so() {
    let settings: [(&str, Value); 7] = [
        ("/inputs", json!(["."])),
        ("/exclude", json!(["target"])),
        ("/$schema", json!("checks.schema.json")),
        ("/description", json!("All tests")),
        ("/checks/0/description", json!("Unit tests")),
        ("/checks/0/timeout_ms", json!(21_600_000)),
        ("/checks/0/max_output_bytes", json!(1 << 30)),
    ];
    let lifted = |scratch: &Scratch| {
        scratch.run(PLAN).assert_refused(HINT);
        set(scratch, CHECKS, "/format_version", json!(2));
        assert_eq!(planned(scratch)["format_version"], 2);
    };
    let mut scratches = Vec::new();
    for (pointer, value) in settings {
        set(scratches.push_mut(sample()), CHECKS, pointer, value);
    }
    for (name, size) in [("[id].tsx", 1), ("é", 1), (".env.example", 1), ("big", 2_000_001)] {
        scratches.push_mut(sample()).write(&format!("src/{name}"), vec![0; size]);
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("a.txt", scratches.push_mut(sample()).path("src/link")).unwrap();
    scratches.iter().for_each(lifted);
}
