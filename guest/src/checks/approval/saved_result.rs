//! Reading back one check's line in a saved run.

use crate::checks::format::Format;
use crate::checks::outcome::{CheckOutcome, CheckResult, OMITTED, StreamReport};
use crate::checks::{fields, policy};
use crate::json::{Node, record};

pub fn result(node: Node<'_>, format: Format) -> Option<CheckResult> {
    let it = record!(node => id, required, argv, cwd, reason, outcome);
    Some(CheckResult {
        id: fields::text(it.id)?,
        required: it.required.boolean()?,
        argv: policy::argv(it.argv)?,
        cwd: fields::text(it.cwd)?,
        reason: it.reason.nullable(fields::text_or_empty)?,
        outcome: outcome(it.outcome, format)?,
    })
}

fn outcome(node: Node<'_>, format: Format) -> Option<CheckOutcome> {
    let it = record!(node =>
        status, started_at_ms, ended_at_ms, duration_ms, exit_code, signal, spawned,
        direct_child_reaped, process_group_cleanup, output_disclosure, stdout, stderr
    );
    it.output_disclosure.one_of(&[OMITTED]);
    Some(CheckOutcome {
        status: it.status.word()?,
        started_at_ms: it.started_at_ms.nullable(fields::milliseconds)?,
        ended_at_ms: it.ended_at_ms.nullable(fields::milliseconds)?,
        duration_ms: fields::milliseconds(it.duration_ms)?,
        exit_code: it.exit_code.nullable(Node::signed)?,
        signal: it.signal.nullable(Node::signed)?,
        spawned: it.spawned.boolean()?,
        direct_child_reaped: it.direct_child_reaped.boolean()?,
        process_group_cleanup: it.process_group_cleanup.word()?,
        output_disclosure: OMITTED,
        stdout: it.stdout.nullable(|node| stream(node, format))?,
        stderr: it.stderr.nullable(|node| stream(node, format))?,
    })
}

fn stream(node: Node<'_>, format: Format) -> Option<StreamReport> {
    let it = record!(node => observed_bytes, sha256, complete, hash_scope);
    Some(StreamReport {
        observed_bytes: it.observed_bytes.unsigned(0..=format.bounds().output_bytes + 1)?,
        sha256: fields::digest(it.sha256)?,
        complete: it.complete.boolean()?,
        hash_scope: it.hash_scope.word()?,
    })
}
