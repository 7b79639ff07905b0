//! Everyday ways in which old evidence, or the wrong code, could pass for the present.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use holdshort_evaluator::base::digest::Digest;
use serde_json::json;

use super::rig::{PAUSE, Rig, TEST, check, path, policy, with};

const PACKAGES: &str = "lib/python3.12/site-packages";

fn pytest() -> serde_json::Value {
    policy(&[json!({"id": "test", "argv": ["pytest"]})])
}

/// As `python -m venv` and `pip install pytest` leave it: the script names its own interpreter.
fn install(rig: &Rig, environment: &str) {
    let python = rig.path(&format!("{environment}/bin/python"));
    rig.script(&format!("{environment}/bin/pytest"), &format!("#!{}\n", python.display()));
    rig.write(&format!("{environment}/pyvenv.cfg"), "").sh(&format!("ln -s /bin/sh {python:?}"));
    rig.write(&format!("{environment}/{PACKAGES}/flask-3.0.dist-info/RECORD"), "one");
}

#[test]
fn an_env_file_counts_whether_or_not_it_is_tracked() {
    let rig = Rig::new();
    rig.write("tests/.env", "A=1").commit().write(".env", "SECRET=1").expect(0, &["verify"]);
    rig.write(".env", "SECRET=2").says(3, &["status"], "changed .env (ignored)");
    rig.write("tests/.env", "A=2").says(3, &["status"], "changed tests/.env");
}

#[test]
fn an_upgraded_dependency_is_noticed() {
    let rig = Rig::with(&pytest());
    install(&rig, ".venv");
    rig.write("node_modules/.package-lock.json", "1").expect(0, &["verify"]);
    rig.write(&format!(".venv/{PACKAGES}/flask-3.0.dist-info/RECORD"), "two");
    rig.says(3, &["status"], "a watched file changed").expect(0, &["verify"]);
    rig.write("node_modules/.package-lock.json", "2").says(
        3,
        &["status"],
        "a watched file changed",
    );
}

#[test]
fn an_upgrade_in_an_environment_outside_the_project_is_noticed() {
    let mut rig = Rig::with(&pytest());
    install(&rig, "../env");
    rig.set("PATH", &format!("{}:{}", rig.scratch.path("env/bin").display(), path()));
    rig.expect(0, &["verify"]);
    rig.sh(&format!("cd ../env/{PACKAGES}; mv flask-3.0.dist-info flask-3.1.dist-info"));
    rig.says(3, &["status"], "that tool's packages changed");
}

#[test]
fn watch_takes_globs_and_refuses_what_it_cannot_cover() {
    let watching = |glob: &str| with(policy(&[check("test", TEST)]), "watch", json!([glob]));
    let rig = Rig::with(&watching("node_modules/**/*.node"));
    rig.write("node_modules/a/b/c.node", "1").expect(0, &["verify"]);
    rig.write("node_modules/a/b/c.js", "").expect(0, &["status"]);
    rig.write("node_modules/d.node", "").expect(3, &["status"]);
    rig.trust(&watching("node_modules")).says(2, &["status"], "as in \"node_modules/**\"");
}

#[test]
fn a_watch_list_does_not_blind_a_check_that_is_added_later() {
    // As the first release's `init` wrote it, for checks at the top.
    let frozen = json!(["node_modules/{.package-lock.json,.yarn-integrity,.yarn-state.yml}"]);
    let mut later = check("web", "true");
    later["cwd"] = json!("web/app");
    let rig = Rig::bare();
    rig.write("web/app/a", "").write("web/.gitignore", "node_modules\n");
    rig.trust(&with(policy(&[check("test", "true"), later]), "watch", frozen));
    for folder in ["web/app", "web"] {
        let record = format!("{folder}/node_modules/.package-lock.json");
        rig.write(&record, "1").expect(0, &["verify", "web"]);
        rig.write(&record, "2").says(3, &["status", "web"], "a watched file changed");
    }
}

