//! The guide of a walk: each entry's step, and the bounds.

use holdshort_evaluator::checks::plan::git::UNASKED;
use holdshort_evaluator::checks::{plan, select};
use holdshort_evaluator::wit::tree::{
    Content, Entry, File, Format, Node, Scope, Selection, Step, Tally,
};
use holdshort_evaluator::wit::types::{ReadFailure, Style};

use crate::snapshots::{assert_refused, entry, facts, folder};

const START: Tally =
    Tally { entries: 0, excluded: 0, file_bytes: 0, path_bytes: 0, matching_work: 0 };

fn scope(format: Format, roots: &[&str]) -> Scope {
    let exclude = if format == Format::Two { vec!["a/.env".to_owned()] } else { Vec::new() };
    Scope { format, roots: roots.iter().map(|&root| root.into()).collect(), exclude, max_listed: 0 }
}

fn file(size: u64) -> Entry {
    entry("a/f", Node::File(File { size, executable: false, content: Content::Unread }))
}

fn admits(format: Format, so_far: Tally, entry: Entry) -> bool {
    select(scope(format, &["a"]), so_far, &[entry]).is_some()
}

#[test]
fn each_kind_has_its_step_and_is_counted() {
    let level = [
        folder("a/d"),
        file(7),
        entry("a/l", Node::Link(Vec::new())),
        entry("a/.env", Node::Special),
    ];
    let so_far =
        Tally { entries: 10, excluded: 20, file_bytes: 30, path_bytes: 40, matching_work: 50 };
    let expected = Selection {
        steps: vec![Step::Enter, Step::Read, Step::Keep, Step::Skip],
        tally: Tally {
            entries: 13,
            excluded: 21,
            file_bytes: 37,
            path_bytes: 55,
            matching_work: 86,
        },
    };
    assert_eq!(select(scope(Format::Two, &["a"]), so_far, &level), Some(expected));
}

#[test]
fn one_bad_entry_stops_the_walk_and_the_plan_names_it() {
    for (bad, message) in [
        (folder("a/.git"), "a/.git: `.git`, `.env` and `.env.*` are never read"),
        (entry("a/l", Node::Link(Vec::new())), "a/l: a symbolic link is not followed"),
        (entry("a/s", Node::Special), "a/s: a FIFO, socket or device"),
        (entry("a/f", Node::Failed(ReadFailure::PermissionDenied)), "a/f: permission denied"),
        (entry("a", Node::ForeignName(vec![0xff])), r"a/\xff: the name is not UTF-8"),
        (file(2_000_001), "a/f: more than 2000000 bytes in a file"),
    ] {
        let level = vec![folder("a"), bad];
        assert_eq!(select(scope(Format::One, &["a"]), START, &level), None);
        assert_refused(&plan(&facts(1, &["a"], level), &UNASKED, Style::Json), message);
    }
}

#[test]
fn every_bound_is_inclusive() {
    for (format, entries, file_bytes, total_bytes) in
        [(Format::One, 10_000, 2_000_000, 64_000_000), (Format::Two, 250_000, 4 << 30, 64 << 30)]
    {
        for (past, admitted) in [(0, true), (1, false)] {
            let crowded = Tally { entries: entries - 1 + past as u32, ..START };
            assert_eq!(admits(format, crowded, file(0)), admitted);
            assert_eq!(admits(format, START, file(file_bytes + past)), admitted);
            assert_eq!(
                admits(format, Tally { file_bytes: total_bytes, ..START }, file(past)),
                admitted
            );
        }
    }
    for (past, admitted) in [(0, true), (1, false)] {
        let many = Tally { excluded: 249_999 + past as u32, ..START };
        assert_eq!(admits(Format::Two, many, folder("a/.env")), admitted);
        let long = Tally { path_bytes: (32 << 20) - 3 + past, ..START };
        assert_eq!(admits(Format::Two, long, file(0)), admitted);
    }
}

#[test]
fn a_tree_is_at_most_64_levels_below_its_own_input() {
    for (roots, top) in [(&["."][..], ""), (&["a"], "a/"), (&["z", "a/b/c"], "a/b/c/")] {
        for (levels, admitted) in [(64, true), (65, false)] {
            // The shortest such path, and a long one.
            for name in ["d", "deep"] {
                let deep = folder(&format!("{top}{}", vec![name; levels].join("/")));
                assert_eq!(select(scope(Format::Two, roots), START, &[deep]).is_some(), admitted);
            }
        }
    }
}

#[test]
fn a_link_target_counts_at_its_size_in_a_saved_plan() {
    for (target, size) in [
        (&b"ab"[..], 2),
        (b"a\"", 3),
        (b"\"\\", 4),
        (b"a\n", 7),
        (b"\xff\xff\xff", 6),
        ("\u{e9}\u{e0001}".as_bytes(), 14),
    ] {
        let level = [entry("a", Node::Link(target.to_vec()))];
        let selection = select(scope(Format::Two, &["a"]), START, &level).unwrap();
        assert_eq!(selection.tally.path_bytes, 1 + size, "{target:?}");
    }
}

#[test]
fn an_excluded_name_that_is_not_utf_8_is_kept_to_be_listed() {
    let scope = Scope { exclude: vec!["a/?".into()], ..scope(Format::Two, &["a"]) };
    let selection = select(scope, START, &[entry("a", Node::ForeignName(vec![0xff]))]);
    assert_eq!(selection.unwrap().steps, [Step::Keep]);
}
