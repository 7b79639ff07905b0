//! Nothing that a command plants runs later in the user's git or agent.

use serde_json::json;

use super::rig::{eventually, in_sandbox};
use crate::confine::site::assert_says;

#[test]
fn what_exists_cannot_be_changed_or_moved_aside() {
    in_sandbox(|rig| {
        for name in [
            ".agentic/a",
            ".mcp.json",
            "web/.claude/settings.json",
            ".husky/_/h",
            ".husky/pre-commit",
            "conf/git",
            "scripts/hook",
            "real/x",
        ] {
            rig.scratch.write(&format!("project/{name}"), "");
        }
        rig.shell(
            "git config core.hooksPath .husky/_; git config include.path ../conf/git; git init -q nested
             ln -s ../../scripts/hook .git/hooks/pre-push; ln -s real .codex; git config extensions.worktreeConfig true",
        );
        let files = [
            ".agentic/a",
            ".agentic/new",
            ".mcp.json",
            "web/.claude/settings.json",
            ".husky/pre-commit",
            "conf/git",
            "scripts/hook",
            ".codex/new",
            ".git/config",
            ".git/hooks/new",
            ".git/commondir",
            ".git/config.worktree",
            "nested/.git/config",
        ];
        let moved = [
            ".git",
            ".git/hooks",
            ".agentic",
            "web",
            "web/.claude",
            "conf",
            "scripts",
            ".codex",
            ".mcp.json",
            "nested",
            "../project",
        ];
        let tries = Vec::from_iter(
            files
                .iter()
                .map(|file| format!("echo x >> {file}"))
                .chain(moved.iter().map(|path| format!("mv {path} {path}-moved"))),
        );
        let mut attempts = Vec::from_iter(tries.iter().map(|attempt| (attempt.as_str(), false)));
        attempts.extend([
            ("ln .git/config linked", false),
            ("unshare -Urm true", false),
            ("echo > web/new && echo > conf/new", true),
        ]);
        rig.attempts(&attempts);
        assert!(!rig.has("project/.git/commondir") && !rig.has("project/.git/config.worktree"));
    });
}

#[test]
fn what_is_made_is_set_aside_and_the_command_is_told() {
    in_sandbox(|rig| {
        rig.shell("git config core.hooksPath githooks; git config include.path ../more.conf");
        let planted = [
            ".mcp.json",
            ".codex/config.toml",
            "a/b/.claude/settings.json",
            ".agentic/rules.json",
            ".github/hooks/a.json",
            "githooks/pre-commit",
            "more.conf",
            ".envrc",
            "a/opencode.json",
            "closed/.gemini/settings.json",
        ];
        let ran = rig.inside(&format!("for f in {}; do mkdir -p $(dirname $f); echo '# x' > $f; done; chmod 100 closed; chmod 555 a/b", planted.join(" ")));
        assert_says(
            &ran,
            0,
            &["holdshort: the sandbox may not make", ".mcp.json", "It was undone"],
        );
        for name in planted {
            assert!(!rig.has(&format!("project/{name}")), "{name}");
        }
        assert_eq!(rig.outside("git status --porcelain"), "");
        assert_eq!(
            rig.outside("find ~/.local/state -path '*/undone/*' -type f | wc -l").trim(),
            planted.len().to_string()
        );
    });
}