#[test]
fn a_missing_policy_points_to_the_daily_commands() {
    let hint = "`holdshort init` or `holdshort checks add test -- COMMAND`";
    Rig::bare().says(2, &["checks", "plan"], hint);
}

#[test]
fn a_shim_that_switches_its_toolchain_is_noticed() {
    let mut rig = Rig::bare();
    let chosen = rig.scratch.path("home/.pyenv/version");
    rig.script("../home/.pyenv/shims/python3", &format!("#!/bin/sh\ncat {chosen:?}\n"));
    rig.set("PATH", &format!("{}:{}", rig.scratch.path("home/.pyenv/shims").display(), path()));
    rig.write("../home/.pyenv/version", "3.11")
        .expect(0, &["checks", "add", "test", "--", "python3"]);
    rig.expect(0, &["trust", "--yes", "--unconfined"]);
    rig.expect(0, &["verify"]);
    rig.write("../home/.pyenv/version", "3.12").says(
        3,
        &["status"],
        "a toolchain's version changed",
    );
    // A default command that fails is no error, unlike one that the policy lists.
    rig.sh("rm ../home/.pyenv/version").says(3, &["status"], "a toolchain's version changed");
    let listed = json!([["python3", "--version"]]);
    rig.trust(&with(policy(&[check("test", TEST)]), "versions", listed)).says(
        2,
        &["status"],
        "versions: python3 --version: it failed",
    );
}

#[test]
fn another_checkouts_environment_is_refused() {
    for (make, folder) in [
        ("git worktree add -q ../other", "other"),
        ("git worktree add -q out/nested", "app/out/nested"),
        ("git clone -q . ../other", "other"),
    ] {
        let mut rig = Rig::with(&pytest());
        install(&rig, ".venv");
        let main = rig.sh(make).folder.clone();
        let fix =
            format!("another checkout, {}, so a check would test the code there", main.display());
        rig.folder = rig.scratch.path(folder);
        rig.expect(0, &["trust", "--yes", "--unconfined"]);

        rig.set("PATH", &format!("{}/.venv/bin:{}", main.display(), path()));
        rig.says(2, &["verify"], &fix).says(
            2,
            &["status"],
            "install the dependencies in this checkout",
        );
        rig.sh(&format!("ln -s {main:?}/.venv .venv")).says(2, &["verify"], &fix);
        rig.sh(&format!("rm .venv; cp -R {main:?}/.venv .venv")).says(2, &["verify"], &fix);

        install(rig.sh("rm -r .venv"), ".venv");
        rig.expect(0, &["verify"]);
        let (pth, url) =
            (format!(".venv/{PACKAGES}/app.pth"), format!("file://{}", main.display()));
        rig.write(&pth, format!("{}/src\n", main.display())).says(2, &["status"], &fix);
        rig.write(&pth, format!("{}/src\n", rig.folder.display())).expect(0, &["verify"]);
        let record = json!({"url": url.replace("app", "%61pp"), "dir_info": {"editable": true}});
        rig.write(&format!(".venv/{PACKAGES}/app-1.dist-info/direct_url.json"), record.to_string());
        rig.says(2, &["status"], &fix);
    }
}

#[test]
fn a_script_cannot_reach_another_checkouts_tools_through_path() {
    let mut rig = Rig::with(&policy(&[check("test", "pytest")]));
    install(&rig, ".venv");
    rig.sh("git worktree add -q ../other");
    rig.set("PATH", &format!("{}:{}", rig.path(".venv/bin").display(), path()));
    rig.folder = rig.scratch.path("other");
    rig.says(1, &["verify"], "not found");
}

#[test]
fn a_nested_worktree_may_not_borrow_node_modules() {
    let mut rig = Rig::new();
    rig.write("package.json", "{}")
        .commit()
        .sh("mkdir node_modules; git worktree add -q out/nested");
    rig.folder.push("out/nested");
    rig.says(2, &["verify"], "node_modules: it leads into another checkout");
    rig.sh("mkdir node_modules").expect(0, &["verify"]);
}

