//! The program where package managers put it.

use super::{CLAUDE, INIT, decision, project};
use crate::support::{BINARY, Ran};
use crate::verify::rig::Rig;

const DOCTOR: &[&str] = &["doctor", "--agent", "claude"];

/// Copies the program into `folder`.
fn install(rig: &Rig, folder: &str) -> String {
    rig.sh(&format!("mkdir -p {folder} && cp '{BINARY}' {folder}/holdshort"));
    rig.path(folder).canonicalize().unwrap().join("holdshort").display().to_string()
}

#[track_caller]
fn says(rig: &Rig, program: &str, arguments: &[&str], status: i32, words: &str) {
    let ran = Ran::from(rig.program(program, arguments).output().unwrap());
    assert!(ran.status == status && ran.stdout.contains(words), "{words:?}: {ran:?}");
}

#[test]
fn the_npm_launcher_on_path_counts_as_its_own_program_and_no_hook_names_it() {
    for within in ["", "holdshort/node_modules/"] {
        let mut rig = project();
        let launcher = "lib/node_modules/holdshort/bin/holdshort.js";
        rig.script(&format!("../npm/{launcher}"), "#!/usr/bin/env node\n");
        rig.sh(&format!("mkdir ../npm/bin && ln -s ../{launcher} ../npm/bin/holdshort"));
        rig.set("PATH", &format!("{}:/usr/bin:/bin", rig.scratch.path("npm/bin").display()));
        let own = install(&rig, &format!("../npm/lib/node_modules/{within}@holdshort/any/bin"));
        says(&rig, &own, INIT, 0, "is set up");
        assert!(rig.read(CLAUDE).contains(&format!("'{own}' hook claude")));
        says(&rig, &own, DOCTOR, 0, "npm/bin/holdshort is on PATH");
        rig.says(1, DOCTOR, "PATH leads to another copy");
    }
}

#[test]
fn a_copy_that_a_build_can_replace_is_not_well() {
    let rig = project();
    for (folder, words) in [
        (".venv/bin", "lies in the project"),
        ("../home/.npm/_npx/0/node_modules/@holdshort/any/bin", "lies in a cache"),
        ("../home/.cache/uv/archive-v0/0/bin", "lies in a cache"),
    ] {
        let own = install(&rig, folder);
        says(&rig, &own, INIT, 0, words);
        says(&rig, &own, DOCTOR, 1, words);
    }
    let own = install(&rig, "../home/.cargo/bin");
    says(&rig, &own, DOCTOR, 1, "PATH leads to another copy");
}

#[test]
fn an_installed_copy_is_protected() {
    let rig = project();
    rig.expect(0, INIT);
    rig.write(".venv/bin/holdshort", "").write("src/holdshort", "");
    rig.write("python/holdshort/a.py", "").script("unpacked/holdshort", "#!/bin/sh\n");
    rig.expect(0, &["allow", "strip *"]);
    for (command, expected) in [
        ("cp src/a .venv/bin/holdshort", "ask"),
        ("cp src/holdshort .venv/bin", "ask"),
        ("rm .venv/bin/holdshort", "ask"),
        ("mv .venv/bin .venv/old", "ask"),
        ("echo > node_modules/@holdshort/linux-x64/bin/holdshort", "ask"),
        ("ln -s ../../src/a node_modules/.bin/holdshort", "ask"),
        ("touch .venv/Scripts/Holdshort.exe", "ask"),
        ("ls -l .venv/bin/holdshort", "allow"),
        ("cp src/a unpacked/holdshort", "ask"),
        ("strip unpacked/holdshort", "ask"),
        ("mv unpacked old", "ask"),
        ("cp src/a /tmp/removed/holdshort", "ask"),
        ("strip holdshort", "allow"),
        ("cargo test -p holdshort", "allow"),
        ("touch python/holdshort python/holdshort/a.py .venv/bin/other", "allow"),
    ] {
        assert_eq!(decision(&rig, command), expected, "{command}");
    }
}

#[test]
fn a_shim_on_path_is_well_if_it_starts_this_release() {
    let mut rig = project();
    rig.expect(0, INIT);
    rig.set("PATH", &format!("{}:/usr/bin:/bin", rig.scratch.path("shims").display()));
    rig.script("../shims/holdshort", "#!/bin/sh\necho holdshort 0.0.1\n");
    rig.says(1, DOCTOR, "PATH leads to another copy");
    rig.script("../shims/holdshort", &format!("#!/bin/sh\nexec '{BINARY}' \"$@\"\n"));
    rig.says(0, DOCTOR, "shims/holdshort is on PATH");
    rig.sh("cd ../shims && mv holdshort volta-shim && ln -s volta-shim holdshort");
    rig.says(0, DOCTOR, "shims/holdshort is on PATH");
}

#[test]
fn usage_errors_escape_what_would_act_on_a_terminal() {
    let rig = project();
    let hostile = "a\u{202e}b\u{9b}c\nd\u{1b}[2J";
    for arguments in [&[hostile][..], &["doctor", hostile], &["log", "-n", hostile]] {
        rig.says(2, arguments, r"a\u{202e}b\u{9b}c\nd\u{1b}[2J");
    }
}