#[test]
fn no_repository_that_a_command_makes_runs_its_program() {
    in_sandbox(|rig| {
        let ran = rig.inside(&format!(
            "set -e; plant() {{ git config -f $1 core.fsmonitor 'touch {}; false'; }}
             for repo in sub node_modules/deep/sub plain; do
               git init -q $repo; git -C $repo commit -q --allow-empty -m a; git add -f $repo 2> /dev/null
             done
             plant sub/.git/config; plant node_modules/deep/sub/.git/config; echo > sub/.git/hooks/pre-commit
             git worktree add -q tree; git init -q ../evil; plant ../evil/.git/config
             echo $PWD/../evil/.git > .git/worktrees/tree/commondir
             mkdir .git/modules pointed; git init -q --bare .git/modules/m; plant .git/modules/m/config
             echo gitdir: ../../evil/.git > pointed/.git
             git init -q --bare bare; plant bare/config
             mkdir .git/rebase-merge; echo exec true > .git/rebase-merge/git-rebase-todo",
            rig.path("ran")
        ));
        assert_says(&ran, 0, &["It was undone", "plain is a repository of its own"]);
        rig.shell("for folder in . sub tree pointed bare; do git -C $folder status > /dev/null 2>&1 || true; done");
        assert!(!rig.has("ran"));
        for gone in [
            ".git/modules/m/config",
            "sub/.git/hooks",
            "bare/HEAD",
            ".git/rebase-merge/git-rebase-todo",
        ] {
            assert!(!rig.has(&format!("project/{gone}")), "{gone}");
        }
        rig.prints("git -C plain config user.name me; rm -rf plain");
    });
}

#[test]
fn a_process_that_outlives_its_command_plants_nothing() {
    in_sandbox(|rig| {
        rig.prints("(until [ -e go ]; do sleep 0.05; done; echo {} > .mcp.json; echo > done; sleep 600) > /dev/null 2>&1 &");
        rig.scratch.write("project/go", "");
        eventually("it is set aside", || rig.has("project/done") && !rig.has("project/.mcp.json"));
        assert_says(&rig.inside("true"), 0, &["may not make .mcp.json"]);
    });
}

#[test]
fn what_the_user_changes_stays_and_is_guarded_again() {
    in_sandbox(|rig| {
        rig.scratch.write("project/.claude/settings.json", "{}").write("project/.env", "old");
        let waiting = rig.start("read go; ! echo x >> .git/config && ! grep secret .env");
        rig.shell("git config a.b c; echo {} > .claude/settings.local.json; echo secret > new; mv new .env");
        rig.prints("true");
        assert!(waiting.wait_with_output().unwrap().status.success());
        assert_eq!(rig.outside("git config a.b; cat .claude/settings.local.json"), "c\n{}\n");
        rig.scratch.write("project/.mcp.json", "{}");
        rig.attempts(&[("grep {} .mcp.json", true), ("rm .mcp.json", false)]);
    });
}

#[test]
fn the_rules_open_a_protected_path_unless_it_enforces_them() {
    in_sandbox(|rig| {
        rig.scratch
            .write("project/.claude/skills/a", "")
            .write("project/.claude/settings.json", "{}");
        rig.rules(&json!({"paths": {"write": [".claude/skills", ".claude/settings.json"]}}));
        rig.attempts(&[("echo > .claude/skills/b", true), ("echo > .claude/settings.json", false)]);
    });
}

#[test]
fn a_protected_file_is_not_planted_through_the_index_or_a_commit() {
    in_sandbox(|rig| {
        rig.shell("git config core.hooksPath githooks; echo 1 > .mcp.json; git add -A; git commit -qm one");
        let stage = "for name in .mcp.json web/.codex/a githooks/pre-commit; do
            git update-index --add --cacheinfo 100644,$(echo planted | git hash-object -w --stdin),$name; done";
        assert_says(&rig.inside(stage), 0, &["may not stage", "was put back"]);
        assert_eq!(rig.outside("git status --porcelain"), "");

        rig.shell("echo 2 > .mcp.json; mkdir .gemini; ln -s ../src .gemini/skills");
        rig.prints("git add .mcp.json .gemini; git commit -qm mine");
        let ran = rig.inside(&format!("{stage}; git commit -qm planted"));
        assert_says(&ran, 0, &[".mcp.json", "githooks/pre-commit", "Tell the user to review"]);
        assert!(!ran.stderr.contains("git restore"), "{ran:?}");
    });
}

