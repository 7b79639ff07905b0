//! Running approved checks.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

use super::project::{POLICY, Project, SETTINGS, sha256};
use crate::execution::pty::{PATIENCE, Pty};
use crate::support::Ran;

fn statuses(run: &Value) -> Vec<(&str, Option<&str>)> {
    let results = run["results"].as_array().unwrap().iter();
    results.map(|it| (it["outcome"]["status"].as_str().unwrap(), it["reason"].as_str())).collect()
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "{what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Waits until the process whose id is in `name` is gone, or only waits to be reaped.
fn assert_ended(project: &Project, name: &str) {
    let pid = fs::read_to_string(project.path(name)).unwrap();
    eventually("a process outlived the run", || {
        let state =
            Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
        matches!(state.trim_ascii().first(), None | Some(b'Z'))
    });
}

#[test]
fn a_report_holds_counts_and_hashes_and_never_the_output() {
    let project = Project::new(1, &["cat secret; printf no >&2"]);
    project.write("secret", "CANARY");
    let ran = project.run_checks();
    assert_eq!((ran.status, ran.stderr.as_str(), ran.stdout.contains("CANARY")), (0, "", false));
    let outcome = &ran.json()["results"][0]["outcome"];
    let stream = |text: &str| json!({"observed_bytes": text.len(), "sha256": sha256(text.as_bytes()), "complete": true, "hash_scope": "complete-stream"});
    assert_eq!((&outcome["stdout"], &outcome["stderr"]), (&stream("CANARY"), &stream("no")));

    let shown = project.run_approved(&project.approval(), &["--show-output"]);
    assert!(shown.stderr.contains("CANARY") && !shown.stdout.contains("CANARY"));
}

#[test]
fn only_required_checks_decide_and_all_of_them_run() {
    let project = Project::new(1, &["exit 3", "true"]);
    let ran = project.run_checks();
    assert_eq!((ran.status, statuses(&ran.json())), (1, vec![("failed", None), ("passed", None)]));
    assert!(ran.stderr.contains("c0: failed with exit code 3"), "{ran:?}");
    project.edit(POLICY, |it| it["checks"][0]["required"] = false.into());
    assert_eq!(project.run_checks().status, 0);
    project.bind(&[]);
    assert_eq!(project.complete(&[]).status, 0);
}

#[test]
fn nothing_is_launched_without_both_flags_and_the_right_digest() {
    let project = Project::new(1, &["touch ran"]);
    let review = project.prepare().json();
    let approval = review["approval_digest"].as_str().unwrap();
    project
        .run(&["checks", "run", "--allow-unsandboxed"])
        .assert_refused("run `holdshort checks prepare`");
    project
        .run(&["checks", "run", "--approve-review", approval])
        .assert_refused("--allow-unsandboxed");
    project
        .run_approved(review["plan"]["review_digest"].as_str().unwrap(), &[])
        .assert_refused("approves nothing");
    assert!(!project.path("ran").exists());
}

#[test]
fn any_change_after_the_review_voids_the_approval() {
    for name in [POLICY, SETTINGS, "bin/sh", "src/a"] {
        let project = Project::new(1, &["touch ran"]);
        project.write("bin/sh", fs::read("/bin/sh").unwrap());
        project.chmod("bin/sh", 0o755);
        let approval = project
            .edit(SETTINGS, |it| it["tools"]["sh"] = json!(project.path("bin/sh")))
            .approval();
        project.write(name, [fs::read(project.path(name)).unwrap(), b" ".to_vec()].concat());
        project.run_approved(&approval, &[]).assert_refused("does not match");
        assert!(!project.path("ran").exists(), "{name}");
    }
}

#[test]
fn an_edit_that_keeps_size_and_time_invalidates_the_run() {
    let project =
        Project::new(1, &["cp -p src/a old; printf two > src/a; touch -r old src/a", "touch ran"]);
    let ran = project.run_checks();
    let run = ran.json();
    assert_eq!(statuses(&run), [("passed", None), ("skipped", Some("InputRevalidation"))]);
    assert_eq!(
        (ran.status, &run["inputs_current"], &run["checks_passed"]),
        (1, &json!(false), &json!(false))
    );
    assert!(ran.stderr.contains("changed src/a") && !project.path("ran").exists(), "{ran:?}");
}

#[test]
fn an_invalidated_run_names_what_changed() {
    for (script, named) in [
        ("touch src/new; rm src/a", "added src/new; removed src/a"),
        ("ln -s a src/link", "src/link"),
        ("echo >> .agentic/checks.json", "the policy changed"),
        ("echo >> .agentic/check-execution.json", "the settings changed"),
    ] {
        let ran = Project::new(1, &[script]).run_checks();
        assert!(ran.status == 1 && ran.stderr.contains(named), "{ran:?}");
    }
}

#[test]
fn a_cache_in_an_excluded_folder_invalidates_nothing() {
    let project = Project::new(2, &["mkdir src/cache; touch src/cache/x src/a.pyc", "true"]);
    project.edit(POLICY, |it| it["exclude"] = json!(["src/cache", "**/*.pyc"]));
    assert_eq!(project.run_checks().status, 0);
    project.bind(&[]);
    assert_eq!(project.complete(&[]).status, 0);
}

#[test]
fn nothing_in_a_checks_group_outlives_it() {
    let grandchild = "sleep 600 & echo $! > pid";
    for (rest, status) in [("true", "passed"), ("yes", "output-limit"), ("sleep 600", "timeout")] {
        let project = Project::new(1, &[&format!("trap '' TERM; {grandchild}; {rest}")]);
        if status == "timeout" {
            project.edit(POLICY, |it| it["checks"][0]["timeout_ms"] = 2000.into());
        }
        let run = project.run_checks().json();
        assert_eq!(statuses(&run), [(status, None)]);
        assert_ended(&project, "pid");
        let outcome = &run["results"][0]["outcome"];
        assert_eq!(outcome["direct_child_reaped"], true);
        assert_eq!(
            outcome["stdout"]["observed_bytes"],
            if status == "output-limit" { 65537 } else { 0 }
        );
        assert!(outcome["duration_ms"].as_u64().unwrap() < 60_000);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_that_escapes_with_the_pipes_stops_the_run() {
    let escape = "setsid sh -c 'touch out; while [ -e out ]; do sleep 0.1; done' & while [ ! -e out ]; do sleep 0.1; done";
    let run = Project::new(1, &[escape, "true"]).run_checks().json();
    assert_eq!(
        statuses(&run),
        [("execution-error", None), ("skipped", Some("SupervisorIntegrity"))]
    );
}

#[test]
fn a_spent_budget_skips_the_rest() {
    let project = Project::new(1, &["sleep 600", "true"]);
    let run = project.edit(SETTINGS, |it| it["max_total_ms"] = 1000.into()).run_checks().json();
    assert_eq!(statuses(&run), [("timeout", None), ("skipped", Some("BudgetExhausted"))]);
}

#[test]
fn a_signal_ends_the_check_and_skips_the_rest() {
    let project = Project::new(1, &["echo $$ > pid; touch started; sleep 600", "true"]);
    let mut command = project.run_command(&project.approval(), &[]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("the check did not start", || project.path("started").exists());
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::TERM,
    )
    .unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!(
        statuses(&ran.json()),
        [("execution-error", None), ("skipped", Some("SupervisorIntegrity"))]
    );
    assert!(ran.status == 1 && ran.stderr.contains("cancelled"));
    assert_ended(&project, "pid");
}

#[test]
fn a_passed_variable_reaches_the_check_and_no_report() {
    let project = Project::new(2, &["echo \"$TOKEN/$OTHER/${UNSET-unset}\" > seen"]);
    project.edit(SETTINGS, |it| it["pass_env"] = json!(["TOKEN", "UNSET"]));
    let mut command = project.run_command(&project.approval(), &[]);
    let ran = Ran::from(command.env("TOKEN", "CANARY").env("OTHER", "leak").output().unwrap());
    assert_eq!(fs::read_to_string(project.path("seen")).unwrap(), "CANARY//unset\n");
    assert_eq!(ran.json()["review"]["pass_env"], json!(["TOKEN", "UNSET"]));
    assert!(!ran.stdout.contains("CANARY"));
    project
        .edit(SETTINGS, |it| it["pass_env"] = json!(["PATH"]))
        .prepare()
        .assert_refused("also in \"environment\"");
}

#[test]
fn a_tool_starts_by_its_requested_path_in_its_folder() {
    let project = Project::new(2, &["true"]);
    project.use_script("#!/bin/sh\necho \"$0 $(pwd -P)\" > ../seen\n");
    std::os::unix::fs::symlink("tool", project.path("bin/proxy")).unwrap();
    project.edit(SETTINGS, |it| it["tools"]["sh"] = json!(project.path("bin/proxy")));
    assert_eq!(
        project.edit(POLICY, |it| it["checks"][0]["cwd"] = "src".into()).run_checks().status,
        0
    );
    let expected = format!("{0}/bin/proxy {0}/src\n", project.root().display());
    assert_eq!(fs::read_to_string(project.path("seen")).unwrap(), expected);
}

#[test]
fn progress_shows_on_a_terminal() {
    let project = Project::new(1, &["true", "false"]);
    let mut terminal = Pty::new();
    let child = terminal.spawn(project.run_command(&project.approval(), &[]));
    for line in
        ["[1/2] c0: sh -c true", "[1/2] c0: passed", "[2/2] c1: sh -c false", "[2/2] c1: failed"]
    {
        terminal.expect(line);
    }
    assert_eq!(terminal.finish(child).status, 1);
}

#[test]
fn a_long_snapshot_shows_progress_on_a_terminal() {
    let project = Project::new(2, &["true"]);
    for name in ["src/b", "src/c"] {
        fs::File::create(project.path(name)).unwrap().set_len(4 << 30).unwrap();
    }
    let mut terminal = Pty::new();
    let mut child = terminal.spawn(project.command(&["checks", "plan"]));
    terminal.expect(" of 8589 MB");
    child.kill().unwrap();
    child.wait().unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_that_outlives_an_optional_check_fails_the_run() {
    let escape = "setsid sh -c 'touch out; while [ -e out ]; do sleep 0.1; done' & while [ ! -e out ]; do sleep 0.1; done";
    for (rest, status) in [("sleep 600", "timeout"), ("yes", "output-limit"), ("false", "failed")] {
        for (before, exit, reason) in [(escape, 1, Some("SupervisorIntegrity")), (":", 0, None)] {
            let project = Project::new(1, &[&format!("{before}; {rest}"), "true"]);
            project.edit(POLICY, |it| {
                (it["checks"][0]["required"], it["checks"][0]["timeout_ms"]) =
                    (false.into(), 3000.into());
            });
            let ran = project.run_checks();
            let second = (if exit == 0 { "passed" } else { "skipped" }, reason);
            assert_eq!((ran.status, statuses(&ran.json())), (exit, vec![(status, None), second]));
        }
    }
}

#[test]
fn a_check_that_cannot_start_names_its_program_and_the_cause() {
    let project = Project::new(2, &["true"]);
    project.write("bin/broken", "\x7fELF");
    project.chmod("bin/broken", 0o755);
    let ran = project
        .edit(SETTINGS, |it| it["tools"]["sh"] = json!(project.path("bin/broken")))
        .run_checks();
    let cause = format!(
        "check c0: {} could not be started: Exec format error",
        project.path("bin/broken").display()
    );
    assert!(ran.status == 1 && ran.stderr.starts_with(&cause), "{ran:?}");
}
