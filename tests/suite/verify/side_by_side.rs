//! Checks that run at the same time.

use serde_json::{Value, json};

use super::rig::{Rig, check, policy, with};
use crate::support::say_skipped;

/// A check in each of `a` and `b`, which has a kept folder of its own. Nothing unless they are isolated.
fn project(scripts: [&str; 2]) -> Option<Rig> {
    let rig = Rig::bare();
    rig.write("a/file", "").write("b/file", "").trust(&policy(&[check("probe", "true")]));
    if !rig.expect(0, &["verify"]).contains("isolated") {
        say_skipped("checks side by side: this machine does not isolate");
        return None;
    }
    let within = |cwd: &str, script| {
        with(with(check(cwd, script), "cwd", json!(cwd)), "inputs", json!([cwd]))
    };
    let checks = policy(&[within("a", scripts[0]), within("b", scripts[1])]);
    rig.trust(&with(checks, "confine", json!({"keep": ["a/out", "b/out"]})));
    Some(rig)
}

#[test]
fn checks_that_share_nothing_overlap_and_their_output_stays_apart() {
    let script = "basename $PWD; touch out/started; until [ -e out/go ]; do sleep 0.02; done
        basename $PWD";
    let Some(rig) = project([script; 2]) else { return };
    let child = rig.spawn(&["verify", "--show-output"]);
    rig.wait_for("a/out/started");
    rig.wait_for("b/out/started");
    rig.write("a/out/go", "").write("b/out/go", "");
    let ran = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&ran.stderr);
    assert!(said.contains("--- a\na\na\n") && said.contains("--- b\nb\nb\n"), "{said}");
    rig.expect(0, &["status"]);
}

#[test]
fn with_one_job_they_take_turns() {
    let Some(rig) = project(["sleep 0.2"; 2]) else { return };
    let report = rig.run(&["verify", "--jobs", "1", "--format", "json"]).json();
    let ms = |line: &Value, key: &str| line[key].as_u64().unwrap();
    let [a, b] = [&report["checks"][0], &report["checks"][1]];
    assert!(ms(a, "started_at_ms") + ms(a, "duration_ms") <= ms(b, "started_at_ms"));
    rig.expect(2, &["verify", "--jobs", "0"]);
}

#[test]
fn a_check_never_passes_on_what_another_is_still_building() {
    let scripts = ["sleep 0.3; echo new > out/build", "cd ../a; grep old out/build"];
    let Some(rig) = project(scripts) else { return };
    rig.write("a/out/build", "old\n").expect(1, &["verify"]);

    let Some(rig) = project([scripts[0], "cd ../a; grep new out/build"]) else { return };
    rig.write("a/out/build", "old\n").expect(0, &["verify"]);
}

#[test]
fn a_check_that_declares_no_inputs_sees_every_kept_folder() {
    let Some(rig) = project(["true"; 2]) else { return };
    let build = with(check("build", "sleep 0.2; touch out/tool"), "cwd", json!("a"));
    let test = with(check("test", "cd ../a; ! ls */tool"), "cwd", json!("b"));
    rig.trust(&with(policy(&[build, test]), "confine", json!({"keep": ["a/out"]})));
    rig.expect(1, &["verify"]);
}
