//! Signals, exit statuses, and the end of every descendant.

use std::fs::{self, File};
use std::process::Child;

use rustix::process::Signal;
use serde_json::json;

use super::site::{ALL, CONFINED, Site, assert_says, on};
use crate::execution::rig::{finish, signal, start, until};

/// Since this version, Landlock stops signals.
const SIGNALS: i64 = 6;
/// Leaves a grandchild in a session of its own. It holds a lock for as long as it lives.
const ESCAPE: &str = "(setsid flock out/lock sh -c 'echo > out/ready; sleep 100' &); \
    until [ -e out/ready ]; do sleep 0.01; done";

fn keep_out(site: &mut Site) {
    site.policy["confine"] = json!({"keep": ["out"]});
}

fn is_held(site: &Site) -> bool {
    File::open(site.path("project/out/lock")).unwrap().try_lock().is_err()
}

fn start_until_ready(site: &Site, script: &str) -> Child {
    site.trust(script);
    let holdshort = start(site.holdshort(&["verify"]));
    until("the check's start", || site.has("project/out/ready"));
    holdshort
}

#[test]
fn a_process_outside_cannot_be_signalled() {
    on(ALL, |site| {
        let mut outside = site.command("sleep").arg("100").spawn().unwrap();
        let open = site.is_bare() || !site.is_isolated() && site.machine.landlock() < SIGNALS;
        site.assert_works(&[
            (&format!("kill -CONT {}", outside.id()), open),
            ("sleep 100 & kill $!", true),
        ]);
        outside.kill().unwrap();
        outside.wait().unwrap();
    });
}

#[test]
fn a_setsid_child_ends_with_the_check_which_still_passes() {
    on(CONFINED, |site| {
        keep_out(site);
        site.passes(ESCAPE);
        assert!(!is_held(site));
    });
}

#[test]
fn a_setsid_child_ends_when_holdshort_is_killed() {
    on(CONFINED, |site| {
        keep_out(site);
        fs::create_dir(site.path("temp")).unwrap();
        site.variables.push(("TMPDIR", site.path("temp")));
        let holdshort = start_until_ready(site, &format!("{ESCAPE}; sleep 100"));
        assert!(is_held(site));
        signal(&holdshort, Signal::KILL);
        assert_eq!(finish(holdshort).status, -1);
        until("the child's end", || !is_held(site));
        until("the temp folder's removal", || {
            fs::read_dir(site.path("temp")).unwrap().count() == 0
        });
        assert_says(&site.run(&["status"]), 3, &[]);
    });
}

#[test]
fn a_setsid_child_ends_when_a_check_that_ignores_sigterm_is_cancelled() {
    on(CONFINED, |site| {
        keep_out(site);
        let holdshort = start_until_ready(site, &format!("trap '' TERM; {ESCAPE}; sleep 100"));
        signal(&holdshort, Signal::TERM);
        assert_says(&finish(holdshort), 2, &["cancelled"]);
        until("the child's end", || !is_held(site));
    });
}

#[test]
fn a_cancelled_check_and_its_group_get_sigterm_and_time_to_clean_up() {
    on(CONFINED, |site| {
        keep_out(site);
        let child =
            "trap 'sleep 0.05; echo > out/cleaned; exit' TERM; sleep 100 & echo > out/ready; wait";
        let holdshort = start_until_ready(site, &format!("({child}) & wait"));
        signal(&holdshort, Signal::TERM);
        assert_says(&finish(holdshort), 2, &["cancelled"]);
        assert!(site.has("project/out/cleaned"));
    });
}

#[test]
fn the_checks_own_ending_is_reported() {
    on(CONFINED, |site| {
        assert_says(&site.verify("exit 7"), 1, &["exit code 7"]);
        assert_says(&site.verify("kill -TERM $$"), 1, &["signal 15"]);
        assert_says(&site.verify("kill -KILL 0"), 1, &["signal 9"]);
        assert_says(&site.verify("(true &); sleep 0.1; exit 1"), 1, &["exit code 1"]);
    });
}

#[test]
fn killing_the_reaper_is_no_pass() {
    on(&[super::machine::Machine::OldContainer], |site| {
        assert_says(&site.verify("kill -KILL $PPID; exit 0"), 1, &["signal 9"]);
    });
}
