//! From a walk's entries to a plan. The expected digests come from Python's hashlib.

use holdshort_evaluator::checks::plan;
use holdshort_evaluator::checks::plan::git::UNASKED;
use holdshort_evaluator::wit::checks::PlanFacts;
use holdshort_evaluator::wit::tree::{Content, Entry, File, Node, Snapshot};
use holdshort_evaluator::wit::types::{Output, Style};
use serde_json::{Value, json};

use crate::actions::document;
use crate::digests::ABC;

pub fn entry(path: &str, node: Node) -> Entry {
    Entry { path: path.to_owned(), node }
}

pub fn folder(path: &str) -> Entry {
    entry(path, Node::Directory)
}

fn file(path: &str, executable: bool, content: Content) -> Entry {
    entry(path, Node::File(File { size: 3, executable, content }))
}

pub fn abc(path: &str) -> Entry {
    file(path, false, Content::Bytes(b"abc".into()))
}

/// Format 2 excludes `target` and `caf?`.
pub fn facts(format: u8, inputs: &[&str], entries: Vec<Entry>) -> PlanFacts {
    let mut policy = json!({
        "format_version": format, "kind": "check-policy", "inputs": inputs,
        "checks": [{"id": "a", "argv": ["a"], "cwd": ".", "required": true, "timeout_ms": 1, "max_output_bytes": 1}],
        "required_controls": [], "max_age_ms": 1000,
    });
    if format == 2 {
        policy["exclude"] = json!(["target", "caf?"]);
    }
    PlanFacts {
        target_failure: None,
        config: None,
        policy: document(&policy),
        working_directories: vec![folder(".")],
        snapshot: Snapshot { entries, changed: Vec::new() },
        policy_again: document(&policy),
    }
}

pub fn planned(facts: &PlanFacts) -> Value {
    let output = plan(facts, &UNASKED, Style::Json);
    serde_json::from_str(&output.out).unwrap_or_else(|_| panic!("{}", output.err))
}

#[track_caller]
pub fn assert_refused(output: &Output, start: &str) {
    assert_eq!((output.status, output.out.as_str()), (2, ""), "{start}");
    let diagnostic: Value = serde_json::from_str(&output.err).unwrap();
    assert!(diagnostic["message"].as_str().unwrap().starts_with(start), "{diagnostic}");
}

#[test]
fn format_1_sorts_whole_paths_and_ignores_the_executable_bit() {
    let hashed = file("a/b.c", true, Content::Digest(ABC.into()));
    let plan =
        planned(&facts(1, &["a/b", "a"], vec![abc("a/b/c"), hashed, folder("a"), folder("a/b")]));
    assert_eq!(
        plan["source_digest"],
        "sha256:f7ac0a10b9e79b747a568cf21cf6fdbe8d497964c4856ba2cca1ad3a22ff4dbc"
    );
}

#[test]
fn format_2_covers_links_and_the_executable_bit_but_nothing_excluded() {
    let entries = vec![
        folder("."),
        abc("-"),
        entry("link", Node::Link(b"abc".into())),
        file("run", true, Content::Digest(ABC.into())),
        entry("target", Node::Skipped),
    ];
    let plan = planned(&facts(2, &["."], entries));
    assert_eq!(
        plan["source_digest"],
        "sha256:8455b9a6b663e438338ec5a850fb3f805098cb13ac57f26db4c81c639b069329"
    );
    assert_eq!(plan["excluded"], json!(["target"]));
}

#[test]
fn facts_that_no_walk_gives_are_refused() {
    let stray = "not in a directory of the inputs";
    let unread = "no digest, nor bytes of its size";
    for (extra, cause) in [
        (abc("a/f"), "listed twice"),
        (abc("b"), stray),
        (folder("."), stray),
        (abc("a/absent/f"), stray),
        (abc("a/f/g"), stray),
        (entry("a/g", Node::Skipped), "skipped, but not excluded"),
        (file("a/g", false, Content::Unread), unread),
        (file("a/g", false, Content::Bytes(b"ab".into())), unread),
        (file("a/g", false, Content::Digest(ABC.to_uppercase())), unread),
    ] {
        let message = format!("{}: inconsistent facts: {cause}", extra.path);
        let facts = facts(2, &["a"], vec![folder("a"), abc("a/f"), extra]);
        assert_refused(&plan(&facts, &UNASKED, Style::Json), &message);
    }
}

#[test]
fn a_missing_input_or_a_change_fails_the_plan() {
    assert_refused(
        &plan(&facts(1, &["a", "a/b"], vec![folder("a")]), &UNASKED, Style::Json),
        "a/b: not found",
    );
    let mut facts = facts(1, &["a"], vec![folder("a")]);
    facts.snapshot.changed = vec!["a/z".into(), "a/b".into()];
    assert_refused(&plan(&facts, &UNASKED, Style::Json), "a/b: changed during the snapshot");
}

#[test]
fn format_1_holds_10_000_entries() {
    let tree = |count: u32| {
        let children = (1..count).map(|it| folder(&format!("a/{it}")));
        facts(1, &["a"], children.chain([folder("a")]).collect())
    };
    assert!(holdshort_evaluator::checks::plan::Plan::of(&tree(10_000)).is_ok());
    let output = plan(&tree(10_001), &UNASKED, Style::Json);
    assert_refused(&output, "inputs: more than 10000 entries");
    assert!(output.err.contains("allows this, up to 250000"));
}

#[test]
fn neither_an_excluded_name_that_is_not_utf_8_nor_a_stub_is_an_input() {
    let plain = planned(&facts(2, &["."], vec![folder("."), abc("a")]));
    let foreign = entry(".", Node::ForeignName(b"caf\xe9".into()));
    let entries = vec![folder("."), foreign, entry(".bashrc", Node::Special), abc("a")];
    let plan = planned(&facts(2, &["."], entries));
    assert_eq!(plan["source_digest"], plain["source_digest"]);
    assert_eq!(plan["excluded"], json!([r"caf\xe9"]));
}
