//! Ignored files at each level: what evidence depends on, and what counts for a commit.

use std::process::Stdio;

use serde_json::json;

use super::machine::Machine;
use super::site::{ALL, Site, assert_says, on};
use crate::sandbox::rig::eventually;
use crate::verify::rig::PAUSE;

const HEAD: &[&str] = &["status", "--commit", "HEAD"];

fn commit(site: &Site) {
    site.shell("git add -A; git -c user.name=t -c user.email=t@example.com commit -qm all");
}

#[test]
fn one_that_is_broken_or_removed_ends_a_pass() {
    on(ALL, |site| {
        site.scratch.write("project/out/deep/value", "42").write("project/.env.local", "A=1");
        site.passes("grep -q 42 out/deep/value && grep -q A=1 .env.local");
        site.shell("printf 41 > out/deep/value");
        assert_says(&site.run(&["status"]), 3, &["changed out/deep/value (ignored)"]);
        assert_says(&site.run(&["verify"]), 1, &[]);
        site.shell("printf 42 > out/deep/value");
        assert_says(&site.run(&["status"]), 0, &[]);
        site.shell("rm .env.local");
        assert_says(&site.run(&["status"]), 3, &["removed .env.local"]);
    });
}

#[test]
fn a_check_that_writes_them_makes_none_stale() {
    on(ALL, |site| {
        let check = |id: &str| {
            let script =
                format!("mkdir -p out; echo x >> out/{id}; echo x >> shared.tmp; rm -f old.tmp");
            json!({"id": id, "argv": ["sh", "-c", script]})
        };
        site.scratch.write("project/old.tmp", "").write("project/shared.tmp", "");
        site.policy = json!({"checks": [check("one"), check("two")]});
        site.trust("");
        for arguments in [&["verify"][..], &["status"], &["verify", "two", "--force"], &["status"]]
        {
            assert_says(&site.run(arguments), 0, &[]);
        }
        site.shell("cp src/a ../a; echo other > src/a");
        assert_says(&site.run(&["verify", "one"]), 0, &[]);
        site.shell("cp ../a src/a");
        assert_says(&site.run(&["status"]), 0, &[]);
        // The second check may have read what the first one wrote.
        site.shell("rm -f out/one");
        assert_says(&site.run(&["status", "two"]), if site.is_isolated() { 0 } else { 3 }, &[]);
    });
}

#[test]
fn a_commit_needs_a_run_that_saw_none() {
    on(ALL, |site| {
        site.scratch.write("project/src/made.tmp", "");
        site.passes("test -e src/made.tmp");
        commit(site);
        let way_out =
            if site.is_isolated() { "Run `holdshort verify --clean`" } else { "move them out" };
        assert_says(&site.run(HEAD), 3, &["a clone lacks: src/made.tmp", way_out]);
        let clean = site.run(&["verify", "--clean"]);
        if site.is_isolated() {
            assert_says(&clean, 1, &[]);
            assert_says(&site.run(HEAD), 1, &[]);
        } else {
            assert_says(&clean, 2, &["would see src/made.tmp", way_out]);
        }
        assert!(site.has("project/src/made.tmp"));
        assert_says(&site.run(&["status"]), 0, &[]);
    });
}

#[test]
fn what_the_checks_of_one_command_made_does_not_count_against_it() {
    on(ALL, |site| {
        let check = |id: &str| json!({"id": id, "argv": ["sh", "-c", format!("echo > {id}.tmp")]});
        site.policy = json!({"checks": [check("one"), check("two")]});
        site.trust("");
        commit(site);
        assert_says(&site.run(&["verify", "--clean"]), 0, &[]);
        assert_says(&site.run(HEAD), 0, &[]);
    });
}

#[test]
fn a_clean_run_keeps_dependencies_keep_and_watch_and_can_make_the_rest_again() {
    on(&[Machine::Whole], |site| {
        let hidden = ["out/made", "out/deep/made", ".env", "src/odd\nname.tmp", "src/excluded"];
        let kept = ["out/node_modules/a", "out/cache/a", "out/deep/watched", "env.tmp/pyvenv.cfg"];
        for name in hidden.iter().chain(&kept) {
            site.scratch.write(&format!("project/{name}"), "");
        }
        site.shell("echo > \"$(printf 'caf\\351.tmp')\"");
        site.policy = json!({
            "confine": {"keep": ["out/cache"]}, "watch": ["out/*/watched"], "exclude": ["src/excluded"]
        });
        let (gone, there) = (hidden.map(|it| format!("test ! -e '{it}'; ")), kept.join(" "));
        site.trust(&format!(
            "set -e; {} ls {there}; test ! -e caf*; echo new > out/made",
            gone.concat()
        ));
        site.shell("git add .gitignore .agentic src/a; git -c user.name=t -c user.email=t@example.com commit -qm all");
        assert_says(&site.run(&["verify", "--clean"]), 0, &["without ignored files"]);
        assert_says(&site.run(HEAD), 0, &[]);
        assert_eq!(site.read("project/out/made"), "");
        assert_says(&site.run(&["status"]), 3, &["it last ran without the ignored files"]);
    });
}

#[test]
fn a_clean_run_does_not_count_if_an_ignored_file_appeared_where_it_could_see() {
    on(&[Machine::Whole], |site| {
        site.policy = json!({"confine": {"keep": ["out"]}});
        site.trust(PAUSE);
        commit(site);
        site.scratch.write("project/hidden.tmp/old", "");
        for (name, status) in [("hidden.tmp/new", 0), ("new.tmp", 3)] {
            site.shell("rm -rf out");
            let mut verify = site.holdshort(&["verify", "--clean", "--force"]);
            let child = verify.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            eventually("the check starts", || site.has("project/out/started"));
            site.shell(&format!("touch {name} out/go"));
            assert_says(&child.wait_with_output().unwrap().into(), status, &[]);
        }
    });
}

#[test]
fn one_that_is_broken_during_an_isolated_run_leaves_no_pass() {
    on(&[Machine::Whole], |site| {
        site.policy = json!({"confine": {"keep": ["out"]}});
        site.scratch.write("project/made.tmp", "good");
        site.trust(&format!("grep -q good made.tmp || exit 1; {PAUSE}"));
        let mut verify = site.holdshort(&["verify"]);
        let mut child = verify.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("the check starts", || site.has("project/out/started"));
        site.shell("echo bad > made.tmp; touch out/go");
        assert!(matches!(child.wait().unwrap().code(), Some(1 | 3)));
    });
}
