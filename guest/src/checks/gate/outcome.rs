//! One check's line in a run: how it is written, and how it is read back.

use serde::Serialize;

use crate::checks::fields;
use crate::checks::format::Format;
use crate::checks::policy::{self, Check};
use crate::digest::Digest;
use crate::json::{Node, words};

words!(
    pub enum Status {
        Passed = "passed",
        Failed = "failed",
        Timeout = "timeout",
        OutputLimit = "output-limit",
        ExecutionError = "execution-error",
        Skipped = "skipped",
        Unsupported = "unsupported",
    }
);
words!(
    pub enum Cleanup {
        NotAttempted = "not-attempted",
        Done = "signal-sent-or-group-absent",
        Failed = "failed",
    }
);
words!(
    pub enum HashScope {
        Complete = "complete-stream",
        Prefix = "observed-prefix",
    }
);

const OMITTED: &str = "omitted";

#[derive(Serialize)]
pub struct CheckResult {
    pub id: String,
    pub required: bool,
    pub argv: Vec<String>,
    pub cwd: String,
    /// Why it was skipped.
    pub reason: Option<String>,
    pub outcome: Outcome,
}

#[derive(Serialize)]
pub struct Outcome {
    pub status: Status,
    pub started_at_ms: Option<u64>,
    pub ended_at_ms: Option<u64>,
    pub duration_ms: u64,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub spawned: bool,
    pub direct_child_reaped: bool,
    pub process_group_cleanup: Cleanup,
    pub output_disclosure: &'static str,
    pub stdout: Option<Stream>,
    pub stderr: Option<Stream>,
}

#[derive(Serialize)]
pub struct Stream {
    pub observed_bytes: u64,
    pub sha256: Digest,
    pub complete: bool,
    pub hash_scope: HashScope,
}

impl CheckResult {
    pub fn new(check: &Check, reason: Option<&str>, outcome: Outcome) -> Self {
        Self {
            id: check.id.clone(),
            required: check.required,
            argv: check.argv.clone(),
            cwd: check.cwd.clone(),
            reason: reason.map(str::to_owned),
            outcome,
        }
    }
}

impl Outcome {
    pub const fn not_started(status: Status) -> Self {
        Self {
            status,
            started_at_ms: None,
            ended_at_ms: None,
            duration_ms: 0,
            exit_code: None,
            signal: None,
            spawned: false,
            direct_child_reaped: false,
            process_group_cleanup: Cleanup::NotAttempted,
            output_disclosure: OMITTED,
            stdout: None,
            stderr: None,
        }
    }

    /// Whether nothing is known to be left running. An open pipe after an exit shows that something is.
    pub fn is_cleaned_up(&self) -> bool {
        let cut_short = matches!(self.status, Status::Timeout | Status::OutputLimit);
        let streams_ended = cut_short || self.whole_output().is_some();
        !self.spawned
            || self.direct_child_reaped
                && self.process_group_cleanup == Cleanup::Done
                && streams_ended
    }

    /// The bytes of output, if the end of both streams was seen.
    pub fn whole_output(&self) -> Option<u64> {
        let whole = |stream: &Option<Stream>| {
            let stream =
                stream.as_ref().filter(|it| it.complete && it.hash_scope == HashScope::Complete);
            stream.map(|it| it.observed_bytes)
        };
        Some(whole(&self.stdout)?.saturating_add(whole(&self.stderr)?))
    }

    /// The one test of a pass, whatever `status` says: the run applies it, and `complete` again.
    pub fn shows_a_pass(&self, check: &Check) -> bool {
        self.spawned
            && self.is_cleaned_up()
            && (self.exit_code, self.signal) == (Some(0), None)
            && self.whole_output().is_some_and(|bytes| bytes <= check.max_output_bytes)
    }
}

pub fn result(node: Node<'_>, format: Format) -> Option<CheckResult> {
    let [id, required, argv, cwd, reason, ended] =
        node.fields(["id", "required", "argv", "cwd", "reason", "outcome"]);
    Some(CheckResult {
        id: fields::text(id)?,
        required: required.boolean()?,
        argv: policy::argv(argv)?,
        cwd: fields::text(cwd)?,
        reason: reason.nullable(fields::text_or_empty)?,
        outcome: outcome(ended, format)?,
    })
}

fn outcome(node: Node<'_>, format: Format) -> Option<Outcome> {
    let [
        status,
        started,
        ended,
        duration,
        exit_code,
        signal,
        spawned,
        reaped,
        cleanup,
        disclosure,
        out,
        err,
    ] = node.fields([
        "status",
        "started_at_ms",
        "ended_at_ms",
        "duration_ms",
        "exit_code",
        "signal",
        "spawned",
        "direct_child_reaped",
        "process_group_cleanup",
        "output_disclosure",
        "stdout",
        "stderr",
    ]);
    disclosure.one_of(&[OMITTED]);
    Some(Outcome {
        status: status.word()?,
        started_at_ms: started.nullable(fields::milliseconds)?,
        ended_at_ms: ended.nullable(fields::milliseconds)?,
        duration_ms: fields::milliseconds(duration)?,
        exit_code: exit_code.nullable(Node::signed)?,
        signal: signal.nullable(Node::signed)?,
        spawned: spawned.boolean()?,
        direct_child_reaped: reaped.boolean()?,
        process_group_cleanup: cleanup.word()?,
        output_disclosure: OMITTED,
        stdout: out.nullable(|node| stream(node, format))?,
        stderr: err.nullable(|node| stream(node, format))?,
    })
}

fn stream(node: Node<'_>, format: Format) -> Option<Stream> {
    let [bytes, sha256, complete, scope] =
        node.fields(["observed_bytes", "sha256", "complete", "hash_scope"]);
    Some(Stream {
        observed_bytes: bytes.unsigned(0..=format.bounds().output_bytes + 1)?,
        sha256: fields::digest(sha256)?,
        complete: complete.boolean()?,
        hash_scope: scope.word()?,
    })
}
