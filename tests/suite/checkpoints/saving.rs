//! A hook saves what a command would destroy before it allows that command.

use super::*;
use crate::agents::{on, shell};

#[test]
fn a_file_that_was_made_and_destroyed_in_one_turn_comes_back() {
    let rig = project_allowing(&[
        "rm -r data",
        "git restore *",
        "git checkout *",
        "git clean -fx",
        "git stash",
    ]);
    prompt(&rig);
    let cases = [
        ("dev.db", "rm dev.db"),
        ("data/deep/rows", "rm -r data"),
        ("target.db", "mv dev.db target.db"),
        ("copied", "cp .gitignore copied"),
        ("notes", "echo gone > notes"),
        ("notes", "{ echo gone; } >> other > notes"),
        ("src/a", "git restore src/a"),
        ("src/a", "git checkout -- src/a"),
        ("src/a", "git stash"),
        ("scratch.db", "git clean -fx"),
        #[cfg(target_os = "linux")]
        ("edited", "sed -i 's/.*//' edited"),
    ];
    for (name, command) in cases {
        rig.write(name, command);
        assert_eq!(on(&rig, "claude", command), "allow", "{command}");
        rig.sh(command);
        undo(&rig, &[&newest(&rig), "--", name]);
        assert_eq!(rig.read(name), command);
    }
    rig.says(0, &["undo", "--list"], "before claude's command: dev.db");
}

#[test]
fn undo_finds_such_a_file_by_its_path_alone() {
    let rig = project();
    prompt(&rig);
    rig.write("dev.db", "rows").write("other", "stays");
    assert_eq!(on(&rig, "claude", "rm dev.db"), "allow");
    rig.sh("rm dev.db");
    stop(&rig);
    undo(&rig, &["--", "dev.db"]);
    assert_eq!([rig.read("dev.db"), rig.read("other")], ["rows", "stays"]);
}

#[test]
fn what_cannot_be_saved_is_not_allowed() {
    let rig = project_allowing(&["rm -r *", "git clean -fx", "git clean -f"]);
    sparse(&rig, "data/large.db", 17);
    sparse(&rig, "huge", 129);
    rig.sh("ln -s data/large.db link; mkdir -p outer/deep; git init -q outer/deep/repository");
    for command in ["rm data/large.db", "rm huge", "echo > link", "mv src/a data/large.db"] {
        assert_eq!(on(&rig, "claude", command), "ask", "{command}");
        rig.says(1, &["decide", command], "too large for a checkpoint");
    }
    for command in ["rm -r data", "rm -r outer", "git clean -fx", "git clean -f", "mv huge src/a"] {
        assert_eq!(on(&rig, "claude", command), "ask", "{command}");
    }
    assert_eq!(on(&rig, "codex", "rm data/large.db"), "deny");
    sparse(&rig, "node_modules/large", 17);
    sparse(&rig, "untracked", 17);
    rig.sh("rm huge");
    assert_eq!(on(&rig, "claude", "git clean -fx"), "ask");
    for command in
        ["rm link", "rm node_modules/large", "rm -r node_modules", "rm untracked", "git clean -f"]
    {
        assert_eq!(on(&rig, "claude", command), "allow", "{command}");
        rig.expect(0, &["decide", command]);
    }
}

#[test]
fn a_file_outside_the_project_is_not_destroyed_whatever_the_rules_make_writable() {
    let rig = project();
    let rules = json!({
        "format_version": 1, "kind": "command-rules", "presets": ["read", "edit"], "paths": {"write": ["~/notes"]}
    });
    rig.write(RULES, rules.to_string()).expect(0, &["trust", "--yes"]);
    rig.scratch.write("home/notes/old", "text");
    for command in ["rm ~/notes/old", "echo > ~/notes/old"] {
        rig.says(1, &["decide", command], "no checkpoint could bring");
        assert_eq!(on(&rig, "claude", command), "");
    }
    rig.expect(0, &["decide", "echo > ~/notes/new; echo >> ~/notes/old"]);
}

#[test]
fn a_call_that_destroys_nothing_takes_no_checkpoint() {
    let mut rig = project();
    rig.set("TMPDIR", rig.scratch.path("temp").to_str().unwrap());
    rig.scratch.write("temp/old", "text");
    sparse(&rig, "server.log", 17);
    let harmless =
        "ls; echo > new; echo >> server.log; ls | tee -a server.log; mkdir -p src; touch src/a
        cp src/a copy; rm -f missing ../temp/old";
    assert_eq!(on(&rig, "claude", harmless), "allow");
    assert!(!rig.state("v1/checkpoints").exists());
}

#[test]
fn a_failed_save_never_allows() {
    let rig = project();
    fs::write(rig.state("v1/checkpoints"), "in the way").unwrap();
    let ran = send(&rig, "claude", &shell(&rig, "claude", "rm src/a"));
    assert_eq!(heard(&ran), "ask");
    assert!(ran.stdout.contains("src/a") && ran.stderr.contains("checkpoints"), "{ran:?}");
    rig.says(0, &["log"], "could not be undone");
}