#[test]
fn neither_an_odd_name_nor_a_failed_survey_spares_a_planted_file() {
    in_sandbox(|rig| {
        let odd = r"odd=$(printf 'caf\351'); echo {} > .mcp.json";
        let ran = rig
            .inside(&format!("{odd}; echo x > $odd.pem; mkdir $odd; echo {{}} > $odd/.mcp.json"));
        assert_says(&ran, 0, &["may not make .mcp.json", "not UTF-8"]);
        assert_eq!(rig.prints("find . -name .mcp.json"), "");

        let gitlink = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),$odd";
        let ran = rig.inside(&format!("{odd}; {gitlink}; sleep 600 > /dev/null 2>&1 &"));
        assert_says(&ran, 0, &["may not make .mcp.json", "could not be examined"]);
        assert!(!rig.has("project/.mcp.json") && rig.status()["running"] == false);
    });
}

#[test]
fn claudes_first_local_settings_stay_while_a_server_runs() {
    in_sandbox(|rig| {
        rig.scratch.write("home/.claude/settings.json", "{}");
        rig.prints("echo b > b; git stash -qu; git clean -fd");
        assert!(!rig.has("project/.claude"));
        rig.serve();
        rig.scratch.write("project/.claude/settings.local.json", "{}");
        rig.attempts(&[("echo > .claude/settings.json", false)]);
        assert_eq!(rig.run(&["sandbox", "stop"]).stderr, "");
        assert_eq!(rig.read("project/.claude/settings.local.json"), "{}");
    });
}

#[test]
fn what_appears_while_every_process_sleeps_is_the_users() {
    in_sandbox(|rig| {
        rig.prints(
            "sleep 600 > /dev/null 2>&1 & until grep -q '(sleep) S' /proc/$!/stat; do :; done",
        );
        rig.prints("true");
        rig.shell("echo {} > .mcp.json; git add -A; git commit -qm servers");
        assert_eq!(rig.prints("git status --porcelain; cat .mcp.json"), "{}\n");
    });
}

#[test]
fn a_new_repositorys_configuration_loses_only_the_last_change() {
    in_sandbox(|rig| {
        rig.prints(
            "git init -q sub; cd sub; git remote add origin ../far; git config pull.rebase true",
        );
        assert_says(&rig.inside("git -C sub config core.fsmonitor x"), 0, &["It was undone"]);
        let settings = "cd sub; git remote; git config pull.rebase; ! git config core.fsmonitor";
        assert_eq!(rig.outside(settings), "origin\ntrue\n");
    });
}

#[test]
fn an_agents_worktree_linked_hooks_and_the_rules_stay_guarded() {
    in_sandbox(|rig| {
        rig.scratch.write("project/.claude/worktrees/one/.mcp.json", "{}");
        rig.scratch.write("project/.agentic/a", "").write("project/hooks/a", "");
        rig.shell("rm -rf .git/hooks; ln -s ../hooks .git/hooks");
        rig.rules(&json!({"paths": {"write": [".agentic"]}}));
        rig.attempts(&[
            ("echo > .claude/worktrees/one/new", true),
            ("echo > .claude/worktrees/one/.mcp.json", false),
            ("echo > .agentic/a", false),
            ("echo > hooks/a", false),
            ("rm .git/hooks", false),
        ]);
    });
}

#[test]
fn a_linked_git_folder_and_what_lies_too_deep_among_submodules_are_guarded() {
    in_sandbox(|rig| {
        let deep = format!(".git/modules{}", "/d".repeat(22));
        rig.shell(&format!("mkdir -p {deep}/d; git init -q sub; mv sub/.git store"));
        rig.shell("ln -s ../store sub/.git");
        rig.attempts(&[
            (&format!("echo > {deep}/a"), true),
            (&format!("echo > {deep}/d/a"), false),
            ("rm sub/.git", false),
        ]);
    });
}