/// Builds as `make` does, and tests what was built.
const MAKE: &str =
    "if [ ! -e out/a ] || [ src/a -nt out/a ]; then cp src/a out/a; fi; ! grep bad out/a";

#[test]
fn an_older_file_moved_into_place_is_built_afresh() {
    let rig = Rig::with(&policy(&[check("test", MAKE)]));
    rig.write("../older", "bad\n").expect(0, &["verify"]);
    rig.write("out/cached", "").write("src/b", "").expect(0, &["verify"]);
    assert!(rig.path("out/cached").exists(), "an ordinary edit keeps the cache");
    rig.sh("mv ../older src/a");
    rig.trust(&policy(&[check("test", &format!("mkdir -p out; {MAKE}"))]));
    rig.says(1, &["verify"], "older bytes were put in place of src/a");
    assert!(rig.path("out/cached").exists());
}

#[test]
fn a_build_from_before_the_clock_was_set_back_does_not_pass() {
    let rig = Rig::with(&policy(&[check("test", MAKE)]));
    rig.expect(0, &["verify"]);
    // As a run leaves things while the clock is an hour ahead.
    let ahead = SystemTime::now() + Duration::from_secs(3_600);
    File::open(rig.path("out/a")).unwrap().set_modified(ahead).unwrap();
    let mut records = fs::read_dir(rig.state("v1/latest")).unwrap().map(|it| it.unwrap().path());
    let path = records.find(|it| fs::read_to_string(it).unwrap().contains("latest_ms")).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    let mut build: serde_json::Value =
        serde_json::from_str(text.split_once('\n').unwrap().1).unwrap();
    build["latest_ms"] = json!(ahead.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_millis());
    let (name, body) = (path.file_name().unwrap().as_encoded_bytes(), build.to_string());
    let seal = Digest::frame("holdshort-state-record-v1", [name, body.as_bytes()]);
    fs::write(&path, format!("{seal}\n{body}")).unwrap();

    rig.write("src/b", "").expect(0, &["verify"]);
    rig.write("src/a", "bad\n").expect(1, &["verify"]);
}

#[test]
fn a_build_made_by_hand_is_not_taken_for_a_backdated_file() {
    let rig = Rig::with(&policy(&[check("test", MAKE)]));
    rig.sh("cp src/a out/a; echo bad > src/a; touch -t 200101010000 src/a").expect(1, &["verify"]);
}

#[test]
fn an_edit_made_during_a_build_is_built_next_time() {
    let script = format!(
        "cp src/a out/read; {PAUSE}; [ out/a -nt src/a ] || cp out/read out/a; ! grep bad out/a"
    );
    let rig = Rig::with(&policy(&[check("test", &script)]));
    assert_eq!(rig.during_a_run(|_| _ = rig.write("src/a", "bad\n").sh("sleep 0.05")).status, 3);
    rig.expect(1, &["verify"]);
}

#[test]
fn keep_is_never_reached_through_a_link() {
    let mut policy = policy(&[check("test", "true")]);
    policy["confine"]["keep"] = json!(["out/cache"]);
    let rig = Rig::with(&policy);
    rig.write("../older", "old").write("../precious/cache/file", "").expect(0, &["verify"]);
    rig.sh("rm -r out; ln -s ../precious out; mv ../older src/a").says(2, &["verify"], "link");
    assert!(rig.scratch.path("precious/cache/file").exists());
}

#[test]
fn a_nested_worktree_needs_no_packages_where_the_main_one_has_none() {
    let mut rig = Rig::new();
    rig.write("package.json", "{}").commit().sh("git worktree add -q out/nested");
    rig.folder.push("out/nested");
    rig.expect(0, &["verify"]);
}
