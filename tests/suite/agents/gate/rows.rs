//! Each outcome of a stop.

use serde_json::json;

use super::{RUNNER, Session, background, planning};
use crate::verify::rig::{PAUSE, POLICY, check, policy};

#[test]
fn an_agent_that_changed_nothing_or_claims_nothing_stops_and_nothing_is_run() {
    let session = Session::new();
    session.edit("src/a", "bad").prompt().edit("out/note", "kept");
    session.stop().says_nothing().after_runs(0);
    session.prompt().edit("src/b", "bad");
    session.stop_with(background("subagent")).says_nothing().after_runs(0);
    session.stop_with(planning()).says_nothing().after_runs(0);
    session.prompt().stop().blocks(&["New since your changes: tests/b.sh."]);
}

#[test]
fn a_new_failure_is_sent_back_with_its_name_and_a_way_out() {
    let session = Session::new();
    session.prompt().edit("src/a", "bad");
    let command = "`holdshort status test --show-output`";
    let words = ["failing: tests/a.sh", "not ok 1", command, "say so and stop"];
    session.stop().blocks(&words).after_runs(2);
    assert!(session.expect(1, &["status", "test", "--show-output"]).contains("ok 3 - tests/c.sh"));
    session.edit("src/a", "still bad").stop().blocks(&words).after_runs(1);
    session.edit("src/a", "good again").stop().says_nothing().after_runs(1);
    // That pass is the evidence of the new base.
    session.prompt().edit("src/b", "bad").stop().blocks(&["tests/b.sh"]).after_runs(1);
}

#[test]
fn an_old_failure_is_sent_back_once_and_hides_no_new_one() {
    for session in Session::of_each_kind() {
        session.edit("src/a", "bad").prompt().edit("README", "one");
        session.stop().blocks(&["already failed", "tests/a.sh"]).after_runs(2);
        session.stop().tells(&["as it did before", "tests/a.sh"]).after_runs(0);
        session.prompt().stop().says_nothing();
        session.prompt().edit("README", "two").stop().tells(&["as it did before"]).after_runs(1);
        session.prompt().edit("src/a", "good").edit("src/b", "bad");
        session.stop().blocks(&["New since your changes: tests/b.sh."]);
    }
}

