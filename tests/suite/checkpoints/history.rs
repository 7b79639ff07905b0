//! Git's folders, which the checkpoint before a command in the sandbox holds.
//!
//! The harm itself is done outside the sandbox, where nothing is read-only.
#![cfg(target_os = "linux")]

use super::*;
use crate::support::say_skipped;

const HISTORY: &str = "git for-each-ref; git stash list; git reflog --all; git ls-files --stage
    git symbolic-ref HEAD; git status --porcelain; git fsck --no-dangling 2>&1";

/// Packed and loose objects and refs, a tag, two stashes and a staged file. Nothing without a sandbox.
fn repository() -> Option<Rig> {
    let rig = project();
    if rig.run(&["sandbox", "run", "--", "true"]).status != 0 {
        say_skipped("saving git's history, since the sandbox cannot start");
        return None;
    }
    rig.sh("git branch -m main; git branch packed; git tag -am one v1; git gc -q
        git switch -qc side; echo side > src/a; git commit -qam side; git switch -q main
        echo main > src/b; git add .; git commit -qm main
        for text in one two; do echo $text > src/a; git stash -q; done; echo staged > src/c; git add src/c");
    Some(rig)
}

fn command(rig: &Rig, script: &str) {
    rig.expect(0, &["sandbox", "run", "--", "true"]);
    rig.expect(0, &["sandbox", "stop"]);
    rig.sh(script);
}

#[test]
fn a_wrecked_repository_comes_back_whole() {
    let Some(rig) = repository() else { return };
    let scripts = [
        "rm -rf .git",
        "find . -mindepth 1 -delete",
        "find .git -type f ! -name config ! -path '*/hooks/*' -delete",
        "chmod -R u+w .git; find .git -type f -exec truncate -s 0 {} +",
        "rm -rf .git/objects/??",
        "rm -rf .git/refs .git/packed-refs .git/logs",
        "for name in HEAD index packed-refs; do echo junk > .git/$name; done",
        "git branch -qD side packed; git tag -d v1; git stash clear; git gc -q --prune=now",
    ];
    for script in scripts {
        command(&rig, "true");
        let before = (printed(&rig, HISTORY), tree(&rig));
        prompt(&rig);
        command(&rig, script);
        if script.contains("junk") {
            command(&rig, "true");
        }
        let said = undo(&rig, &[]);
        assert_eq!((printed(&rig, HISTORY), tree(&rig)), before, "{script}: {said}");
    }
}

#[test]
fn a_commit_of_the_same_turn_outlives_the_wreck_and_later_commands() {
    let Some(rig) = repository() else { return };
    prompt(&rig);
    command(&rig, "git commit -qm made");
    let made = printed(&rig, "git rev-parse HEAD");
    command(&rig, "rm -rf .git/HEAD .git/objects .git/refs .git/packed-refs .git/index");
    command(&rig, "echo later > src/later");
    undo(&rig, &[]);
    assert_eq!(printed(&rig, "git rev-parse HEAD; git fsck --no-dangling 2>&1"), made);
}

#[test]
fn a_commit_that_no_ref_leads_to_is_recovered_and_no_live_ref_moves() {
    let Some(rig) = repository() else { return };
    let lost = printed(&rig, "git rev-parse stash@{1} main");
    prompt(&rig);
    command(&rig, "git reset -q --soft HEAD~; git stash drop -q stash@{1}; git reflog expire --expire=now main HEAD
        git gc -q --prune=now");
    let live = printed(&rig, "git rev-parse main stash");
    undo(&rig, &[]);
    let recovered =
        printed(&rig, "git rev-list --glob=refs/holdshort/recovered; git fsck --no-dangling");
    assert!(lost.lines().all(|commit| recovered.contains(commit)), "{recovered}");
    assert_eq!(printed(&rig, "git rev-parse main stash"), live);
}

#[test]
fn a_new_repository_in_its_place_keeps_its_head_and_gets_the_old_commits() {
    let Some(rig) = repository() else { return };
    let old = printed(&rig, "git rev-parse main side");
    prompt(&rig);
    command(&rig, "rm -rf .git; git init -qb main; git add -A; git commit -qm fresh");
    command(&rig, "true");
    undo(&rig, &[]);
    let all = printed(&rig, "git rev-list --all; git fsck --no-dangling");
    assert!(old.lines().all(|commit| all.contains(commit)), "{all}");
    assert_eq!(printed(&rig, "git log --format=%s"), "fresh\n");
}

#[test]
fn git_s_own_housekeeping_is_no_harm() {
    let Some(rig) = repository() else { return };
    prompt(&rig);
    command(&rig, "git commit -qm made; git branch brief");
    command(&rig, "git branch -qd brief; git gc -q; echo new > src/a");
    let untouched = tree_at(&rig.path(".git"));
    let said = undo(&rig, &[]);
    assert!(tree_at(&rig.path(".git")) == untouched && said.contains("HEAD has moved"), "{said}");
}

#[test]
fn a_linked_worktree_and_a_nested_repository_get_their_history_back() {
    let Some(mut rig) = repository() else { return };
    rig.sh("git worktree add -q ../linked side");
    rig.folder.set_file_name("linked");
    rig.sh("git init -q nested; cd nested; echo x > x; git add x; git commit -qm x");
    let both = "git log --all; git status --porcelain; git -C nested log";
    command(&rig, "true");
    let before = printed(&rig, both);
    prompt(&rig);
    command(&rig, "rm -rf ../app/.git .git nested");
    undo(&rig, &[]);
    assert_eq!(printed(&rig, both), before);
}

#[test]
fn a_submodules_objects_come_back() {
    let Some(rig) = repository() else { return };
    rig.sh("git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib
        git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm lib");
    let before = printed(&rig, "git -C lib log");
    prompt(&rig);
    command(&rig, "rm -rf .git/modules/lib/objects/*");
    undo(&rig, &[]);
    assert_eq!(printed(&rig, "git -C lib log"), before);
}

#[test]
fn harm_that_later_commands_saw_is_mended_from_before_it_began() {
    let Some(rig) = repository() else { return };
    let before = printed(&rig, HISTORY);
    for harm in [
        &["echo junk > .git/index"][..],
        &["rm .git/index", "rm .git/HEAD"],
        &["git branch -qD side"],
    ] {
        prompt(&rig);
        harm.iter().chain(&["true"]).for_each(|script| command(&rig, script));
        undo(&rig, &[]);
        assert_eq!(printed(&rig, HISTORY), before, "{harm:?}");
    }
}

#[test]
fn a_merge_that_was_finished_is_not_taken_for_a_lost_ref() {
    let Some(rig) = repository() else { return };
    rig.sh("git rev-parse side > .git/MERGE_HEAD");
    prompt(&rig);
    command(&rig, "git commit -qm merged; echo new > src/a");
    undo(&rig, &[]);
    assert!(!rig.path(".git/MERGE_HEAD").exists());
}
