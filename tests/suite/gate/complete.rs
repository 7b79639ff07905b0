//! Each refusal of `checks complete`, by one change to passing evidence.

use std::fs;

use serde_json::{Value, json};

use super::project::{POLICY, Project, SETTINGS, sha256};

const DAY_MS: i64 = 86_400_000;

/// Changes one file, binds it anew so that only that change is judged, and puts both back.
#[track_caller]
fn refuses(project: &Project, name: &str, change: impl FnOnce(&mut Value), cause: &str) {
    let saved = [name, "evidence.json"].map(|name| (name, fs::read(project.path(name)).unwrap()));
    let old = project.digest_of(name);
    project.edit(name, change);
    let manifest = fs::read_to_string(project.path("evidence.json")).unwrap();
    project.write("evidence.json", manifest.replace(&old, &project.digest_of(name)));
    project.complete(&[]).assert_refused(cause);
    for (name, bytes) in saved {
        project.write(name, bytes);
    }
}

#[track_caller]
fn refuses_value(project: &Project, name: &str, pointer: &str, value: Value, cause: &str) {
    refuses(project, name, |it| *it.pointer_mut(pointer).unwrap() = value, cause);
}

fn shift(value: &mut Value, ms: i64) {
    *value = (value.as_i64().unwrap() + ms).into();
}

fn shift_run(run: &mut Value, ms: i64) {
    for key in ["started_at_ms", "ended_at_ms"] {
        shift(&mut run[key], ms);
        (0..2).for_each(|index| shift(&mut run["results"][index]["outcome"][key], ms));
    }
}

#[test]
fn passing_evidence_completes_until_one_source_byte_changes() {
    for format in [1, 2] {
        let project = Project::proven(format);
        let verdict = project.complete(&[]).json();
        assert_eq!(
            (&verdict["completion_verified"], &verdict["format_version"]),
            (&json!(true), &json!(format))
        );
        assert_eq!(verdict["run_digest"], project.digest_of("run.json"));
        assert_eq!(verdict["evidence_digest"], project.digest_of("evidence.json"));
        project.write("src/a", "onE");
        project.complete(&[]).assert_refused("differs from a fresh one: changed src/a");
    }
}