#[test]
fn a_failed_save_does_not_hold_up_what_needs_none() {
    let rig = project_allowing(&["git stash"]);
    fs::write(rig.state("v1/checkpoints"), "in the way").unwrap();
    assert_eq!(on(&rig, "claude", "git stash"), "allow");
    assert_eq!(on(&rig, "claude", "rm src/a; git stash"), "ask");
}

#[test]
fn a_folder_is_not_skipped_for_a_name_that_no_rule_gives() {
    let rig = project();
    rig.write(".gitignore", "data\nexports/*\nuploads/*\n!.gitkeep\n*.db\n*.pyc\n");
    rig.write("uploads/.gitkeep", "").commit();
    for name in [
        "data/vendor/invoices.csv",
        "exports/dist/list",
        "uploads/vendor/logo",
        "docs/build/dev.db",
    ] {
        rig.write(name, "mine");
        assert_eq!(on(&rig, "claude", &format!("rm {name}")), "allow");
        fs::remove_file(rig.path(name)).unwrap();
        undo(&rig, &["--", name]);
        assert_eq!(rig.read(name), "mine");
    }
    rig.write("build/.gitignore", "*").write("data/env/pyvenv.cfg", "");
    for (name, status, answer) in [
        ("data/target/large", 1, "ask"),
        ("data/node_modules/large", 0, "allow"),
        ("data/env/large", 0, "allow"),
        ("src/__pycache__/large.pyc", 0, "allow"),
    ] {
        sparse(&rig, name, 17);
        assert_eq!(on(&rig, "claude", &format!("rm {name}")), answer, "{name}");
        rig.expect(status, &["decide", &format!("rm {name}")]);
    }
    sparse(&rig, "build/large", 17);
    assert_eq!(on(&rig, "claude", "rm build/large"), "allow");
}

#[test]
fn a_damaged_copy_is_made_again_before_the_file_is_destroyed() {
    let rig = project();
    rig.write("dev.db", "rows");
    prompt(&rig);
    let path = store(&rig).join("data.0");
    let mut data = fs::read(&path).unwrap();
    let at = data.windows(4).position(|found| found == b"rows").unwrap();
    data[at] = 0;
    fs::write(path, data).unwrap();
    assert_eq!(on(&rig, "claude", "rm dev.db"), "allow");
    rig.sh("rm dev.db");
    undo(&rig, &[]);
    assert_eq!(rig.read("dev.db"), "rows");
}

#[test]
fn a_file_that_was_past_the_total_comes_back_from_the_hooks_copy() {
    let rig = project();
    (0..16).for_each(|number| sparse(&rig, &format!("{number}.db"), 16));
    sparse(&rig, "last.db", 16);
    prompt(&rig);
    assert_eq!(on(&rig, "claude", "rm last.db"), "allow");
    rig.sh("rm last.db");
    undo(&rig, &["--", "last.db"]);
    assert_eq!(fs::metadata(rig.path("last.db")).unwrap().len(), 16 << 20);
}

#[test]
fn a_large_log_and_a_plain_rename_need_no_copy() {
    let rig = project();
    sparse(&rig, "server.log", 17);
    sparse(&rig, "data/large.db", 17);
    for command in [
        "ls > server.log",
        "rm server.log",
        "mv data/large.db old.db",
        "mv data data2 && ls",
        "mv data/large.db src",
    ] {
        assert_eq!(on(&rig, "claude", command), "allow", "{command}");
        rig.expect(0, &["decide", command]);
    }
    for command in [
        "mv data/large.db old.db; ls > other",
        "mv missing data/large.db",
        "mv data/large.db src/a",
        "mv data/large.db new.db > data/large.db",
        "mv data node_modules",
    ] {
        assert_eq!(on(&rig, "claude", command), "ask", "{command}");
    }
}

#[test]
fn a_project_that_is_visited_from_above_saves_in_its_own_store() {
    let mut rig = project();
    rig.folder.pop();
    assert_eq!(on(&rig, "claude", "cd app && rm src/a"), "allow");
    rig.folder.push("app");
    rig.sh("rm src/a");
    undo(&rig, &[]);
    assert_eq!(rig.read("src/a"), "good\n");
}

#[test]
fn git_needs_a_copy_only_of_what_it_would_discard() {
    let rig = project_allowing(&["git *", "git reset --hard", "git switch -f *"]);
    sparse(&rig, "huge", 129);
    for (command, answer) in [
        ("git clean -n", "allow"),
        ("git rm --cached huge", "allow"),
        ("git switch main", "allow"),
        ("git rm -f huge", "ask"),
        ("git reset --hard", "ask"),
        ("git switch -f main", "ask"),
    ] {
        assert_eq!(on(&rig, "claude", command), answer, "{command}");
    }
}

#[test]
fn a_fifo_needs_no_copy() {
    let rig = project_allowing(&["rm -r data"]);
    rig.write("data/rows", "").sh("mkfifo data/pipe");
    assert_eq!(on(&rig, "claude", "rm -r data"), "allow");
}
