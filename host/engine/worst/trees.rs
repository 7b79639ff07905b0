//! The largest trees and the costliest patterns. The files need not exist.

use holdshort_evaluator::checks::exclude::MAX_WORK;
use serde_json::json;

use super::measured;
use crate::engine::wit::checks::PlanFacts;
use crate::engine::wit::sources::Source;
use crate::engine::wit::tree::{Content, Entry, File, Format, Node, Scope, Snapshot, Tally};
use crate::engine::wit::types::{Document, Output, Style};
use crate::engine::{Budget, Engine};

fn file(path: String, content: Content) -> Entry {
    let size = if let Content::Bytes(bytes) = &content { bytes.len() as u64 } else { 274_000 };
    Entry { path, node: Node::File(File { size, executable: true, content }) }
}

fn hashed(path: String) -> Entry {
    file(path, Content::Digest("a".repeat(64)))
}

/// `count` paths in `s`, each of `bytes`. They are in no order, and differ only at the end.
fn paths(count: usize, bytes: usize, end: &str) -> impl Iterator<Item = String> {
    let start = "a".repeat(bytes - 8 - end.len());
    (0..count).map(move |index| format!("s/{start}{:06}{end}", index * 7_919 % count))
}

fn tree(format: u8, exclude: &[String], entries: impl Iterator<Item = Entry>) -> PlanFacts {
    let mut policy = json!({
        "format_version": format, "kind": "check-policy", "inputs": ["s"],
        "checks": [{"id": "a", "argv": ["a"], "cwd": ".", "required": true,
                    "timeout_ms": 1000, "max_output_bytes": 1}],
        "required_controls": [], "max_age_ms": 1000
    });
    if format == 2 {
        policy["exclude"] = json!(exclude);
    }
    let directory = |path: &str| Entry { path: path.to_owned(), node: Node::Directory };
    PlanFacts {
        target_failure: None,
        config: None,
        policy: Document::Text(policy.to_string()),
        working_directories: vec![directory(".")],
        snapshot: Snapshot { entries: entries.chain([directory("s")]).collect(), changed: vec![] },
        policy_again: Document::Text(policy.to_string()),
    }
}

fn plan(name: &str, facts: &PlanFacts) -> Output {
    measured(&format!("{name}, plan"), Budget::TREES, |engine| {
        engine.checks(|it, store| it.call_plan(store, facts, &Source::Git(vec![]), Style::Json))
    })
}

fn plan_capture_and_replay(name: &str, facts: &PlanFacts) {
    let live = plan(name, facts);
    assert_eq!(live.status, 0, "{}", live.err);
    let capture = measured(&format!("{name}, capture"), Budget::TREES, |engine| {
        engine.captures(|it, store| {
            it.call_capture_plan(store, facts, &Source::Git(vec![]), Style::Json)
        })
    });
    println!("{name}: plan {} MiB, capture {} MiB", live.out.len() >> 20, capture.len() >> 20);
    let replayed = measured(&format!("{name}, replay"), Budget::TREES, |engine| {
        engine.captures(|it, store| it.call_replay(store, &Document::Text(capture)))
    });
    assert!(replayed == live, "{}", replayed.err);
}

#[test]
#[ignore = "slow"]
fn worst_format_1_tree_as_bytes() {
    let files = paths(9_999, 512, "").map(|path| file(path, Content::Bytes(vec![1; 6_400])));
    plan_capture_and_replay("format 1", &tree(1, &[], files));
}

/// The most entries, excluded paths and bytes of paths, all at once.
pub fn largest() -> PlanFacts {
    let skipped = paths(250_000, 67, ".o").map(|path| Entry { path, node: Node::Skipped });
    tree(2, &["**/*.o".to_owned()], paths(249_999, 67, "").map(hashed).chain(skipped))
}

#[test]
#[ignore = "slow"]
fn worst_number_of_entries() {
    plan_capture_and_replay("largest tree", &largest());
}

#[test]
#[ignore = "slow"]
fn worst_capture_that_is_no_capture() {
    let members = Vec::from_iter((0..3_999_999).map(|key| format!("\"{key:026}\":0")));
    let capture = Document::Text(format!("{{{}}}", members.join(",")));
    let refused = measured("most values, replay", Budget::TREES, |engine| {
        engine.captures(|it, store| it.call_replay(store, &capture))
    });
    assert!(refused.err.contains("key"), "{}", refused.err);
}

#[test]
#[ignore = "slow"]
fn worst_length_of_paths() {
    plan_capture_and_replay("longest paths", &tree(2, &[], paths(8_191, 4_096, "").map(hashed)));
}

/// The fuel that selecting `level` takes, and the matching work that is counted for it.
fn matching(exclude: Vec<String>, level: &[Entry]) -> (u64, u64) {
    let scope = Scope { format: Format::Two, roots: vec!["s".into()], exclude, max_listed: 0 };
    let zero = Tally { entries: 0, excluded: 0, file_bytes: 0, path_bytes: 0, matching_work: 0 };
    let mut engine = Engine::new(Budget::TREES).unwrap();
    let selection = engine.tree(|it, store| it.call_select(store, &scope, zero, level)).unwrap();
    (engine.fuel - engine.store.get_fuel().unwrap(), selection.unwrap().tally.matching_work)
}

/// At full size this takes many minutes. The cost is the same for each path, so it is scaled up.
#[test]
#[ignore = "slow"]
fn worst_patterns() {
    // Each is ruled out only by the last byte of its plain start, which counts as no work.
    let many = (0..1_024).map(|it| format!("s/{}b*{it}*", "a".repeat(125))).collect();
    let ruling_out = 1_000 * matching(many, &Vec::from_iter(paths(250, 134, "").map(hashed))).0;
    println!("most patterns: {} million fuel", ruling_out / 1_000_000);

    let repeated = [("a", 500), ("?", 500), ("[!b]", 125), ("{a,a}", 10), ("{?}", 10), ("?", 1)];
    let level = Vec::from_iter(paths(1, 4_096, "").map(hashed));
    for (part, count) in repeated {
        let (fuel, work) = matching(vec![format!("**/*{}[b]", part.repeat(count))], &level);
        let at_the_limit = (fuel - matching(vec![], &level).0).div_ceil(work) * MAX_WORK;
        println!("{count} of {part}: {} million fuel", at_the_limit / 1_000_000);
        // A plan matches the declared inputs, and then the tree.
        assert!(ruling_out + 2 * at_the_limit <= Budget::TREES.fuel / 2);
    }
}
