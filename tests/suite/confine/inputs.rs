//! A check never passes on inputs that it changed.

use holdshort_evaluator::checks::confine::MAX_MOUNTED_FILES;

use super::machine::Machine;
use super::site::{CONFINED, SOURCE, Site, assert_says, on};

const PUT_BACK: &str =
    "cp -p src/a old.tmp; echo mended > src/a; grep mended src/a && cp -p old.tmp src/a";

fn enlarge(site: &Site) {
    for index in 0..MAX_MOUNTED_FILES {
        site.scratch.write(&format!("project/many/{index}"), "");
    }
}

#[test]
fn writing_one_is_stopped_when_isolated_and_voids_the_run_when_restricted() {
    on(CONFINED, |site| {
        let ran = site.assert_works(&[("echo > src/a", !site.is_isolated())]);
        assert_eq!(ran.json()["state"], if site.is_isolated() { "passed" } else { "stale" });
        assert_eq!(site.read("project/src/a") == SOURCE, site.is_isolated());
    });
}

#[test]
fn so_is_any_other_change_to_one_in_a_writable_folder() {
    on(CONFINED, |site| {
        site.with_probe();
        let has_attributes = site.command("probe").args(["xattr", "../home/notes"]).status();
        let open = !site.is_isolated();
        let ran = site.assert_works(&[
            ("echo > src/beside.tmp", true),
            ("chmod +x src/a", open),
            ("touch -d 2001-01-01 src/a", open),
            ("probe xattr src/a", open && has_attributes.unwrap().success()),
            ("ln src/a hard.tmp", open),
            ("mv src/beside.tmp src/a", open),
            ("rm src/a", open),
        ]);
        assert_eq!(ran.json()["state"], if open { "stale" } else { "passed" });
    });
}

#[test]
fn editing_one_and_putting_it_back_is_no_pass() {
    on(CONFINED, |site| {
        assert_says(&site.verify(PUT_BACK), if site.is_isolated() { 1 } else { 3 }, &["src/a"]);
        assert_ne!(site.run(&["status"]).status, 0);
    });
}

#[test]
fn in_a_large_project_a_change_that_is_thrown_away_voids_the_run() {
    on(&[Machine::Whole], |site| {
        enlarge(site);
        let changes = [
            PUT_BACK,
            "rm src/a",
            "rm -r src",
            "rm -r src; mkdir src",
            "rm -r src; ln -s many src",
            "mv src/a a.tmp; mv a.tmp src/a",
            "chmod +x src/a",
            "echo > src/a; chmod 0 src .",
        ];
        for change in changes {
            assert_says(&site.verify(&format!("{change}; true")), 3, &["while it ran", "src/a"]);
            assert_says(&site.run(&["status"]), 3, &[]);
            assert_eq!(site.read("project/src/a"), SOURCE);
        }
        site.scratch.write("project/src/old.tmp", "").write("project/out/old", "");
        site.passes("set -e; cat src/a; echo > src/new.tmp; echo > src/old.tmp; rm -r out");
    });
}

#[test]
fn replacing_a_link_voids_the_run() {
    on(CONFINED, |site| {
        site.shell("ln -s a src/link");
        assert_says(&site.verify("ln -sf ../.gitignore src/link"), 3, &["src/link"]);
    });
}