#[test]
fn a_trial_sees_the_base_s_files_and_leaves_no_trace() {
    let script =
        "echo run >> out/runs; [ ! -e new -a -x gone/tool -a -L link ] && ! grep bad src/a";
    for is_unconfined in [false, true] {
        let mut check = check("test", &format!("mkdir -p out; {script}"));
        check["unconfined"] = is_unconfined.into();
        let session = Session::with(check);
        session.script("gone/tool", "").sh("ln -s src/a link");
        session.prompt().edit("new/deep/file", "").edit("src/a", "bad").sh("rm -r gone link");
        session.stop().blocks(&["did not fail like this before"]);
        assert_eq!(
            (session.read("out/runs"), session.read("src/a")),
            ("run\n".into(), "bad\n".into())
        );
        session.expect(1, &["status"]);
        // Not even for the base's own bytes is it evidence.
        session.script("gone/tool", "").sh("rm -r new; ln -s src/a link; git checkout -q src/a");
        session.expect(3, &["status"]);
        assert_eq!(session.state("v1/scratch").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn the_same_files_or_a_fourth_stop_end_the_turn_and_the_user_is_told() {
    let session = Session::new();
    session.prompt().edit("src/a", "bad").stop().blocks(&[]);
    session.stop().tells(&["do not pass", "tests/a.sh"]).after_runs(0);
    session.prompt().stop().tells(&["earlier work", "test"]).after_runs(0);
    session.edit("src/a", "good").expect(0, &["verify"]);
    session.prompt().stop().says_nothing();

    session.prompt();
    for attempt in 0..3 {
        let text = session.edit("src/b", &format!("bad {attempt}")).stop().blocks(&[]).text;
        session.says(&format!("<hook_prompt>{text}"));
    }
    session.edit("src/b", "bad at last").stop().tells(&["tests/b.sh", "not checked"]).after_runs(0);
    session.prompt().stop().blocks(&["New since your changes: tests/b.sh."]);
}

#[test]
fn a_runner_that_was_never_installed_goes_to_the_user_and_one_that_was_removed_does_not() {
    let session = Session::new();
    session.trust(&policy(&[check("lint", "linter src"), check("test", RUNNER)]));
    session.prompt().edit("README", "one");
    session.stop().tells(&["linter", "not found", "install the project's dependencies"]);
    session.prompt().edit("src/a", "bad").stop().blocks(&["tests/a.sh", "linter"]);
    session.edit("src/a", "good").stop();

    session.script("node_modules/.bin/linter", "#!/bin/sh\n");
    session.edit("node_modules/.package-lock.json", "{}");
    session.prompt().edit("README", "two").stop().says_nothing();
    session.prompt().sh("rm -r node_modules");
    session.stop().blocks(&["linter", "not found"]);
}

#[test]
fn a_file_that_keeps_every_check_from_running_holds_only_the_agent_that_made_it() {
    let session = Session::new();
    session.sh("rm src/a; mkfifo src/a");
    session.prompt().edit("README", "one").stop().tells(&["could not run", "src/a"]);
    session.sh("rm src/a; git checkout -q src/a");
    session.prompt().sh("rm src/b; mkfifo src/b");
    session.stop().blocks(&["src/b"]);
}

#[test]
fn a_file_that_a_server_keeps_writing_neither_holds_the_agent_nor_hides_a_failure() {
    let session = Session::with(check("test", &format!("{RUNNER}; s=$?; {PAUSE}; exit $s")));
    session.edit("out/go", "").edit("server.log", "").expect(0, &["verify"]);
    let busy_stop = |text: &str| {
        session.sh("rm out/go out/started");
        std::thread::scope(|scope| {
            let stop = scope.spawn(|| session.stop());
            session.wait_for("out/started");
            session.edit("server.log", "").edit("out/go", text);
            stop.join().unwrap()
        })
    };
    session.prompt().edit("server.log", "one");
    busy_stop("two").tells(&["server.log", "exclude"]);
    session.prompt().edit("server.log", "three").edit("src/a", "bad");
    // The base is the state that `verify` ran on, so there is no trial to wait for.
    busy_stop("four").blocks(&["tests/a.sh"]);
    session.edit("server.log", "five").stop().tells(&["tests/a.sh"]).after_runs(0);
}

#[test]
fn an_older_trusted_policy_does_not_replace_the_session_s() {
    let session = Session::new();
    session.trust(&policy(&[check("test", RUNNER), check("lint", "! grep -r TODO src")]));
    session.prompt().edit("src/a", "good TODO").sh(&format!("git checkout -q {POLICY}"));
    session.stop().blocks(&["failed   lint"]);
    session.stop().tells(&["lint"]);
    session.prompt().edit("src/a", "good").stop().says_nothing();
    session.prompt().edit("src/b", "good TODO").stop().blocks(&["failed   lint"]);
    session.expect(0, &["trust", "--yes", "--unconfined"]);
    session.prompt().stop().says_nothing();
}

#[test]
fn the_log_shows_how_each_judged_stop_ended() {
    let session = Session::new();
    session.prompt().edit("README", "").stop();
    session.prompt().edit("src/a", "bad").stop();
    session.stop_with(json!({"stop_hook_active": true}));
    session.prompt().edit("tests/a.sh", "true").stop();
    let log = session.run(&["log"]).stdout;
    let stops =
        log.lines().filter_map(|line| line.strip_suffix("  (stop)")?.split("claude").nth(1));
    let stops = Vec::from_iter(stops.map(str::trim));
    assert_eq!(stops, ["passed", "sent back", "let go", "tests changed"], "{log}");
    assert!(log.contains("test failed: tests/a.sh"), "{log}");
}

#[test]
fn a_known_failure_stays_old_after_an_install() {
    let session = Session::new();
    session.edit("src/a", "bad").expect(1, &["verify"]);
    session.prompt().edit("README", "").edit("node_modules/.package-lock.json", "{}");
    session.stop().blocks(&["already failed"]).after_runs(1);
}

#[test]
fn a_missing_module_is_the_user_s_to_install_only_if_a_manifest_names_it() {
    let session = Session::with(check("test", "echo \"No module named 'cart'\"; false"));
    session.prompt().edit("carts.py", "").stop().blocks(&["already failed"]);
    session.edit("requirements.txt", "cart").stop().tells(&["install the project's dependencies"]);
}

#[test]
fn an_unconfined_trial_writes_to_no_installed_package() {
    let mut check = check("test", "cp src/a node_modules/.client/a; grep good src/a");
    check["unconfined"] = true.into();
    let session = Session::with(check);
    session.edit("node_modules/.client/a", "").prompt().edit("src/a", "bad");
    session.stop().blocks(&["did not fail like this before"]);
    assert_eq!(session.read("node_modules/.client/a"), "bad\n");
}

#[test]
fn an_install_after_a_block_is_judged_again() {
    let script = "test -e node_modules/.package-lock.json || sh tests/a.sh";
    let session = Session::with(check("test", script));
    session.prompt().edit("src/a", "bad").stop().blocks(&[]);
    session.edit("node_modules/.package-lock.json", "{}").stop().says_nothing();
}

#[test]
fn a_failure_that_the_agent_left_is_still_told_once_it_is_old() {
    let session = Session::new();
    session.prompt().edit("src/a", "bad").stop().blocks(&[]);
    session.stop().tells(&["do not pass"]);
    session.prompt().edit("README", "").stop().blocks(&["already failed"]);
    session.stop().tells(&["as it did before"]);
    session.prompt().stop().tells(&["earlier work"]);
}

#[test]
fn a_missing_test_runner_is_the_user_s_to_install() {
    let session = Session::with(check("test", "echo \"No module named 'pytest'\"; false"));
    session.prompt().edit("README", "").stop().tells(&["install the project's dependencies"]);
}

#[test]
fn an_agent_that_only_plans_is_not_told_of_an_untrusted_policy() {
    let session = Session::new();
    std::fs::remove_dir_all(session.state("v1/trust")).unwrap();
    session.stop_with(planning()).says_nothing();
    session.stop().tells(&["holdshort trust"]);
}

#[test]
fn with_no_base_a_tool_that_the_project_has_lost_holds_the_agent() {
    let new = || Session::with(json!({"id": "lint", "argv": ["linter"]}));
    let session = new();
    session.sh("mkdir -p node_modules/.bin; ln -s gone node_modules/.bin/linter");
    session.stop().blocks(&["linter"]);

    let session = new();
    session.script("node_modules/.bin/linter", "#!/bin/sh\n").expect(0, &["verify"]);
    session.sh("rm -r node_modules");
    session.stop().blocks(&["linter"]);
}

#[test]
#[cfg(target_os = "linux")]
fn no_failure_is_old_while_a_folder_cannot_be_read() {
    use crate::confine::{machine::Machine, site::on};
    on(&[Machine::Whole], |site| {
        if site.is_root() {
            return;
        }
        site.policy = json!({"exclude": ["shut"]});
        let send = |name: &str| {
            let cwd = site.path("project");
            let event =
                json!({"hook_event_name": name, "session_id": "s", "cwd": cwd, "prompt": "go"});
            crate::agents::feed(site.holdshort(&["hook", "claude"]), event.to_string()).stdout
        };
        site.shell("echo > shut; chmod 0 shut");
        assert_eq!(site.verify("false").status, 1);
        send("UserPromptSubmit");
        site.scratch.write("project/README", "");
        let answer = send("Stop");
        assert!(answer.contains("cannot tell"), "{answer}");
    });
}
