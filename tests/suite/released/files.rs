//! The files that the release wrote open, replay and run as they did.

use std::fs;
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::output::differences;
use super::{LATEST, RELEASE};
use crate::support::{Ran, Scratch};

const PROJECTS: [&str; 2] = ["format-1", "format-2"];

fn copy() -> Scratch {
    copy_of(RELEASE)
}

fn copy_of(release: &str) -> Scratch {
    let scratch = Scratch::new();
    let files = format!("{release}/files/.");
    assert!(
        Command::new("cp").args(["-RP", &files]).arg(scratch.root()).status().unwrap().success()
    );
    // A catalog's paths are absolute.
    let catalog = fs::read_to_string(scratch.path("actions/catalog.json")).unwrap();
    let moved = catalog.replace("/tmp/released", scratch.root().to_str().unwrap());
    scratch.write("actions/catalog.json", moved);
    scratch
}

fn path(project: &str, name: &str) -> String {
    format!("{project}/.agentic/runs/{name}.json")
}

fn stored(project: &str, name: &str) -> Value {
    let bytes = fs::read(format!("{RELEASE}/files/{}", path(project, name))).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

fn digest(scratch: &Scratch, path: &str) -> String {
    let hash = Sha256::digest(fs::read(scratch.path(path)).unwrap());
    hash.iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

#[track_caller]
fn assert_repeats(released: &Value, ran: &Ran, what: &str) {
    assert_eq!(ran.status, 0, "{what}: {ran:?}");
    assert_eq!(differences(released, &ran.json()), [""; 0], "{what}");
}

#[test]
fn commands_print_what_they_printed() {
    assert_prints_as(RELEASE);
    assert_prints_as(LATEST);
}

fn assert_prints_as(release: &str) {
    let scratch = copy_of(release);
    let printed = fs::read(format!("{release}/printed.json")).unwrap();
    let printed: Vec<Value> = serde_json::from_slice(&printed).unwrap();
    assert!(!printed.is_empty());
    for command in printed {
        let arguments = command["arguments"].as_array().unwrap();
        let arguments: Vec<&str> = arguments.iter().map(|it| it.as_str().unwrap()).collect();
        let released = serde_json::from_str(command["stdout"].as_str().unwrap()).unwrap();
        assert_repeats(&released, &scratch.run(&arguments), &arguments.join(" "));
    }
}

#[test]
fn a_policy_and_a_catalog_take_edits() {
    let scratch = copy();
    let (policy, request) = ("actions/policy.json", "actions/allow.json");
    assert_eq!(scratch.run(&["rule", "remove", policy, "--number", "1"]).status, 0);
    assert_eq!(scratch.run(&["exec", policy, request]).json()["decision"], "deny");
    let added = scratch.run(&["catalog", "add", "actions/catalog.json", "new", policy, request]);
    assert_eq!(added.status, 0, "{added:?}");
    assert_eq!(scratch.run(&["validate", "actions/catalog.json"]).status, 0);
}

#[test]
fn saved_plans_reviews_and_runs_differ_only_by_an_edit() {
    let scratch = copy();
    for project in PROJECTS {
        scratch.write(&format!("{project}/src/lib/add.sh"), "add() { echo 3; }\n");
        for name in ["plan", "review", "run"] {
            let ran = scratch.run(&["checks", "diff", &path(project, name), project]);
            let expected = json!({
                "same": false, "added": [], "removed": [], "changed": ["src/lib/add.sh"],
                "policy_changed": false, "settings_changed": (name != "plan").then_some(false),
            });
            assert_eq!(ran.status, 1, "{ran:?}");
            assert_eq!(differences(&expected, &ran.json()), [""; 0], "{project} {name}");
        }
    }
}

#[test]
fn policies_and_settings_run_as_they_ran() {
    let scratch = copy();
    let run = |project| {
        let review = scratch.run(&["checks", "prepare", project]).json();
        let approval = review["approval_digest"].as_str().unwrap();
        scratch.run(&[
            "checks",
            "run",
            project,
            "--approve-review",
            approval,
            "--allow-unsandboxed",
        ])
    };
    for project in PROJECTS {
        assert_repeats(&stored(project, "run"), &run(project), project);
    }
    assert_eq!(run("init").json()["checks_passed"], true);
}

fn complete(scratch: &Scratch, project: &str, flags: &[&str]) -> Ran {
    let approval = digest(scratch, &path(project, "manifest"));
    let evidence = ["--evidence", ".agentic/runs/manifest.json", "--approve-evidence", &approval];
    scratch.run(&[&["checks", "complete", project], &evidence[..], flags].concat())
}

#[test]
fn untouched_evidence_fails_only_by_its_age_or_its_host() {
    let scratch = copy();
    for project in PROJECTS {
        complete(&scratch, project, &[]).assert_refused("differs from a fresh one");
    }
    // The age is the last thing that is asked of a run.
    complete(&scratch, "format-2", &["--any-host"]).assert_refused("the run's start");
}

/// Saves the stored evidence as if `run` had been made a second ago, and returns its verdict.
fn renew(scratch: &Scratch, project: &str, mut run: Value) -> Value {
    let then = run["ended_at_ms"].as_i64().unwrap();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64 - 1000;
    let shift = |times: &mut Value| {
        for key in ["started_at_ms", "ended_at_ms"] {
            times[key] = (times[key].as_i64().unwrap() - then + now).into();
        }
    };
    shift(&mut run);
    run["results"].as_array_mut().unwrap().iter_mut().for_each(|it| shift(&mut it["outcome"]));
    let mut report = stored(project, "governance");
    report["observed_at_ms"] = now.into();

    let save = |name, value: &Value| {
        Value::from(digest(scratch.write_json(&path(project, name), value), &path(project, name)))
    };
    let (mut manifest, mut verdict) = (stored(project, "manifest"), stored(project, "verdict"));
    manifest["run"]["digest"] = save("run", &run);
    manifest["governance"][0]["digest"] = save("governance", &report);
    verdict["run_digest"] = manifest["run"]["digest"].clone();
    verdict["evidence_digest"] = save("manifest", &manifest);
    verdict
}

#[test]
fn a_recent_run_of_the_release_completes_on_any_host() {
    let scratch = copy();
    let mut verdict = renew(&scratch, "format-2", stored("format-2", "run"));
    verdict["tools_and_host_compared"] = false.into();
    verdict.as_object_mut().unwrap().remove("not_checked");
    assert_repeats(&verdict, &complete(&scratch, "format-2", &["--any-host"]), "--any-host");
    scratch.write("format-2/src/new.sh", "");
    complete(&scratch, "format-2", &["--any-host"]).assert_refused("src/new.sh");
}

#[test]
fn its_results_complete_under_this_hosts_review() {
    let scratch = copy();
    for project in PROJECTS {
        let mut run = stored(project, "run");
        run["review"] = scratch.run(&["checks", "prepare", project]).json();
        let verdict = renew(&scratch, project, run);
        assert_repeats(&verdict, &complete(&scratch, project, &[]), project);
    }
}
