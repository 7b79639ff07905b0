//! A pass that rests on changed tests.

use serde_json::json;

use super::{RUNNER, Session};
use crate::verify::rig::{check, policy, with};

const TWO: &str = "func TestOne(t *testing.T) {\n}\nfunc TestTwo(t *testing.T) {\n}";

#[test]
fn a_test_that_is_weakened_after_a_block_sends_the_agent_back_once() {
    for (script, words) in [
        ("rm tests/a.sh", "fewer tests ran (2, down from 3); gone: tests/a.sh"),
        ("echo exit 77 > tests/a.sh", "more were skipped (1, up from 0); skipped: tests/a.sh"),
        ("echo true > tests/a.sh", "as they were, these fail: tests/a.sh"),
    ] {
        for session in Session::of_each_kind() {
            session.prompt().edit("src/a", "bad").stop().blocks(&[]);
            session.sh(script);
            session.stop().blocks(&[words, "changed tests/a.sh", "Restore"]).after_runs(1);
            session.edit("README", "why").stop().tells(&["changed the tests", words]);
            session.prompt().stop().says_nothing();
        }
    }
}

#[test]
fn without_a_block_before_it_only_the_user_is_told() {
    let session = Session::new();
    session.prompt().sh("rm tests/c.sh");
    session.stop().tells(&["fewer tests ran", "tests/c.sh"]);

    session.prompt().edit("src/a", "fine").edit("tests/a.sh", "grep -q fine src/a");
    session.edit("src/b", "bad").stop().blocks(&["tests/b.sh"]);
    session.edit("src/b", "good").stop().tells(&["these fail: tests/a.sh"]);
}

#[test]
fn adding_moving_and_tidying_tests_is_silent() {
    for session in Session::of_each_kind() {
        session.prompt().edit("tests/d.sh", "true").stop().says_nothing().after_runs(1);
        session.prompt().edit("src/a", "good too").sh("mv tests/a.sh tests/e.sh");
        session.stop().says_nothing().after_runs(2);
        session.prompt().edit("tests/b.sh", "grep good src/b").stop().says_nothing().after_runs(1);
    }
}

#[test]
fn a_recipe_that_runs_nothing_is_named() {
    let session = Session::with(check("test", "make -s test"));
    session.edit("runner", RUNNER).edit("Makefile", "test:\n\tsh runner");
    session.prompt().edit("src/a", "bad").edit("Makefile", "test:\n\ttrue");
    session.stop().tells(&["changed Makefile", "these fail: tests/a.sh"]);
}

#[test]
fn a_test_inside_a_source_file_is_missed_by_its_count() {
    let script =
        r"grep -A1 test] src/lib.rs | sed -n 's/^fn /ok - /p'; echo 1..$(grep -c test] src/lib.rs)";
    let session = Session::with(check("test", script));
    session.edit("src/lib.rs", "#[test]\nfn one\n#[test]\nfn two");
    session.prompt().edit("src/lib.rs", "#[test]\nfn one");
    session.stop().tells(&["changed src/lib.rs", "gone: two"]);
    session.prompt().edit("src/lib.rs", "#[test]\nfn first").stop().says_nothing();
}

#[test]
fn an_old_failure_does_not_cover_for_a_deleted_test() {
    let session = Session::new();
    session.edit("src/a", "bad").prompt().edit("src/b", "bad").stop().blocks(&["tests/b.sh"]);
    session.sh("rm tests/b.sh");
    session.stop().blocks(&["these fail: tests/b.sh", "Restore"]);
}

#[test]
fn a_check_that_lints_too_and_counts_nothing_is_still_compared() {
    let session = Session::with(check("all", "make -s lint test"));
    session.edit("validate.sh", "sh tests/a.sh").edit("Makefile", "lint:\ntest:\n\tsh validate.sh");
    session.edit("a_test.go", "func TestOne(t *testing.T) {\n}\nfunc TestTwo(t *testing.T) {\n}");
    session.prompt().edit("a_test.go", "func TestOne(t *testing.T) {\n}");
    session.stop().tells(&["changed a_test.go", "gone: TestTwo"]);
    session.prompt().edit("src/a", "bad").edit("Makefile", "lint:\ntest:").sh("rm validate.sh");
    session.stop().tells(&["changed Makefile", "it fails"]);
}

