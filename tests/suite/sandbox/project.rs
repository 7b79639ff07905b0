//! The project is writable, as far as a checkpoint can put it back.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Stdio;

use super::rig::{eventually, in_sandbox};
use crate::confine::site::{SOURCE, assert_says};

#[test]
fn a_script_that_removes_all_of_the_project_costs_nothing_after_undo() {
    in_sandbox(|rig| {
        rig.shell("echo data > db.tmp; echo new > untracked; echo KEY=1 > .env; git commit -q --allow-empty -m second");
        let state = "git log --format=%H; git status --porcelain; git fsck; cat src/a db.tmp untracked .env";
        let before = rig.outside(state);
        rig.inside(&format!("rm -rf '{}'", rig.path("project")));
        assert!(!rig.has("project/src") && !rig.has("project/.git/HEAD"));
        assert_says(&rig.run(&["undo", "--yes"]), 0, &[]);
        assert_eq!(rig.outside(state), before);
    });
}

#[test]
fn undo_neither_counts_nor_restores_a_placeholder() {
    in_sandbox(|rig| {
        rig.scratch.write("home/.claude/settings.json", "{}");
        rig.serve();
        assert!(rig.has("project/.claude") && rig.has("project/.git/commondir"));
        assert_says(&rig.run(&["undo", "--dry-run"]), 0, &["Nothing to undo"]);
        rig.prints("rm src/a .git/index");
        rig.run(&["sandbox", "stop"]);
        assert_says(&rig.run(&["undo", "--yes"]), 0, &["src/a"]);
        assert!(rig.has("project/src/a") && rig.has("project/.git/index"));
        assert!(!rig.has("project/.claude") && !rig.has("project/.git/commondir"));
    });
}

#[test]
fn undo_stops_a_server_so_that_a_protected_file_which_comes_back_stays() {
    in_sandbox(|rig| {
        rig.scratch.write("project/.mcp.json", "{}");
        rig.serve();
        rig.outside("rm .mcp.json");
        rig.inside("true");
        assert_says(&rig.run(&["undo", "--dry-run"]), 0, &[".mcp.json", "stops the sandbox"]);
        assert_eq!(rig.status()["running"], true);
        assert_says(&rig.run(&["undo", "--yes"]), 0, &["Done"]);
        assert_eq!(rig.status()["running"], false);
        assert_eq!(rig.prints("cat .mcp.json"), "{}");
    });
}

#[test]
fn what_a_checkpoint_cannot_restore_is_read_only_but_for_build_output() {
    in_sandbox(|rig| {
        rig.scratch.write("project/.gitignore", "*.tmp\nnode_modules\n");
        for name in ["project/data/deep/big.tmp", "project/node_modules/a/big"] {
            rig.scratch.write(name, "");
            File::options().write(true).open(rig.path(name)).unwrap().set_len(17 << 20).unwrap();
        }
        rig.attempts(&[
            ("echo > data/deep/big.tmp", false),
            ("rm data/deep/big.tmp", false),
            ("mv data/deep data/other", false),
            ("mv data node_modules/data", false),
            // A pinned folder is no mount, so a file is renamed out of it and not copied.
            ("echo > data/deep/small && git add data && git mv data/deep/small small", true),
            ("rm -rf node_modules", true),
        ]);
        assert_says(
            &rig.inside("rm data/deep/big.tmp"),
            1,
            &["holdshort: the sandbox keeps data/deep/big.tmp read-only"],
        );
    });
}

#[test]
fn a_command_that_is_only_to_read_changes_nothing_even_through_another() {
    in_sandbox(|rig| {
        rig.scratch.write("project/.env", "made-up");
        let read =
            |script: &str| rig.run(&["sandbox", "run", "--read-only", "--", "sh", "-c", script]);
        assert_eq!(read("git status --porcelain; cat src/a .env").stdout, SOURCE);
        assert_says(&read("rm src/a"), 1, &["only to read"]);
        assert!(!rig.has("home/.local/state/holdshort/v1/checkpoints"));

        // What is a mount point only for the writer could be unlinked by a reader that started earlier.
        let script = "echo; read id; cd /proc/$id/cwd && ! rm .git/config";
        let mut reader =
            rig.holdshort(&["sandbox", "run", "--read-only", "--", "sh", "-c", script]);
        let mut reader = reader.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        reader.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let id = rig.prints("sleep 600 > /dev/null 2>&1 & echo $!");
        reader.stdin.take().unwrap().write_all(id.as_bytes()).unwrap();
        assert!(reader.wait().unwrap().success() && rig.has("project/.git/config"));
    });
}

#[test]
fn without_a_checkpoint_nothing_runs() {
    in_sandbox(|rig| {
        rig.scratch.write("home/.local/state/holdshort/v1/checkpoints", "no folder");
        assert_says(&rig.inside("rm src/a"), 2, &["without a checkpoint"]);
        assert_eq!(rig.read("project/src/a"), SOURCE);
    });
}

