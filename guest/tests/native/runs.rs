//! The ledger of `checks run`: each attempt's status, and when the rest is skipped.

use holdshort_evaluator::checks::approval::{prepare, run};
use holdshort_evaluator::wit::gate::{
    Attempt, ReviewFacts, RunFacts, RunOrder, ToolFile, ToolProbe, ToolState,
};
use holdshort_evaluator::wit::process::{Ending, ObservedStream, Outcome};
use holdshort_evaluator::wit::types::{ReadFailure, Style};
use serde_json::{Value, json};

use crate::actions::{LINUX, document};
use crate::digests::ABC;
use crate::snapshots::{abc, facts, folder};

/// Two required checks, each of 100 ms and 10 bytes, with 1,000 ms in all.
fn review() -> ReviewFacts {
    let check = |id| json!({"id": id, "argv": ["sh"], "cwd": ".", "required": true, "timeout_ms": 100, "max_output_bytes": 10});
    let mut plan = facts(1, &["a"], vec![folder("a")]);
    let mut policy: Value = serde_json::from_slice(plan.policy.bytes().unwrap()).unwrap();
    policy["checks"] = json!([check("first"), check("second")]);
    (plan.policy, plan.policy_again) = (document(&policy), document(&policy));
    let program = ToolState::Found(ToolFile {
        canonical_path: "/bin/sh".into(),
        size: 4,
        mode: 0o755,
        runnable: true,
        digest: ABC.into(),
        head: b"\x7fELF".into(),
    });
    ReviewFacts {
        plan,
        settings_path: None,
        settings: document(&json!({
            "format_version": 1, "kind": "check-execution-settings",
            "tools": {"sh": "/bin/sh"}, "environment": {"PATH": ""}, "max_total_ms": 1000,
        })),
        target: "/srv".into(),
        runtime: LINUX,
        architecture: "x86_64".into(),
        executor: program.clone(),
        tools: vec![ToolProbe { path: "/bin/sh".into(), state: program }],
        expect_policy: None,
        expect_settings: None,
    }
}

/// A pass that used all of its time and output.
fn pass() -> Attempt {
    let stream = ObservedStream { bytes: 5, digest: ABC.into(), complete: true };
    let outcome = Outcome {
        ending: Ending::Exited,
        start_failure: None,
        exit_code: Some(0),
        signal: None,
        reaped: true,
        group_ended: true,
        outlived: false,
        out: stream.clone(),
        err: stream,
    };
    Attempt { started_ms: 20, ended_ms: 120, outcome }
}

/// The report after `change` to a first check that passed. A second check that starts passes.
fn report(change: impl FnOnce(&mut RunFacts)) -> Value {
    let prepared = prepare(&review(), Style::Json);
    let prepared: Value = serde_json::from_str(&prepared.out).expect(&prepared.err);
    let mut facts = RunFacts {
        review: review(),
        approval: prepared["approval_digest"].as_str().map(str::to_owned),
        unsandboxed: true,
        variables: Vec::new(),
        started_at_ms: 5000,
        elapsed_ms: 999,
        attempts: vec![pass()],
        latest: Some(review()),
        cancelled: false,
    };
    change(&mut facts);
    if let RunOrder::Launch(_) = run(&facts, Style::Json).order {
        facts.attempts.push(pass());
    }
    let RunOrder::Finish(output) = run(&facts, Style::Json).order else { panic!("a third launch") };
    let report: Value = serde_json::from_str(&output.out).unwrap();
    assert_eq!(output.status, u8::from(report["checks_passed"] != true));
    report
}

#[test]
fn a_pass_at_every_limit_is_recorded_with_its_times() {
    let report = report(|_| {});
    assert_eq!([&report["checks_passed"], &report["inputs_current"]], [true; 2]);
    let outcome = &report["results"][0]["outcome"];
    assert_eq!(
        ["started_at_ms", "ended_at_ms", "duration_ms"].map(|key| &outcome[key]),
        [5020, 5120, 100]
    );
    assert_eq!(
        [&outcome["stdout"]["observed_bytes"], &outcome["stderr"]["observed_bytes"]],
        [5, 5]
    );
}

#[test]
fn anything_less_than_a_pass_has_its_own_status() {
    let integrity = Some("SupervisorIntegrity");
    let cases: [(fn(&mut Attempt), _, _); 12] = [
        (|it| it.outcome.exit_code = Some(1), "failed", None),
        (|it| it.outcome.exit_code = None, "failed", None),
        (|it| it.outcome.signal = Some(9), "execution-error", None),
        (|it| it.ended_ms += 1, "timeout", None),
        (|it| it.outcome.err.bytes += 1, "execution-error", None),
        (|it| it.outcome.ending = Ending::TimedOut, "timeout", None),
        (|it| it.outcome.ending = Ending::OutputLimit, "output-limit", None),
        (|it| it.outcome.ending = Ending::SpawnFailed, "execution-error", None),
        (|it| it.outcome.ending = Ending::Cancelled, "execution-error", integrity),
        (|it| it.outcome.reaped = false, "execution-error", integrity),
        (|it| it.outcome.group_ended = false, "execution-error", integrity),
        (|it| it.outcome.out.complete = false, "execution-error", integrity),
    ];
    for (index, (change, status, reason)) in cases.into_iter().enumerate() {
        let report = report(|facts| change(&mut facts.attempts[0]));
        assert_eq!(report["results"][0]["outcome"]["status"], status, "case {index}");
        assert_eq!(report["results"][1]["reason"].as_str(), reason, "case {index}");
        assert_eq!(report["checks_passed"], false, "case {index}");
    }
}

#[test]
fn a_change_a_spent_budget_or_a_cancellation_skips_the_rest() {
    let cases: [(fn(&mut RunFacts), _); 5] = [
        (
            |it| it.latest.as_mut().unwrap().plan.snapshot.entries.push(abc("a/b")),
            "InputRevalidation",
        ),
        (
            |it| it.latest.as_mut().unwrap().executor = ToolState::Absent(ReadFailure::NotFound),
            "InputRevalidation",
        ),
        (|it| it.latest = None, "InputRevalidation"),
        (|it| it.elapsed_ms = 1000, "BudgetExhausted"),
        (|it| it.cancelled = true, "SupervisorIntegrity"),
    ];
    for (change, reason) in cases {
        let report = report(change);
        let second = &report["results"][1];
        assert_eq!([&second["outcome"]["status"], &second["reason"]], ["skipped", reason]);
        assert_eq!(report["checks_passed"], false);
        assert_eq!(report["inputs_current"], reason != "InputRevalidation");
    }
}
