//! `init` changes and trusts only what it showed, and only after a yes.

use serde_json::json;

use super::{CLAUDE, INIT, INIT_ALL, RULES, decision, everything, project};
use crate::execution::pty::Pty;
use crate::support::BINARY;
use crate::verify::rig::{POLICY, Rig, check, policy};

const ASKING: &[&str] = &["init", "--agent", "claude"];

fn allowing(pattern: &str) -> String {
    json!({"format_version": 1, "kind": "command-rules", "allow": [pattern]}).to_string()
}

#[test]
fn nothing_changes_without_a_yes() {
    let rig = project();
    let before = everything(&rig);
    rig.says(2, ASKING, "pass --yes").says(
        2,
        &["init", "--agent", "cladue"],
        "did you mean claude?",
    );
    rig.says(0, &["init", "--dry-run", "--yes", "--agent", "claude"], "[\"make\", \"test\"]");
    for answer in ["\n", "no\n", "yes please\n"] {
        let mut pty = Pty::new();
        let child = pty.spawn(rig.program(BINARY, ASKING));
        let shown = pty.expect("[y/N] ");
        for words in ["git push *", "settings.json: add the hooks", "run code that it can edit"] {
            assert!(shown.contains(words), "{words:?} is not in: {shown}");
        }
        pty.press(answer);
        assert_eq!(pty.finish(child).status, 1);
    }
    assert_eq!(everything(&rig), before);
}

#[test]
fn a_second_run_changes_nothing_and_neither_runs_the_projects_code() {
    let mut rig = project();
    rig.script("bin/git", "#!/bin/sh\ntouch out/ran\n").sh("git config core.fsmonitor ./bin/git");
    rig.set("PATH", &format!("{}:{}", rig.path("bin").display(), crate::verify::rig::path()));
    rig.says(0, INIT_ALL, "/hooks");
    let before = everything(&rig);
    rig.says(0, INIT_ALL, "Nothing to change").says(0, ASKING, "Nothing to change");
    assert_eq!(everything(&rig), before);
    // To prove the sandbox, it runs a command there, which leaves records in the state folder.
    rig.expect(0, &["doctor", "--agent", "claude"]);
    let users = |all: &str| {
        Vec::from_iter(all.lines().filter(|line| !line.contains("/.local/state/"))).join("\n")
    };
    assert_eq!(users(&everything(&rig)), users(&before));
    assert!(!rig.path("out/ran").exists());
}

#[test]
fn a_clones_files_are_kept_and_only_the_bytes_shown_are_trusted() {
    let rig = Rig::bare();
    let theirs = policy(&[check("test", "true # \u{202e}")]).to_string();
    rig.write(POLICY, &theirs).write(RULES, allowing("frobnicate *"));
    rig.write(".claude/settings.json", r#"{"permissions": {"allow": ["Bash(unseen:*)"]}}"#);
    let mut pty = Pty::new();
    let child = pty.spawn(rig.program(BINARY, ASKING));
    let shown = pty.expect("[y/N] ");
    assert!(shown.contains("frobnicate *") && shown.contains("true # \\u{202e}"), "{shown}");
    rig.write(RULES, allowing("swapped *"));
    pty.press("y\n");
    // Only a machine that cannot confine asks for more than a trial run.
    pty.expect("? [y/N] ");
    pty.press("n\n");
    assert_eq!(pty.finish(child).status, 0);
    assert_eq!(rig.read(POLICY), theirs);
    let decisions = ["frobnicate", "swapped", "unseen"].map(|it| decision(&rig, it));
    assert_eq!(decisions, ["allow", "defer", "defer"]);
    rig.says(2, ASKING, "pass --yes").says(0, INIT, "+ {");
}

#[test]
fn a_file_that_appears_during_the_question_is_neither_replaced_nor_trusted() {
    let rig = Rig::bare();
    let mut pty = Pty::new();
    let child = pty.spawn(rig.program(BINARY, ASKING));
    pty.expect("[y/N] ");
    rig.write(RULES, allowing("unseen *"));
    pty.press("y\n");
    assert_eq!(pty.finish(child).status, 2);
    assert_eq!((rig.read(RULES), decision(&rig, "unseen")), (allowing("unseen *"), json!("defer")));
}

#[test]
fn a_faulty_file_a_link_and_the_home_folder_are_refused() {
    let mut rig = project();
    rig.sh("mkdir -p ../home/.config/holdshort && ln -s ../home/.config/holdshort .agentic");
    rig.says(2, INIT, "writes through no link").sh("rmdir ../home/.config/holdshort; rm .agentic");
    rig.write(RULES, "{").says(2, INIT, RULES);
    assert!(!rig.path(POLICY).exists() && !rig.path(CLAUDE).exists());
    rig.folder = rig.scratch.path("home");
    rig.says(2, INIT, "your home folder is no project");
}

#[test]
fn the_project_is_the_top_of_the_working_tree() {
    let mut rig = project();
    rig.write("src/.agentic/checks.json", policy(&[check("inner", "true")]).to_string());
    rig.folder = rig.path("src");
    rig.expect(0, INIT);
    assert!(rig.path("../.agentic/rules.json").exists() && !rig.path(RULES).exists());
    assert_eq!(decision(&rig, "ls"), "allow");
    rig.says(2, &["status"], "not trusted");
}

#[test]
fn the_default_rules_allow_daily_work_and_stop_the_rest() {
    let rig = project();
    rig.expect(0, INIT);
    let cases = [
        (
            "allow",
            "git status && make test > out/log; rm -f src/a *.log; git commit -am a; gh pr view",
        ),
        ("defer", "npm install; rm -rf out; git clean -n"),
        ("ask", "git -C src push"),
        ("ask", "git push --force-with-lease"),
        ("deny", "git push origin +main"),
        ("ask", "cargo publish"),
        ("ask", "./mvnw clean deploy"),
        ("deny", "git push origin main -f"),
        ("deny", "git reset -q --hard HEAD~1"),
        ("deny", "git clean -fdx"),
        ("deny", "sudo rm -fr /"),
        ("deny", "rm -rf src ~"),
        ("deny", "rm -rf \"$HOME/\""),
    ];
    for (expected, command) in cases {
        assert_eq!(decision(&rig, command), expected, "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn where_nothing_can_be_confined_it_asks_a_second_question() {
    use crate::confine::machine::Machine;

    for (answer, status) in [(Some("n\n"), 2), (Some("y\n"), 0), (None, 0)] {
        let rig = project();
        let bare = |arguments: &[&str]| {
            let mut command = rig.program(BINARY, arguments);
            Machine::Bare.limit(&mut command);
            command
        };
        let said = answer.map_or_else(
            || String::from_utf8(bare(INIT).output().unwrap().stdout).unwrap(),
            |answer| {
                let mut pty = Pty::new();
                let child = pty.spawn(bare(ASKING));
                pty.expect("[y/N] ");
                pty.press("y\n");
                let shown = pty.expect("Accept that? [y/N] ");
                pty.press(answer);
                if status == 0 {
                    pty.expect("Run them once now? [y/N] ");
                    pty.press("n\n");
                }
                assert_eq!(pty.finish(child).status, 0);
                shown
            },
        );
        assert!(said.contains("with your rights, outside the agent's own sandbox"), "{said}");
        assert_eq!(bare(&["verify"]).output().unwrap().status.code(), Some(status));
        let doctor = bare(&["doctor", "--agent", "claude"]).output().unwrap();
        assert_eq!(doctor.status.success(), status == 0);
    }
}