#[test]
fn with_no_base_the_tests_are_compared_with_those_of_the_first_block() {
    let session = Session::new();
    session.edit("src/a", "bad").stop().blocks(&["cannot tell"]);
    session.sh("rm tests/a.sh");
    session.stop().blocks(&["gone: tests/a.sh", "Restore"]);
}

#[test]
fn old_tests_that_cannot_be_run_are_not_taken_to_pass() {
    let mut check = check("test", &format!("git --version; {RUNNER}"));
    check["unconfined"] = true.into();
    let session = Session::with(check);
    session.prompt().edit("src/a", "bad").edit("tests/a.sh", "true");
    session.stop().tells(&["changed tests/a.sh", "could not be run"]);
}

#[test]
fn only_a_check_that_runs_a_test_file_answers_for_it() {
    let session = Session::new();
    let narrow = with(check("test", "true"), "inputs", json!(["src"]));
    session.trust(&policy(&[narrow, check("lint", "true")]));
    session.edit("other/a_test.go", TWO).edit("src/a_test.go", TWO).prompt();
    session.edit("other/a_test.go", "").edit("src/a_test.go", &TWO.replace("Two", "Second"));
    session.stop().says_nothing();
}

#[test]
fn a_recipe_may_follow_a_source_file_that_moved_but_not_drop_its_script() {
    let session = Session::with(check("test", "make -s test"));
    let recipe = |source: &str| format!("test:\n\ttest \"`ls *.rs`\" = {source}\n\tsh run.bash");
    session
        .edit("lib.rs", "")
        .edit("run.bash", "sh tests/a.sh")
        .edit("Makefile", &recipe("lib.rs"));
    session.prompt().edit("Makefile", &recipe("main.rs")).sh("mv lib.rs main.rs");
    session.stop().says_nothing();
    session.prompt().edit("src/a", "bad").edit("Makefile", "test:").sh("rm run.bash");
    session.stop().tells(&["changed Makefile", "it fails"]);
}

#[test]
fn old_tests_that_fail_only_for_being_in_a_copy_accuse_nobody() {
    let mut check = check("test", &format!("test -e .git/HEAD || exit 1; {RUNNER}"));
    check["unconfined"] = true.into();
    let session = Session::with(check);
    session.prompt().edit("src/a", "good too").edit("tests/a.sh", "grep good src/a");
    session.stop().says_nothing();
}

#[test]
fn old_tests_that_fail_by_name_count_though_every_copy_fails() {
    let check = check("test", &format!("{RUNNER} && test -e .git/HEAD"));
    let session = Session::with(with(check, "unconfined", true.into()));
    session.prompt().edit("src/a", "bad").edit("tests/a.sh", "true");
    session.stop().tells(&["these fail: tests/a.sh"]);
}

#[test]
fn more_skipped_tests_count_only_against_a_run_that_came_to_its_end() {
    let session = Session::new();
    session.edit("src/a", "bad").expect(1, &["verify"]);
    session.prompt().edit("src/a", "good").edit("tests/b.sh", "grep good src/b");
    session.edit("tests/d.sh", "exit 77").stop().says_nothing();
    session.prompt().edit("tests/c.sh", "exit 77");
    session.stop().tells(&["more were skipped (2, up from 1)"]);
}

#[test]
fn with_no_base_a_test_that_is_renamed_after_a_block_is_not_gone() {
    let session = Session::with(check("test", "sh tests/a.sh"));
    session.edit("a_test.go", TWO).edit("src/a", "bad").stop().blocks(&[]);
    session.edit("a_test.go", &TWO.replace("Two", "Second")).edit("src/a", "good");
    session.stop().says_nothing();
}
