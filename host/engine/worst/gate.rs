//! The largest tree, from its review to the verdict on its saved run.

use holdshort_evaluator::base::digest::Digest;
use serde_json::{Value, json};

use super::{RUNTIME, measured, trees};
use crate::engine::Budget;
use crate::engine::wit::gate::{
    Attempt, CompletionFacts, ProjectFile, ReviewFacts, RunFacts, RunOrder, ToolFile, ToolProbe,
    ToolState,
};
use crate::engine::wit::process::{Ending, ObservedStream, Outcome};
use crate::engine::wit::types::{Document, Style};

fn review() -> ReviewFacts {
    let program = ToolState::Found(ToolFile {
        canonical_path: "/a".into(),
        size: 4,
        mode: 0o755,
        runnable: true,
        digest: "a".repeat(64),
        head: b"\x7fELF".to_vec(),
    });
    let settings = json!({
        "format_version": 2, "kind": "check-execution-settings",
        "tools": {"a": "/a"}, "environment": {"PATH": ""}, "max_total_ms": 1000
    });
    ReviewFacts {
        plan: trees::largest(),
        settings_path: None,
        settings: Document::Text(settings.to_string()),
        target: "/project".into(),
        runtime: RUNTIME,
        architecture: "x86_64".into(),
        executor: program.clone(),
        tools: vec![ToolProbe { path: "/a".into(), state: program }],
        expect_policy: None,
        expect_settings: None,
    }
}

/// A run's last step is its costliest, since it holds the tree twice.
fn saved_run(review: &ReviewFacts) -> String {
    let prepared = measured("largest tree, prepare", Budget::TREES, |engine| {
        engine.gate(|it, store| it.call_prepare(store, review, Style::Json))
    });
    let prepared: Value = serde_json::from_str(&prepared.out).expect(&prepared.err);
    let silence = ObservedStream {
        bytes: 0,
        digest: Digest::of(b"").as_str().replace("sha256:", ""),
        complete: true,
    };
    let outcome = Outcome {
        ending: Ending::Exited,
        start_failure: None,
        exit_code: Some(0),
        signal: None,
        reaped: true,
        group_ended: true,
        outlived: false,
        out: silence.clone(),
        err: silence,
    };
    let facts = RunFacts {
        review: review.clone(),
        approval: prepared["approval_digest"].as_str().map(str::to_owned),
        unsandboxed: true,
        variables: vec![],
        started_at_ms: 1_000,
        elapsed_ms: 3,
        attempts: vec![Attempt { started_ms: 1, ended_ms: 2, outcome }],
        latest: Some(review.clone()),
        cancelled: false,
    };
    let step = measured("largest tree, run", Budget::TREES, |engine| {
        engine.gate(|it, store| it.call_run(store, &facts, Style::Json))
    });
    let RunOrder::Finish(run) = step.order else { panic!("the only check has run") };
    assert_eq!(run.status, 0, "{}", run.err);
    println!("largest tree: saved run {} MiB", run.out.len() >> 20);
    run.out
}

#[test]
#[ignore = "slow"]
fn worst_saved_run() {
    let review = review();
    let run = saved_run(&review);
    let manifest = json!({
        "format_version": 2, "kind": "check-evidence-manifest", "governance": [], "references": [],
        "run": {"path": "run.json", "digest": Digest::of(run.as_bytes())}
    })
    .to_string();
    let file = |path: &str, text| ProjectFile { path: path.into(), content: Document::Text(text) };
    let facts = CompletionFacts {
        review,
        approval: Digest::of(manifest.as_bytes()).to_string(),
        manifest: file("evidence.json", manifest),
        any_host: false,
        files: vec![file("run.json", run)],
        now_ms: 1_500,
    };
    let verdict = measured("largest tree, complete", Budget::TREES, |engine| {
        engine.gate(|it, store| it.call_complete(store, &facts, Style::Json))
    });
    assert_eq!(verdict.status, 0, "{}", verdict.err);
}
