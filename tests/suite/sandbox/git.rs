//! Ordinary work with git.

use super::rig::in_sandbox;
use crate::confine::site::assert_says;

#[test]
fn commit_branch_stash_rebase_and_gc_work_and_leave_no_stub() {
    in_sandbox(|rig| {
        let listing = "ls -A . .git/info; ls .git | grep -e commondir -e config";
        let before = rig.outside(listing);
        rig.prints(
            "git switch -qc topic; echo b > src/b; git add -A; git commit -qm b
             git switch -q main; echo c >> src/a; git stash -q; git stash pop -q; git commit -qam c
             git switch -q topic; git rebase -q main; git -c gc.writeCommitGraph=false gc -q; rm -f .git/info/refs",
        );
        assert_eq!(
            rig.outside("git log --format=%s; git status --porcelain; git fsck --no-dangling"),
            "b\nc\nfirst\n"
        );
        assert_eq!(rig.outside(listing), before);
    });
}

#[test]
fn a_worktree_is_made_used_and_removed_by_separate_commands() {
    in_sandbox(|rig| {
        rig.scratch.write("project/.claude/settings.json", "{}").write("project/.mcp.json", "{}");
        rig.shell("git add -A; git commit -qm settings");
        for place in [".worktrees/one", &rig.path("two")] {
            rig.prints(&format!("git worktree add -q {place}"));
            assert_eq!(
                rig.prints(&format!(
                    "cd {place}; echo b > b; git add -A; git commit -qm b; git status --porcelain"
                )),
                ""
            );
            rig.prints(&format!("git worktree remove {place}"));
        }
        assert_eq!(
            rig.outside("git worktree list | wc -l; git log -1 --format=%s one").trim(),
            "1\nb"
        );
    });
}

#[test]
fn in_a_linked_worktree_commits_work_and_the_others_are_left_alone() {
    in_sandbox(|rig| {
        rig.shell("git worktree add -q ~/one; git worktree add -q ~/two");
        rig.project = "home/one";
        rig.attempts(&[
            ("echo b > b && git add b && git commit -qm b", true),
            ("git worktree prune && git worktree list | grep two", true),
            ("cat ~/two/src/a", false),
            ("cat ../../project/src/a", false),
            ("echo > .git", false),
            ("echo > $(git rev-parse --git-dir)/commondir", false),
            ("echo > $(git rev-parse --git-common-dir)/hooks/pre-commit", false),
        ]);
        assert_eq!(rig.outside("git -C ~/two log -1 --format=%s one"), "b\n");
    });
}

#[test]
fn a_folder_cannot_claim_another_repository() {
    in_sandbox(|rig| {
        rig.shell(
            "git init -q ~/other; mkdir ../claims; echo gitdir: ~/other/.git > ../claims/.git",
        );
        rig.project = "claims";
        rig.attempts(&[("ls ~/other/.git/HEAD", false)]);
    });
}

#[test]
fn a_protected_file_that_a_switch_left_behind_is_named() {
    in_sandbox(|rig| {
        rig.shell("echo 1 > .mcp.json; git add -A; git commit -qm one; git branch old; echo 2 > .mcp.json; git commit -qam two");
        assert!(rig.inside("git switch old").stderr.contains("git could not update .mcp.json"));
        assert_eq!(rig.read("project/.mcp.json"), "2\n");
        rig.prints("git commit -qam three");
    });
}

#[test]
fn tracking_that_git_could_not_set_up_is_reported() {
    in_sandbox(|rig| {
        let ran = rig.inside("git switch --track -c topic main; true");
        assert_says(&ran, 0, &["holdshort: the sandbox keeps .git/config read-only"]);
    });
}

#[test]
fn the_users_identity_is_there_and_neither_a_token_nor_the_signing_key() {
    in_sandbox(|rig| {
        let settings = "[include]\npath = dotfiles/me\n[url \"https://me:made-up@example.invalid/\"]\ninsteadOf = x:\n";
        rig.scratch.write("home/.gitconfig", settings).write("home/.ssh/id", "");
        rig.scratch.write("home/dotfiles/me", "[user]\nname = me\nemail = me@example.com\n");
        assert_eq!(rig.prints("git commit -q --allow-empty -m a; git log -1 --format=%an"), "me\n");
        assert!(!rig.prints("git config --list").contains("made-up"));
        let signed = rig.inside("git -c gpg.program=false commit -S --allow-empty -m a");
        assert_says(&signed, 128, &["the sandbox has no signing key"]);
    });
}

#[test]
fn the_users_other_worktree_in_the_temp_folder_is_read_only() {
    in_sandbox(|rig| {
        rig.shell("git worktree add -q ../other; echo work > ../other/new");
        rig.attempts(&[
            ("grep work ../other/new", true),
            ("rm ../other/new", false),
            ("echo > ../other/.git", false),
            ("mv ../other ../moved", false),
            ("echo > .git/worktrees/other/gitdir", false),
        ]);
    });
}

#[test]
fn holdshort_runs_no_git_that_a_command_can_write() {
    in_sandbox(|rig| {
        rig.shell("git worktree add -q inner; git worktree add -q ~/apart");
        let planted = ["project/.venv/bin", "bin"].map(|folder| rig.path(folder));
        for folder in &planted {
            rig.shell(&format!(
                "mkdir -p {folder}; cd {folder}; printf '#!/bin/sh\\n: > ~/ran\\n' > git; chmod +x git"
            ));
        }
        rig.variables.push(("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", planted.join(":"))));
        for project in ["project/inner", "home/apart", "project"] {
            rig.project = project;
            rig.prints("true");
            rig.run(&["sandbox", "stop"]);
            assert!(!rig.has("home/ran"), "{project}");
        }
    });
}

#[test]
fn a_rebase_that_stopped_goes_on_in_the_next_command() {
    in_sandbox(|rig| {
        rig.shell(
            "git branch topic; echo main > src/a; git commit -qam main; git switch -q topic
             echo topic > src/a; git commit -qam topic; echo b > b; git add b; git commit -qm b",
        );
        rig.prints("! git rebase main");
        assert_eq!(rig.prints("git rebase --skip >&2; git log --format=%s"), "b\nmain\nfirst\n");
    });
}

#[test]
fn a_project_may_hold_1000_repositories() {
    in_sandbox(|rig| {
        if rig.is_root() {
            return;
        }
        for number in 1..=1_000 {
            rig.scratch.write(&format!("project/out/{number}/.git/HEAD"), "");
        }
        rig.scratch.write("project/.env", "made-up");
        let read = ["sandbox", "run", "--read-only", "--", "true"];
        assert_says(&rig.run(&read), 2, &["more than 1000 repositories"]);
        rig.shell("rm -r out/1");
        assert_says(&rig.run(&read), 0, &[]);
    });
}
