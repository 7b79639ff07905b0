//! A first policy and settings.

use std::fs;

use serde_json::json;

use super::project::{POLICY, Project, SETTINGS};
use crate::support::Ran;

fn bare() -> Project {
    let project = Project::new(2, &["true"]);
    fs::remove_dir_all(project.path(".agentic")).unwrap();
    project
}

fn init(project: &Project, command: &[&str]) -> Ran {
    let mut command = project.command(&[&["checks", "init", "--"], command].concat());
    command
        .env("PATH", "/usr/bin:.:/bin:/usr/bin")
        .env("API_TOKEN", "CANARY")
        .output()
        .unwrap()
        .into()
}

fn excluded(project: &Project) -> serde_json::Value {
    project.run(&["checks", "plan"]).json()["excluded"].clone()
}

#[test]
fn it_leads_to_completion_with_no_edit_and_runs_nothing() {
    let project = bare();
    for name in [
        "old/.git/HEAD",
        "web/node_modules/x/i.js",
        "src/__pycache__/a.pyc",
        ".env",
        ".env.example",
        "api/.ENV.prod",
    ] {
        project.write(name, "x");
    }
    let ran = init(&project, &["sh", "-c", "mkdir target"]);
    assert_eq!((ran.status, ran.stderr.as_str(), project.path("target").exists()), (0, "", false));
    for line in [
        "exclude   **/node_modules removes web/node_modules\n",
        "next      holdshort checks prepare --format text\n",
    ] {
        assert!(ran.stdout.contains(line), "{ran:?}");
    }
    let expected = [
        SETTINGS,
        ".agentic/runs",
        ".env",
        "api/.ENV.prod",
        "old/.git",
        "src/__pycache__",
        "web/node_modules",
    ];
    assert_eq!(excluded(&project), json!(expected));
    let settings = project.read_json(SETTINGS);
    assert_eq!(settings["environment"]["PATH"], "/usr/bin:/bin");
    assert!(!settings.to_string().contains("CANARY"));

    project.write(".agentic/runs/run.json", project.run_approved(&project.approval(), &[]).stdout);
    let manifest = ".agentic/runs/evidence.json";
    project.write(
        manifest,
        project.run(&["checks", "evidence", "--run", ".agentic/runs/run.json"]).stdout,
    );
    let ran = project.run(&[
        "checks",
        "complete",
        "--evidence",
        manifest,
        "--approve-evidence",
        &project.digest_of(manifest),
    ]);
    assert_eq!(ran.status, 0, "{ran:?}");

    // A team-mate's clone has no such settings.
    let (approval, pinned) = (project.digest_of(manifest), project.digest_of(SETTINGS));
    fs::remove_file(project.path(SETTINGS)).unwrap();
    let complete = ["checks", "complete", "--evidence", manifest, "--approve-evidence", &approval];
    let ran = project.run(&[&complete[..], &["--any-host", "--expect-settings", &pinned]].concat());
    assert_eq!(ran.status, 0, "{ran:?}");
}

#[test]
fn without_a_repository_no_ignore_file_is_used() {
    let project = bare();
    project.write(".gitignore", "src\n");
    let ran = init(&project, &["true"]);
    assert!(ran.stdout.contains("not used  .gitignore: no git repository"), "{ran:?}");
    assert_eq!(excluded(&project), json!([SETTINGS, ".agentic/runs"]));
}

#[test]
fn version_managers_keep_their_variables_and_not_their_tokens() {
    let project = bare();
    let kept = ["ASDF_NODEJS_VERSION", "COREPACK_HOME", "MISE_DATA_DIR", "NVM_DIR", "VOLTA_HOME"];
    let mut command = project.command(&["checks", "init", "--", "/bin/sh"]);
    command.env_clear().envs(kept.map(|name| (name, "x")));
    command.env("MISE_GITHUB_TOKEN", "x").env("COREPACK_NPM_TOKEN", "x").output().unwrap();
    let mut expected = json!({"PATH": "/usr/bin:/bin"});
    kept.iter().for_each(|name| expected[name] = "x".into());
    assert_eq!(project.read_json(SETTINGS)["environment"], expected);
}

#[test]
fn the_next_command_is_safe_to_paste() {
    for (target, shown) in [("a $(b) `c`", "'a $(b) `c`'"), ("it's", "TARGET"), ("a/b", "a/b")] {
        let project = bare();
        project.write(&format!("{target}/a"), "x");
        let ran = project.run(&["checks", "init", target, "--", "/bin/sh"]);
        assert!(ran.stdout.contains(&format!("prepare {shown} --format text\n")), "{ran:?}");
    }
}

#[test]
fn a_folder_that_may_be_source_is_excluded_only_on_a_guess_that_nothing_contradicts() {
    for (gitignore, script, expected) in [
        ("", "true", json!([SETTINGS, ".agentic/runs", "build"])),
        ("", "./build/test.sh", json!([SETTINGS, ".agentic/runs"])),
        ("node_modules/", "true", json!([SETTINGS, ".agentic/runs"])),
    ] {
        let project = bare();
        project.write("build/test.sh", "").write(".gitignore", gitignore);
        init(&project, &["sh", script]);
        assert_eq!(excluded(&project), expected);
    }
}

#[test]
fn it_never_overwrites_and_writes_nothing_when_it_refuses() {
    for (existing, other) in [(POLICY, SETTINGS), (SETTINGS, POLICY)] {
        let project = bare();
        project.write(existing, "mine");
        init(&project, &["true"]).assert_refused("never overwrites");
        assert_eq!(fs::read(project.path(existing)).unwrap(), b"mine");
        assert!(!project.path(other).exists());
    }
    let project = bare();
    init(&project, &["npm test"]).assert_refused("not found on PATH");
    init(&project, &["./src/a"]).assert_refused("no execute bit");
    init(&project, &["sh", "-c", "a\nb"]).assert_refused("control character");
    assert!(!project.path(".agentic").exists());
    std::os::unix::fs::symlink("src", project.path(".agentic")).unwrap();
    init(&project, &["true"]).assert_refused("symbolic link");
}

#[test]
fn it_resolves_a_path_from_the_target_and_warns_of_what_a_plan_would_refuse() {
    let project = bare();
    project.write(".venv/bin/g++", "#!/bin/sh\n").write("back\\slash", "");
    project.chmod(".venv/bin/g++", 0o755);
    let ran = init(&project, &["./.venv/bin/g++", "-q"]);
    assert!(ran.stderr.contains("back\\slash: backslash in a path"), "{ran:?}");
    assert_eq!(project.read_json(SETTINGS)["tools"], json!({"g__": project.path(".venv/bin/g++")}));
    assert_eq!(project.read_json(POLICY)["checks"][0]["argv"], json!(["g__", "-q"]));
}
