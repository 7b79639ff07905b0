//! A snapshot's facts, as the evaluator takes them.

use std::fs;
use std::path::Path;

use super::*;
use crate::engine::Budget;
use crate::engine::wit::checks::PlanFacts;
use crate::engine::wit::sources::Source;
use crate::engine::wit::types::{Document, Output, Style};

fn facts(engine: &mut Engine, root: &Path, format: u8, cancel: &Cancel) -> PlanFacts {
    fs::create_dir_all(root.join("src/empty")).unwrap();
    for size in [0, 1, 64, CHUNK_BYTES - 1, CHUNK_BYTES, 2 * CHUNK_BYTES + 1] {
        let content: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
        fs::write(root.join(format!("src/{size}")), content).unwrap();
    }
    let policy = Document::Text(format!(
        r#"{{"format_version": {format}, "kind": "check-policy", "inputs": ["src"],
            "checks": [{{"id": "a", "argv": ["a"], "cwd": ".", "required": true,
                         "timeout_ms": 1, "max_output_bytes": 1}}],
            "required_controls": [], "max_age_ms": 1}}"#
    ));
    let survey = engine.checks(|it, store| it.call_survey_policy(store, None, &policy));
    let scope = survey.unwrap().unwrap().scope;
    let target = Folder::open(root).unwrap();
    PlanFacts {
        target_failure: None,
        config: None,
        policy: policy.clone(),
        working_directories: vec![super::super::walk::look_below(&target, ".")],
        snapshot: snapshot(
            engine,
            &scope,
            &Reader {
                target: &target,
                cancel,
                progress: &Progress::HIDDEN,
                digests: &Default::default(),
            },
        )
        .unwrap()
        .snapshot,
        policy_again: policy,
    }
}

fn plan(engine: &mut Engine, facts: &PlanFacts) -> Output {
    engine
        .checks(|it, store| it.call_plan(store, facts, &Source::Git(vec![]), Style::Json))
        .unwrap()
}

#[test]
fn bytes_give_the_same_plan_as_digests() {
    for format in [1, 2] {
        let root = tempfile::tempdir().unwrap();
        let engine = &mut Engine::new(Budget::TREES).unwrap();
        let mut facts = facts(engine, root.path(), format, &Cancel::new());
        let from_digests = plan(engine, &facts);
        assert_eq!((from_digests.status, from_digests.out.matches("\"file\"").count()), (0, 6));
        for entry in &mut facts.snapshot.entries {
            if let Node::File(file) = &mut entry.node {
                assert!(matches!(file.content, Content::Digest(_)));
                file.content = Content::Bytes(fs::read(root.path().join(&entry.path)).unwrap());
            }
        }
        assert_eq!(plan(engine, &facts), from_digests);
    }
}

#[test]
fn a_cancelled_snapshot_gives_no_plan() {
    let root = tempfile::tempdir().unwrap();
    let engine = &mut Engine::new(Budget::TREES).unwrap();
    let cancel = Cancel::new();
    cancel.cancel();
    let facts = facts(engine, root.path(), 2, &cancel);
    let refused = plan(engine, &facts);
    assert_eq!((refused.status, refused.out.as_str()), (2, ""));
}
