//! Each limit on a tree, and one step past it, in a gibibyte of address space.

use std::fs::{self, File};
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags, mkdirat, openat};
use serde_json::json;

use super::sample::{CATALOG, CHECKS, PLAN, ROUTE, add_settings, bind_run, limited, set};
use crate::support::{Ran, Scratch, check_policy};

fn empty_project(format: u8) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_json(CHECKS, &check_policy(format, &["s"]));
    fs::create_dir(scratch.path("s")).unwrap();
    scratch
}

fn run(scratch: &Scratch, arguments: &[&str]) -> Ran {
    limited(scratch, "-v 1048576", arguments)
}

#[track_caller]
fn assert_plans(scratch: &Scratch) -> String {
    let ran = run(scratch, PLAN);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    ran.stdout
}

fn sparse(scratch: &Scratch, name: &str, size: u64) {
    File::create(scratch.path(name)).unwrap().set_len(size).unwrap();
}

/// A folder in `s` whose path has this many bytes, which can be more than the system takes at once.
fn deep_folder(scratch: &Scratch, bytes: usize) -> OwnedFd {
    let mut folder = OwnedFd::from(File::open(scratch.path("s")).unwrap());
    let mut remaining = bytes - 1;
    while remaining > 0 {
        let name = "d".repeat(if remaining > 250 { 200 } else { remaining - 1 });
        mkdirat(&folder, &name, Mode::RWXU).unwrap();
        folder =
            openat(&folder, &name, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).unwrap();
        remaining -= name.len() + 1;
    }
    folder
}

/// Empty files. Most are hard links, which are far quicker to make and to remove.
fn fill(folder: &OwnedFd, names: impl Iterator<Item = String>) {
    let mut first = String::new();
    for (index, name) in names.enumerate() {
        if index % 1_000 == 0 {
            openat(folder, &name, OFlags::CREATE | OFlags::CLOEXEC, Mode::RUSR).unwrap();
            first = name;
        } else {
            rustix::fs::linkat(folder, &first, folder, name, rustix::fs::AtFlags::empty()).unwrap();
        }
    }
}

#[test]
fn a_huge_document_is_refused_unread() {
    let scratch = empty_project(2);
    for (arguments, name, limit) in [
        (ROUTE, "request.json", 65_536),
        (CATALOG, "catalog.json", 65_536),
        (PLAN, CHECKS, 262_144),
        (&["replay", "capture.json"], "capture.json", 128 << 20),
    ] {
        for size in [limit + 1, 64 << 30] {
            sparse(&scratch, name, size);
            let ran = run(&scratch, arguments);
            assert!(ran.stderr.contains(&format!("more than {limit} bytes")), "{ran:?}");
            assert_eq!(ran.status, 2);
        }
    }
}

#[test]
fn sizes_are_refused_before_anything_is_read() {
    for (format, each, count) in [(1, 2_000_000, 32), (2, 4 << 30, 16)] {
        let scratch = empty_project(format);
        sparse(&scratch, "s/0", each + 1);
        run(&scratch, PLAN).assert_refused(&format!("s/0: more than {each} bytes in a file"));
        (0..count).for_each(|index| sparse(&scratch, &format!("s/{index}"), each));
        if format == 1 {
            assert_plans(&scratch);
        }
        sparse(&scratch, "s/last", 1);
        run(&scratch, PLAN).assert_refused(&format!("more than {} bytes in all", each * count));
    }
}

#[test]
fn depth_and_path_length_are_inclusive() {
    for (format, bytes) in [(1, 512), (2, 4_096)] {
        let scratch = empty_project(format);
        let deepest = format!("s{}", "/a".repeat(64));
        fs::create_dir_all(scratch.path(&deepest)).unwrap();
        let folder = deep_folder(&scratch, bytes - 2);
        fill(&folder, ["a".to_owned()].into_iter());
        assert_plans(&scratch);
        fill(&folder, ["ab".to_owned()].into_iter());
        run(&scratch, PLAN).assert_refused(&format!("more than {bytes} bytes in a path"));
        scratch.write(&format!("{deepest}/a"), "");
        set(&scratch, CHECKS, "/inputs", json!(["s/a/a", "s/a"]));
        assert_plans(&scratch);
        scratch.write(&format!("{deepest}/b/c"), "");
        run(&scratch, PLAN).assert_refused("more than 64 levels");
    }
}

#[test]
fn a_folder_at_the_longest_path_can_be_listed() {
    let scratch = empty_project(2);
    deep_folder(&scratch, 4_096);
    assert_plans(&scratch);
}

#[test]
fn format_1_takes_10_000_entries() {
    let scratch = empty_project(1);
    fill(&deep_folder(&scratch, 1), (1..10_000).map(|index| index.to_string()));
    assert_plans(&scratch);
    run(scratch.write("s/last", ""), PLAN).assert_refused("more than 10000 entries");
}

