//! Which level is taken, and what the user is told.

use serde_json::json;

use super::machine::{Machine, refuse};
use super::site::{ALL, CONFINED, assert_says, on};
use crate::support::Ran;

const MARK: &str = "echo > ran.tmp";

#[test]
fn the_best_level_is_taken_and_named() {
    on(ALL, |site| {
        site.policy = json!({"confine": {"level": "none"}});
        let ran = site.passes("true");
        assert_eq!(
            ran.stderr.contains("note: this machine does not give"),
            !site.is_isolated(),
            "{ran:?}"
        );
        let status = site.run(&["status", "--format", "json"]);
        assert_eq!(status.json()["checks"][0]["confinement"], site.machine.level());
    });
}

#[test]
fn a_level_below_the_policys_is_refused_until_the_user_accepts_it() {
    let cases = [
        (Machine::Container, json!({"level": "isolated"}), "user namespaces"),
        (Machine::Bare, json!({}), "Landlock"),
    ];
    for (machine, confine, cure) in cases {
        on(&[machine], |site| {
            site.policy = json!({"confine": confine});
            site.write_policy(MARK);
            assert_says(&site.run(&["trust", "--yes"]), 0, &[]);
            let words = ["does not give", "an administrator can", cure, "trust --unconfined"];
            assert_says(&site.run(&["verify"]), 2, &words);
            assert!(!site.has("project/ran.tmp"));

            assert_says(&site.run(&["trust", "--yes", "--unconfined"]), 0, &[]);
            let ran = site.run(&["verify", "--format", "json"]);
            assert_eq!(
                (ran.status, &ran.json()["checks"][0]["confinement"]),
                (0, &json!(machine.level()))
            );

            // Its evidence goes with the acceptance.
            assert_says(&site.run(&["trust", "--revoke"]), 0, &[]);
            assert_says(&site.run(&["trust", "--yes"]), 0, &[]);
            assert_says(&site.run(&["status"]), 3, &["below confine.level"]);
        });
    }
}

#[test]
fn in_ci_the_flag_accepts_it() {
    on(&[Machine::Bare], |site| {
        site.write_policy(MARK);
        let digest = holdshort_evaluator::base::digest::Digest::of(
            site.read("project/.agentic/checks.json").as_bytes(),
        );
        assert_says(
            &site.run(&["verify", "--expect-policy", digest.as_str()]),
            2,
            &["does not give"],
        );
        assert!(!site.has("project/ran.tmp"));
        let ran = site.run(&["verify", "--expect-policy", digest.as_str(), "--unconfined"]);
        assert_says(&ran, 0, &["unconfined"]);
    });
}

#[test]
fn a_step_that_fails_launches_nothing_at_any_level() {
    for call in [libc::SYS_landlock_add_rule, libc::SYS_landlock_restrict_self, libc::SYS_capset] {
        on(CONFINED, |site| {
            site.policy = json!({"confine": {"level": "none", "keep": ["out"]}});
            site.trust("echo > out/ran");
            let mut verify = site.holdshort(&["verify"]);
            refuse(&mut verify, [(call, Vec::new())].into());
            assert_says(&Ran::from(verify.output().unwrap()), 2, &["could not be confined"]);
            assert!(!site.has("project/out/ran"));
        });
    }
}

#[test]
fn a_namespace_in_which_nothing_can_be_mounted_gives_restricted() {
    on(&[Machine::Whole], |site| {
        site.trust("echo run >> ran.tmp");
        let mut verify = site.holdshort(&["verify"]);
        // As under Ubuntu's AppArmor rule.
        refuse(&mut verify, [(libc::SYS_mount, Vec::new())].into());
        let ran = Ran::from(verify.output().unwrap());
        if site.machine.landlock() >= 3 {
            assert_says(&ran, 0, &["mounting in a namespace", "restricted"]);
            assert_eq!(site.read("project/ran.tmp"), "run\n");
        }
    });
}

#[test]
fn one_line_after_a_refusal_says_what_was_closed() {
    on(ALL, |site| {
        site.trust("echo Network is unreachable; false");
        let ran = site.run(&["verify"]);
        let lines = ran.stdout.lines().filter(|line| line.contains("confine.network"));
        assert_eq!((ran.status, lines.count()), (1, usize::from(!site.is_bare())), "{ran:?}");
        site.trust("false");
        assert!(!site.run(&["verify"]).stdout.contains("confine."));
    });
}

#[test]
fn a_check_that_wants_docker_is_told_the_way() {
    on(CONFINED, |site| {
        site.trust("echo Cannot connect to the Docker daemon; false");
        assert_says(&site.run(&["verify"]), 1, &["\"unconfined\": true"]);
        site.trust("false");
        assert!(!site.run(&["verify"]).stdout.contains("\"unconfined\""));
    });
}
