//! What `undo` puts back, and what it leaves alone.

use std::fs;

use super::*;
use crate::agents::on;
use crate::execution::pty::Pty;
use crate::support::BINARY;

#[test]
fn every_kind_of_file_comes_back_and_the_undo_can_be_undone() {
    let rig = project();
    rig.sh(r#"printf 'a\r\n' > crlf; echo '* text eol=lf' > .gitattributes; echo rows > dev.db
        echo key > private; chmod 600 private; mkdir -p empty/inner locked; echo in > locked/file; chmod 555 locked
        ln -s src/a link; ln -s /nowhere dangling; echo '#!/bin/sh' > tool; chmod 755 tool; : > nothing
        for name in 'Icon\r' 'back\\slash' 'two\nlines' 'a*'; do echo odd > "$(printf "$name")"; done
        mkdir nested; git init -q nested; echo mine > nested/file; head -c 400000 /dev/urandom > long"#);
    #[cfg(target_os = "linux")]
    rig.sh(r#"mkdir "$(printf 'caf\351')"; echo odd > "$(printf 'caf\351/\377')""#);
    let before = tree(&rig);
    turn(
        &rig,
        "chmod 755 locked; rm -rf ./[a-m]* Icon* nothing nested/file private t*
        chmod 700 src; rm src/a; mkdir src/a; echo new > src/a/b; echo new > empty; mkdir -p x/y",
    );
    let after = tree(&rig);
    let said = undo(&rig, &[]);
    assert_eq!(tree(&rig), before);
    assert!(said.contains("restore  dev.db\n") && said.contains("remove   src/a/b\n"), "{said}");
    assert!(!said.contains('\r') && !said.contains("HEAD") && !said.contains("index"), "{said:?}");
    undo(&rig, &[]);
    assert_eq!(tree(&rig), after);
}

#[test]
fn a_database_goes_back_with_its_journals() {
    let rig = project();
    rig.sh("echo old > dev.db; echo old > dev.db-wal");
    let before = tree(&rig);
    turn(&rig, "for name in dev.db dev.db-wal dev.db-shm; do echo new > $name; done");
    undo(&rig, &["--", "dev.db"]);
    assert_eq!(tree(&rig), before);
}

#[test]
fn it_goes_back_to_the_latest_turn_that_changed_a_file() {
    let rig = project();
    turn(&rig, "echo one > src/a");
    turn(&rig, "echo two > src/a");
    turn(&rig, "echo line >> server.log; mkdir node_modules");
    rig.write("mine", "by the user, while the agent was idle");
    turn(&rig, "true");
    undo(&rig, &[]);
    assert_eq!(rig.read("src/a"), "one\n");
    undo(&rig, &["--", "mine"]);
    assert!(rig.read("mine").starts_with("by the user"));
}

#[test]
fn it_changes_nothing_without_a_yes() {
    let rig = project();
    rig.says(2, &["undo"], "it has no checkpoints").says(0, &["undo", "--list"], "no checkpoints");
    turn(&rig, "true");
    rig.says(0, &["undo"], "Nothing to undo");
    turn(&rig, "rm src/a");
    let count = listed(&rig).len();
    rig.says(0, &["undo", "--dry-run", "--yes"], "restore  src/a").says(
        2,
        &["undo"],
        "no terminal",
    );
    rig.says(2, &["undo", "--yes", "src/a"], "a path goes after `--`");
    rig.says(2, &["undo", "--yes", "--", "src/typo"], "no copy of it");
    rig.says(2, &["undo", "--yes", "--", "../home"], "not a path in the project");
    assert_eq!((rig.path("src/a").exists(), listed(&rig).len()), (false, count));
}

#[test]
fn paths_count_from_where_the_user_stands() {
    let mut rig = project();
    rig.write("src/deep/b", "b").write("src/deep/c", "c").write("other", "old");
    prompt(&rig);
    let id = newest(&rig);
    rig.sh("rm -r src/deep; echo new > other; mkdir made; echo new > made/x; echo new > made/y");
    rig.folder.push("src");
    undo(&rig, &[&id[..6], "--", "deep/b", "../made/x"]);
    rig.folder.pop();
    let exists =
        ["src/deep/b", "src/deep/c", "made/x", "made/y"].map(|name| rig.path(name).exists());
    assert_eq!((exists, rig.read("other")), ([true, false, false, true], "new\n".into()));
}

#[test]
fn an_emptied_ignore_file_costs_no_file() {
    let rig = project();
    rig.write("dev.db", "rows").write("node_modules/left-pad/index.js", "pad");
    sparse(&rig, "large.db", 17);
    let before = tree(&rig);
    turn(&rig, ": > .gitignore");
    undo(&rig, &[]);
    assert!(tree(&rig) == before);
}

#[test]
fn a_folder_is_skipped_only_where_git_ignores_it_and_tracks_nothing_in_it() {
    let rig = project();
    for name in
        ["vendor/tracked", "vendor/ignored", "dist/untracked", "build/out", "node_modules/x"]
    {
        rig.write(name, "text");
    }
    rig.sh("git add -f vendor/tracked; git worktree add -q -b other vendor/build");
    turn(&rig, "rm -r vendor dist build node_modules");
    let said = undo(&rig, &[]);
    for name in ["vendor/tracked", "vendor/ignored", "dist/untracked", "vendor/build/src/a"] {
        assert!(rig.path(name).exists(), "{name}");
    }
    assert!(!rig.path("build").exists() && said.contains("no copy  node_modules"), "{said}");
}

#[test]
fn a_folder_that_came_to_look_like_a_cache_still_goes_back() {
    let rig = project();
    rig.write("dist/notes", "old");
    let before = tree(&rig);
    turn(&rig, "echo dist >> .gitignore; echo new > dist/notes");
    undo(&rig, &[]);
    assert_eq!(tree(&rig), before);
}

#[test]
fn outside_git_only_unmistakable_folders_are_skipped() {
    let rig = project();
    rig.sh("rm -rf .git").write("build/notes", "mine").write("node_modules/x", "installed");
    turn(&rig, "rm -r build node_modules");
    undo(&rig, &[]);
    assert_eq!(
        (rig.read("build/notes"), rig.path("node_modules").exists()),
        ("mine".into(), false)
    );
}

#[test]
fn a_file_without_a_copy_is_neither_removed_nor_overwritten() {
    let rig = project();
    rig.write("grown.db", "small");
    sparse(&rig, "lost.db", 17);
    prompt(&rig);
    rig.sh("rm lost.db; mkdir new; mkfifo new/pipe; echo new > new/small; echo new > src/a");
    sparse(&rig, "grown.db", 17);
    sparse(&rig, "new/large.db", 17);
    let said = rig.expect(1, &["undo", "--yes"]);
    for words in
        ["grown.db: it is too large to save; move", "new/large.db: it is too", "no copy  lost.db"]
    {
        assert!(said.contains(words), "{said}");
    }
    let exists = ["new/large.db", "new/pipe", "new/small"].map(|name| rig.path(name).exists());
    assert_eq!((exists, rig.read("src/a")), ([true, true, false], "good\n".into()));
    assert_eq!(fs::metadata(rig.path("grown.db")).unwrap().len(), 17 << 20);
}

#[test]
fn no_planted_link_is_followed() {
    let rig = project();
    rig.write("file", "mine").write("hard", "mine");
    rig.scratch.write("elsewhere/a", "theirs").write("elsewhere/b", "theirs");
    let (before, elsewhere) = (tree(&rig), tree_at(&rig.scratch.path("elsewhere")));
    let plant = "rm -r src file hard; ln -s ../elsewhere src; ln -s ../elsewhere/a file; ln ../elsewhere/b hard";
    for arguments in [&[][..], &["--", "src/a", "file", "hard"]] {
        turn(&rig, plant);
        undo(&rig, arguments);
        assert_eq!((&tree(&rig), &tree_at(&rig.scratch.path("elsewhere"))), (&before, &elsewhere));
    }
}

#[test]
fn head_and_the_index_are_left_alone_and_said_to_have_moved() {
    let rig = project();
    let untouched = tree_at(&rig.path(".git"));
    turn(&rig, "echo new > src/a");
    undo(&rig, &[]);
    assert_eq!(tree_at(&rig.path(".git")), untouched);
    turn(&rig, "echo new > src/a; git commit -qam work");
    let committed = tree_at(&rig.path(".git"));
    let said = undo(&rig, &[]);
    assert!(
        said.contains("HEAD has moved from") && said.contains("The index has changed"),
        "{said}"
    );
    assert_eq!((rig.read("src/a"), tree_at(&rig.path(".git"))), ("good\n".into(), committed));
}

#[test]
fn the_files_come_back_from_a_subfolder_after_git_is_gone() {
    let mut rig = project();
    prompt(&rig);
    rig.sh("rm -rf .git .agentic .gitignore src/a");
    rig.folder.push("src");
    undo(&rig, &[]);
    assert_eq!(rig.read("a"), "good\n");
}

#[test]
fn an_agent_is_denied_it_under_any_rule() {
    let rig = project_allowing(&["holdshort *", "npx *"]);
    for command in ["holdshort undo --yes", "npx holdshort undo", &format!("{BINARY} undo --list")]
    {
        assert_eq!(on(&rig, "claude", command), "deny", "{command}");
    }
}

#[test]
fn at_a_terminal_it_shows_the_changes_and_goes_by_the_answer() {
    let rig = project();
    turn(&rig, "rm src/a");
    for (answer, status) in [("\n", 1), ("n\n", 1), ("y\n", 0)] {
        let mut pty = Pty::new();
        let child = pty.spawn(rig.program(BINARY, &["undo"]));
        assert!(pty.expect("Go ahead? [y/N] ").contains("restore  src/a"));
        pty.press(answer);
        assert_eq!((pty.finish(child).status, rig.path("src/a").exists()), (status, status == 0));
    }
}

#[test]
fn a_write_to_a_file_that_is_too_large_does_not_hide_the_turn_before() {
    let rig = project();
    sparse(&rig, "large.db", 17);
    turn(&rig, "echo broken > src/a");
    turn(&rig, "echo row >> large.db");
    undo(&rig, &[]);
    assert_eq!(rig.read("src/a"), "good\n");
    turn(&rig, "rm large.db");
    rig.says(1, &["undo", "--yes"], "no copy  large.db");
}

#[test]
fn an_undo_that_is_killed_while_it_writes_leaves_no_secret_about() {
    let rig = project();
    rig.sh("head -c 2000000 /dev/urandom > .env");
    let before = tree(&rig);
    turn(&rig, "rm .env");
    let script = format!("ulimit -c 0; ulimit -f 1000; '{BINARY}' undo --yes");
    assert!(!rig.program("sh", &["-c", &script]).output().unwrap().status.success());
    #[cfg(target_os = "linux")]
    assert_eq!(printed(&rig, "git status --porcelain"), "");
    undo(&rig, &[]);
    assert!(tree(&rig) == before);
    rig.write(".holdshort-undo-1a2b", "KEY=1");
    assert_eq!(on(&rig, "claude", "cat .holdshort-undo-1a2b"), "ask");
}

#[test]
fn neither_a_lost_cache_nor_claudes_empty_folder_is_a_change() {
    let rig = project();
    rig.write("node_modules/a", "");
    prompt(&rig);
    rig.sh("rm -r node_modules; mkdir .claude");
    assert!(undo(&rig, &[&newest(&rig)]).contains("Nothing was changed"));
    rig.sh("mkdir .claude/skills");
    undo(&rig, &[]);
    assert!(!rig.path(".claude").exists());
}

#[test]
fn an_older_turns_copy_does_not_stand_in_for_a_file_that_was_lost() {
    let rig = project();
    rig.write("grown.db", "one");
    turn(&rig, "echo two > grown.db");
    sparse(&rig, "grown.db", 17);
    turn(&rig, "rm grown.db");
    rig.says(2, &["undo", "--yes", "--", "grown.db"], "no copy");
    assert!(!rig.path("grown.db").exists());
}

#[test]
fn a_repository_made_in_a_subfolder_does_not_hide_the_checkpoints() {
    let mut rig = project();
    turn(&rig, "rm src/a; git init -q src");
    rig.folder.push("src");
    undo(&rig, &["--", "a"]);
    assert_eq!(rig.read("a"), "good\n");
}