#[test]
fn excludes_are_bounded_in_number_length_and_cost() {
    let scratch = empty_project(2);
    let with = |patterns: Vec<String>| {
        set(&scratch, CHECKS, "/exclude", json!(patterns));
        run(&scratch, PLAN)
    };
    let numbered = |count: usize| (0..count).map(|index| index.to_string()).collect();
    assert_eq!(with(numbered(1_024)).status, 0);
    with(numbered(1_025)).assert_refused("expected 0 to 1024 items");
    assert_eq!(with(vec!["a".repeat(512)]).status, 0);
    with(vec!["a".repeat(513)]).assert_refused("expected 1 to 512 bytes");
    with(vec!["{a,b,c,d,e,f,g,h}".repeat(10)]).assert_refused("cost too much to match");
}

#[test]
fn tools_are_bounded_in_all() {
    let scratch = empty_project(1);
    add_settings(&scratch, 1);
    let mut checks = Vec::new();
    for name in ["a", "b"] {
        let tool =
            File::options().write(true).open(scratch.write(name, "\x7fELF").path(name)).unwrap();
        tool.set_len(256 << 20).unwrap();
        rustix::fs::fchmod(tool, Mode::RWXU).unwrap();
        let mut check = check_policy(1, &[])["checks"][0].take();
        (check["id"], check["argv"]) = (json!(name), json!([name]));
        checks.push(check);
    }
    set(&scratch, CHECKS, "/checks", json!(checks));
    let tools = json!({"a": scratch.path("a"), "b": scratch.path("b")});
    set(&scratch, ".agentic/check-execution.json", "/tools", tools);
    run(&scratch, &["checks", "prepare"]).assert_refused("more than 536870912 bytes in all");
}

/// The most entries, excluded paths and bytes of paths, all at once.
fn largest_tree() -> Scratch {
    let scratch = empty_project(2);
    set(&scratch, CHECKS, "/exclude", json!(["**/*.o"]));
    let folder = deep_folder(&scratch, 1);
    fill(&folder, (1..250_000).map(|index| format!("{index:065}")));
    fill(&folder, (0..250_000).map(|index| format!("{index:063}.o")));
    scratch
}

#[test]
#[ignore = "slow"]
fn worst_run_on_disk_completes() {
    let scratch = largest_tree();
    add_settings(&scratch, 2);
    let review = scratch.run(&["checks", "prepare"]).json();
    let approval = review["approval_digest"].as_str().unwrap();
    let ran = scratch.run(&["checks", "run", "--approve-review", approval, "--allow-unsandboxed"]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    let approval = bind_run(scratch.write("run.json", ran.stdout));
    let evidence = ["--evidence", "evidence.json", "--approve-evidence", &approval];
    let verdict = scratch.run(&[&["checks", "complete"], &evidence[..]].concat());
    assert_eq!(verdict.status, 0, "{}", verdict.stderr);
}

#[test]
#[ignore = "slow"]
fn worst_tree_on_disk() {
    let scratch = largest_tree();
    let plan = assert_plans(&scratch);
    scratch.write("capture.json", run(&scratch, &["capture", "checks", "plan"]).stdout);
    let replayed = run(&scratch, &["replay", "capture.json"]);
    assert!(replayed.stdout == plan, "{}", replayed.stderr);
    run(scratch.write("s/last", ""), PLAN).assert_refused("more than 250000 entries");
}

#[test]
#[ignore = "slow"]
fn worst_listing_of_excluded_paths_is_refused() {
    let scratch = empty_project(2);
    set(&scratch, CHECKS, "/exclude", json!(["s/*"]));
    fill(&deep_folder(&scratch, 1), (0..=250_000).map(|index| index.to_string()));
    run(&scratch, PLAN).assert_refused("more than 250000 excluded paths");
}

#[test]
#[ignore = "slow"]
fn worst_listing_of_long_paths_is_refused() {
    let scratch = empty_project(2);
    fill(&deep_folder(&scratch, 4_080), (0..249_000).map(|index| index.to_string()));
    run(&scratch, PLAN).assert_refused("more than 33554432 bytes of paths");
}

#[test]
#[ignore = "slow"]
fn worst_listing_of_long_links_is_refused() {
    let scratch = empty_project(2);
    for index in 0..249_000 {
        let [first, link] =
            [index / 1_000 * 1_000, index].map(|it| scratch.path(&format!("s/{it}")));
        if first == link {
            std::os::unix::fs::symlink("a".repeat(4_000), link).unwrap();
        } else {
            fs::hard_link(first, link).unwrap();
        }
    }
    run(&scratch, PLAN).assert_refused("more than 33554432 bytes of paths and link targets");
}