#[test]
fn a_run_saved_with_other_spacing_or_as_utf_16_still_completes() {
    let project = Project::new(1, &["true"]);
    let mut run = project.run_checks().json();
    run.sort_all_objects();
    let text = format!("\u{feff}{run}\r\n");
    project.write("run.json", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    project.bind(&[]);
    assert_eq!(project.complete(&[]).status, 0);
}

#[test]
fn the_manifest_and_its_files_must_be_the_approved_ones() {
    let project = Project::proven(1);
    let other = sha256(b"other");
    let arguments =
        ["checks", "complete", "--evidence", "evidence.json", "--approve-evidence", &other];
    project.run(&arguments).assert_refused("not the one that --approve-evidence gives");
    let reference = project.read_json("evidence.json")["references"][0].clone();
    let renamed =
        json!({"name": "again", "path": reference["path"], "digest": reference["digest"]});
    for (pointer, value, cause) in [
        ("/run/digest", json!(other), "run.json: its digest differs"),
        ("/governance/0/digest", json!(other), "report.json: its digest differs"),
        ("/references/0/digest", json!(other), "lint.log: its digest differs"),
        ("/references", json!([reference, renamed]), "lint.log: the path repeats"),
        ("/references", json!([reference, reference]), "duplicate reference name"),
        ("/references/0/path", json!("../lint.log"), "`..` in a path"),
        ("/references/0/path", json!("gone"), "gone: not found"),
        ("/references", json!([]), "it cites log, a reference that the manifest does not bind"),
        ("/governance/0/producer/version", json!("2.0"), "its producer is not the manifest's"),
        ("/governance", json!([]), "required control layers (checked)"),
    ] {
        refuses_value(&project, "evidence.json", pointer, value, cause);
    }
    assert_eq!(project.complete(&[]).status, 0);
}

#[test]
fn each_limit_is_inclusive() {
    for (name, limit) in [
        ("evidence.json", 262_144),
        ("run.json", 16 << 20),
        ("report.json", 1 << 20),
        ("lint.log", 2_000_000),
    ] {
        let project = Project::proven(1);
        for size in [limit, limit + 1] {
            let (old, mut bytes) = (project.digest_of(name), fs::read(project.path(name)).unwrap());
            bytes.resize(size, b' ');
            let manifest =
                fs::read_to_string(project.write(name, &bytes).path("evidence.json")).unwrap();
            project.write("evidence.json", manifest.replace(&old, &sha256(&bytes)));
            let ran = project.complete(&[]);
            if size == limit {
                assert_eq!(ran.status, 0, "{ran:?}");
            } else {
                ran.assert_refused(&format!("{name}: more than {limit} bytes"));
            }
        }
    }
}

#[test]
fn reports_and_references_are_bounded_in_all() {
    let project = Project::proven(1);
    let filler = vec![b' '; 1 << 20];
    for list in ["governance", "references"] {
        let add = |manifest: &mut Value| {
            for index in 0..8 {
                let mut item = manifest[list][0].clone();
                (item["path"], item["digest"]) =
                    (format!("f{index}").into(), sha256(&filler).into());
                if list == "references" {
                    item["name"] = item["path"].clone();
                }
                project.write(&format!("f{index}"), &filler);
                manifest[list].as_array_mut().unwrap().push(item);
            }
        };
        refuses(&project, "evidence.json", add, "f7: more than 8388608 bytes");
    }
}

#[test]
fn the_run_must_be_of_this_review_and_show_a_pass() {
    let project = Project::proven(1);
    for (pointer, value, cause) in [
        ("/review/max_total_ms", json!(900000), "differs from a fresh one: at review.max_total_ms"),
        ("/review/environment/PATH", json!("/opt"), "at review.environment.PATH"),
        ("/review/plan/inputs/1/digest", json!(sha256(b"")), "the file was edited"),
        ("/review/tools/sh/mode", json!(0), "the file was edited"),
        ("/results/0/argv/2", json!("false"), "its argv differs"),
        ("/results/0/cwd", json!("src"), "its cwd differs"),
        ("/results/1/required", json!(false), "its required differs"),
        ("/results/1/reason", json!("BudgetExhausted"), "its reason is BudgetExhausted"),
        ("/results/1/outcome/status", json!("failed"), "required and did not pass"),
        ("/results/1/outcome/exit_code", json!(1), "shows that it did not pass"),
        ("/results/1/outcome/signal", json!(9), "shows that it did not pass"),
        ("/results/1/outcome/spawned", json!(false), "shows that it did not pass"),
        ("/results/1/outcome/direct_child_reaped", json!(false), "shows that it did not pass"),
        ("/results/1/outcome/process_group_cleanup", json!("failed"), "shows that it did not pass"),
        ("/results/1/outcome/stdout/complete", json!(false), "shows that it did not pass"),
        ("/results/1/outcome/stdout/observed_bytes", json!(65537), "shows that it did not pass"),
        ("/results/1/outcome/started_at_ms", json!(null), "it has no times"),
        ("/results/0/outcome/duration_ms", json!(60001), "outlasted its timeout"),
        ("/inputs_current", json!(false), "inputs_current is false"),
        ("/checks_executed", json!(false), "checks_executed is false"),
        ("/checks_passed", json!(false), "checks_passed is false"),
        ("/approval_matched", json!(false), "expected true"),
        ("/duration_ms", json!(600001), "outlasted max_total_ms"),
    ] {
        refuses_value(&project, "run.json", pointer, value, cause);
    }
    refuses(
        &project,
        "run.json",
        |it| it["results"].as_array_mut().unwrap().reverse(),
        "its id differs",
    );
    refuses(
        &project,
        "run.json",
        |it| drop(it["results"].as_array_mut().unwrap().pop()),
        "1 of them for 2",
    );
    assert_eq!(project.complete(&[]).status, 0);
}

#[test]
fn the_runs_times_must_be_possible_and_recent() {
    let project = Project::proven(1);
    for (pointer, ms, cause) in [
        ("/results/1/outcome/started_at_ms", -DAY_MS, "results[1], check c1: its times overlap"),
        (
            "/results/0/outcome/ended_at_ms",
            -DAY_MS,
            "results[0], check c0: its times overlap an earlier one or run backwards",
        ),
        ("/ended_at_ms", -DAY_MS, "ended_at_ms: the times run backwards"),
        ("/ended_at_ms", 600_001, "outlasted max_total_ms"),
        ("/results/1/outcome/ended_at_ms", 60_001, "outlasted its timeout"),
    ] {
        refuses(&project, "run.json", |it| shift(it.pointer_mut(pointer).unwrap(), ms), cause);
    }
    refuses(&project, "run.json", |it| shift_run(it, DAY_MS), "the run's start lies in the future");
    refuses(
        &project,
        "run.json",
        |it| shift_run(it, -DAY_MS),
        "the run's start is older than max_age_ms",
    );
}

#[test]
fn reports_must_be_current_and_verify_each_required_pair() {
    let project = Project::proven(1);
    let claim = project.read_json("report.json")["claims"][0].clone();
    for (pointer, value, cause) in [
        ("/policy_digest", json!(sha256(b"")), "its policy_digest is not current"),
        ("/source_digest", json!(sha256(b"")), "its source_digest is not current"),
        ("/scope", json!(["src", "docs"]), "its scope is not exactly"),
        ("/scope", json!(["src/a"]), "its scope is not exactly"),
        ("/producer/id", json!("other"), "its producer is not the manifest's"),
        ("/claims/0/evidence_refs", json!(["lint.log"]), "does not bind"),
        ("/claims/0/evidence_refs", json!([]), "needs a mechanism and a reference"),
        ("/claims", json!([claim, claim]), "layers (checked): it is claimed twice"),
        ("/claims/0/status", json!("failed"), "required control layers (checked)"),
        ("/claims/0/capability", json!("declared"), "required control layers (checked)"),
        ("/claims/0/capability", json!("enforced"), "needs a host"),
    ] {
        refuses_value(&project, "report.json", pointer, value, cause);
    }
    let stronger = |it: &mut Value| {
        (it["claims"][0]["capability"], it["host"]) = (json!("enforced"), it["producer"].clone())
    };
    refuses(&project, "report.json", stronger, "required control layers (checked)");
    refuses(
        &project,
        "report.json",
        |it| shift(&mut it["observed_at_ms"], DAY_MS),
        "observation lies in the future",
    );
    refuses(
        &project,
        "report.json",
        |it| shift(&mut it["observed_at_ms"], -DAY_MS),
        "older than max_age_ms",
    );
}

#[test]
fn a_summary_edited_to_say_passed_is_refused() {
    let project = Project::new(1, &["false"]);
    project.run_checks();
    project.edit("run.json", |it| it["checks_passed"] = true.into()).bind(&[]);
    project.complete(&[]).assert_refused("required and did not pass");
    project
        .edit("run.json", |it| it["results"][0]["outcome"]["status"] = "passed".into())
        .bind(&[]);
    project.complete(&[]).assert_refused("shows that it did not pass");
}

#[test]
fn a_last_check_that_edits_an_input_is_refused_after_the_file_is_restored() {
    let project = Project::new(1, &["true", "printf two > src/a"]);
    assert_eq!(project.run_checks().status, 1);
    project.write("src/a", "one");
    project.bind(&[]);
    project.complete(&[]).assert_refused("inputs_current is false");
}

#[test]
fn any_host_accepts_another_checkout_and_says_what_it_did_not_compare() {
    let (there, here) = (Project::proven(2), Project::new(2, &["true"]));
    for name in [POLICY, "run.json", "report.json", "lint.log", "evidence.json"] {
        here.write(name, fs::read(there.path(name)).unwrap());
    }
    here.complete(&[]).assert_refused("the machine or the target's path changed");
    here.complete(&[]).assert_refused("--any-host");
    let pinned = ["--any-host", "--expect-settings", &there.digest_of(SETTINGS)];
    assert_eq!(here.complete(&pinned).status, 0);
    fs::remove_file(here.path(SETTINGS)).unwrap();
    here.complete(&pinned).assert_refused("name the pinned file with --settings");
    let verdict = here.complete(&["--any-host"]).json();
    assert_eq!(verdict["tools_and_host_compared"], false);
    assert!(verdict["not_checked"].to_string().contains("tools, settings and host"));
    assert_eq!(there.complete(&[]).json()["tools_and_host_compared"], true);

    here.complete(&["--any-host", "--expect-settings", &sha256(b"")])
        .assert_refused("the settings of run.json");
    here.write("src/a", "two");
    here.complete(&["--any-host"]).assert_refused("changed src/a");
    Project::proven(1)
        .complete(&["--any-host"])
        .assert_refused("\"format_version\": 2 allows this");
}

#[test]
fn evidence_refuses_what_complete_could_not_read() {
    let project = Project::proven(1);
    project.bind(&["--governance", "lint.log"]).assert_refused("lint.log: line 1, column 1");
    project.bind(&["--reference", "a=run.json"]).assert_refused("the path repeats");
    project.bind(&["--reference", "a=.env"]).assert_refused("never read");
    project.bind(&["--reference", "nameless"]).assert_refused("NAME=PATH");
    project.write("run.json", project.prepare().stdout);
    project.bind(&[]).assert_refused("\"check-run\"");
}

#[test]
fn a_run_from_elsewhere_must_have_used_the_pinned_values() {
    let project = Project::new(2, &["true"]);
    let run = project.run_checks().json();
    let pinned = ["--any-host", "--expect-settings", &project.digest_of(SETTINGS)];
    for (key, value) in [
        ("max_total_ms", json!(86_400_000)),
        ("environment", json!({"PATH": "/opt"})),
        ("pass_env", json!(["SKIP_TESTS"])),
    ] {
        project.write_json("run.json", &run);
        project.edit("run.json", |run| run["review"][key] = value).bind(&[]);
        project
            .complete(&pinned)
            .assert_refused(&format!("review.{key} is not that of the pinned"));
    }
}

#[test]
fn an_optional_check_and_the_end_time_are_held_to_the_rules_too() {
    let project = Project::new(2, &["true", "false"]);
    project.edit(POLICY, |policy| policy["checks"][1]["required"] = false.into()).run_checks();
    project.bind(&[]);
    assert_eq!(project.complete(&[]).status, 0);
    for (key, value, cause) in [
        ("status", json!("skipped"), "it was not attempted (skipped)"),
        ("status", json!("unsupported"), "it was not attempted (unsupported)"),
        ("duration_ms", json!(65_001), "it outlasted its timeout"),
    ] {
        refuses_value(&project, "run.json", &format!("/results/1/outcome/{key}"), value, cause);
    }
    let unstarted = |run: &mut Value| {
        let outcome = &mut run["results"][1]["outcome"];
        (outcome["spawned"], outcome["process_group_cleanup"]) = (false.into(), "failed".into());
    };
    refuses(&project, "run.json", unstarted, "its clean-up failed");
    let late = |run: &mut Value| shift(&mut run["ended_at_ms"], 300_000);
    refuses(&project, "run.json", late, "the run's end lies in the future");
}