#[test]
fn the_temp_folder_is_the_agents_but_for_its_own_files_there() {
    in_sandbox(|rig| {
        let (temp, user) = (rig.path("temp"), rig.outside("id -u"));
        let name = rig.path("project").replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let claudes = format!("temp/claude-{}", user.trim());
        for file in ["tasks/a.output", "scratchpad/a"] {
            rig.scratch.write(&format!("{claudes}/{name}/session/{file}"), "ours");
        }
        rig.scratch.write(&format!("{claudes}/-other/a"), "").write("temp/given", "given");
        rig.scratch.write("temp/codex-1/a", "").write("temp/cc-socks/a", "");
        rig.scratch.write("home/work/a", "").write(&format!("{claudes}/{name}/linked/a"), "");
        rig.shell(&format!("ln -s ~/work '../{claudes}/{name}/linked/scratchpad'"));
        rig.variables.push(("TMPDIR", temp));
        rig.attempts(&[
            ("grep given $TMPDIR/given && echo made > $TMPDIR/made", true),
            ("grep ours $TMPDIR/claude-*/*/session/tasks/a.output", true),
            ("cd $TMPDIR/claude-*/*/session && echo > scratchpad/b", true),
            ("cd $TMPDIR/claude-*/*/session && ln -s /etc/hosts tasks/b.output", false),
            ("ls $TMPDIR/claude-*/-other", false),
            ("ls $TMPDIR/claude-*/*/linked/scratchpad/a", false),
            ("mv $TMPDIR/claude-* $TMPDIR/moved", false),
            ("echo > $TMPDIR/codex-1/b", false),
            ("ls $TMPDIR/cc-socks/a", false),
        ]);
        assert_eq!(rig.read("temp/made"), "made\n");
    });
}

#[test]
fn only_a_failure_that_the_sandbox_likely_caused_gets_a_line() {
    in_sandbox(|rig| {
        rig.variables.push(("API_TOKEN", "made-up".to_owned()));
        for ordinary in ["exit 3", "cat missing.txt", "grep -r absent src", "cat ~/missing"] {
            assert!(!rig.inside(ordinary).stderr.contains("holdshort"), "{ordinary}");
        }
        for (script, words) in [
            ("echo > ~/new", "can write only the project"),
            ("cat ~/notes", "does not show"),
            ("git config a.b c", "keeps .git/config read-only"),
            (": ${API_TOKEN?}", "hides API_TOKEN"),
            ("echo Could not resolve host >&2; false", "no network"),
        ] {
            let ran = rig.inside(script);
            let lines =
                Vec::from_iter(ran.stderr.lines().filter(|line| line.starts_with("holdshort: ")));
            assert!(
                matches!(lines[..], [line] if line.contains(words) && line.contains("To leave it")),
                "{ran:?}"
            );
        }
    });
}

#[test]
fn an_older_process_gives_no_way_to_what_is_not_saved() {
    in_sandbox(|rig| {
        let id = rig.prints("sleep 600 > /dev/null 2>&1 & echo $!");
        let through = format!("/proc/{}/cwd", id.trim());
        File::create(rig.path("project/big.tmp")).unwrap().set_len(17 << 20).unwrap();
        rig.attempts(&[(&format!("true > {through}/big.tmp"), false)]);

        rig.scratch.write("project/new", "work");
        rig.run(&["sandbox", "run", "--read-only", "--", "rm", &format!("{through}/new")]);
        rig.run(&["sandbox", "stop"]);
        assert_says(&rig.run(&["undo", "--yes"]), 0, &[]);
        assert_eq!(rig.read("project/new"), "work");
    });
}

#[test]
fn no_command_makes_the_temp_folders_that_node_and_tmux_trust() {
    in_sandbox(|rig| {
        rig.scratch.write("temp/a", "");
        let temp = rig.path("temp");
        rig.variables.push(("TMPDIR", temp));
        rig.attempts(&[
            ("mkdir -p $TMPDIR/node-compile-cache/v1", false),
            ("test -d /tmp/tmux-$(id -u) && ! test -w /tmp/tmux-$(id -u)", true),
        ]);
    });
}

#[test]
fn a_project_deep_in_home_stays_writable_by_its_full_path() {
    in_sandbox(|rig| {
        let project = rig.path("home/code/work/app");
        rig.outside(&format!("git init -q '{project}'"));
        let inside = |script: &str| {
            let mut command = rig.holdshort(&["sandbox", "run", "--", "sh", "-ec", script]);
            command.current_dir(&project).stdout(Stdio::null()).stderr(Stdio::null());
            command
        };
        let mut first = inside(
            r#"touch started; until [ -e go ]; do sleep 0.05; done; touch "$(pwd -P)/written""#,
        );
        let mut first = first.spawn().unwrap();
        eventually("it starts", || rig.has("home/code/work/app/started"));
        // A second command renews the mounts of the first.
        assert!(inside("touch go").status().unwrap().success());
        let status = first.wait().unwrap();
        rig.holdshort(&["sandbox", "stop"]).current_dir(&project).output().unwrap();
        assert!(status.success() && rig.has("home/code/work/app/written"));
    });
}
