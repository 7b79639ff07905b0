//! `verify` observes little between checks, and still misses no change.

use serde_json::{Value, json};

use super::rig::{Rig, check, policy, with};

/// A check in each of these directories, and a `versions` command that prints `out/version`.
fn project(checks: &[(&str, &str)]) -> Rig {
    let rig = Rig::bare();
    let checks = checks.iter().enumerate().map(|(index, (cwd, script))| {
        rig.write(&format!("{cwd}/file"), "");
        with(check(&format!("c{index}"), script), "cwd", json!(cwd))
    });
    let checks: Vec<Value> = checks.collect();
    rig.write("out/version", "1\n");
    rig.trust(&with(policy(&checks), "versions", json!([["cat", "../out/version"]])));
    rig
}

/// How often the `versions` command was launched, at any level of confinement.
fn launches(rig: &mut Rig, command: &str) -> usize {
    rig.set("HOLDSHORT_TRACE", "1");
    let trace = rig.run(&[command]).stderr;
    trace.lines().filter(|line| line.contains("launch") && line.contains("out/version")).count()
}

#[test]
fn launches_of_a_versions_command_grow_linearly() {
    let mut rig = project(&["a", "b", "c", "d", "e"].map(|cwd| (cwd, "true")));
    let once_each = launches(&mut rig, "status");
    assert!(once_each >= 5);
    // Before and after each check, and at the end for all but the last.
    assert_eq!(launches(&mut rig, "verify"), once_each / 5 * 14);
    assert_eq!(launches(&mut rig, "verify"), once_each);

    let mut rig = project(&[("a", "true"); 5]);
    assert_eq!(launches(&mut rig, "verify"), once_each / 5 * 6);
}

#[test]
fn a_later_check_that_changes_the_toolchain_makes_an_earlier_pass_stale() {
    let rig = project(&[("a", "true"), ("b", "echo 2 > ../out/version")]);
    let said = rig.expect(3, &["verify"]);
    assert!(said.contains("c0  a toolchain's version changed"), "{said}");
    assert!(said.contains("c1  while it ran: a toolchain's version changed"), "{said}");
}

#[test]
fn a_pass_on_a_toolchain_that_was_there_only_in_between_does_not_count() {
    let rig = project(&[
        ("a", "echo 2 > ../out/version"),
        ("b", "grep 2 ../out/version"),
        ("c", "echo 1 > ../out/version"),
    ]);
    rig.expect(3, &["verify"]);
    rig.expect(3, &["status", "c1"]);
}
