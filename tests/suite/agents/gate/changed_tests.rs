//! A pass that rests on changed tests.

use super::{RUNNER, Session};
use crate::verify::rig::check;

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
