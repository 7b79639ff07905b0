//! The judgement of one attempt at a check, and its line in a run.

use serde::Serialize;

use super::policy::Check;
use crate::base::digest::Digest;
use crate::io::process::{Ending, Outcome, Stream};
use crate::json::words;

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

pub const OMITTED: &str = "omitted";

#[derive(Serialize)]
pub struct CheckResult {
    pub id: String,
    pub required: bool,
    pub argv: Vec<String>,
    pub cwd: String,
    /// Why it was skipped.
    pub reason: Option<String>,
    pub outcome: CheckOutcome,
}

#[derive(Serialize)]
pub struct CheckOutcome {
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
    pub stdout: Option<StreamReport>,
    pub stderr: Option<StreamReport>,
}

#[derive(Serialize)]
pub struct StreamReport {
    pub observed_bytes: u64,
    pub sha256: Digest,
    pub complete: bool,
    pub hash_scope: HashScope,
}

impl CheckResult {
    pub fn new(check: &Check, reason: Option<&str>, outcome: CheckOutcome) -> Self {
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

impl CheckOutcome {
    /// Judges what was seen of `check`, in a run that began at `run_start_ms` since 1970.
    pub fn of(check: &Check, seen: &Outcome, run_start_ms: u64) -> Self {
        let timed = Self {
            started_at_ms: Some(run_start_ms.saturating_add(seen.started_ms)),
            ended_at_ms: Some(run_start_ms.saturating_add(seen.ended_ms)),
            duration_ms: seen.ended_ms.saturating_sub(seen.started_ms),
            ..Self::not_started(Status::ExecutionError)
        };
        if seen.ending == Ending::SpawnFailed {
            return timed;
        }
        // After an overflow the output is never whole, so the streams cannot show a survivor.
        let overflowed = seen.out.bytes.saturating_add(seen.err.bytes) > check.max_output_bytes;
        let cleaned_up = seen.group_ended && !(seen.outlived && overflowed);
        let outcome = Self {
            exit_code: seen.exit_code,
            signal: seen.signal,
            spawned: true,
            direct_child_reaped: seen.reaped,
            process_group_cleanup: if cleaned_up { Cleanup::Done } else { Cleanup::Failed },
            stdout: StreamReport::of(&seen.out),
            stderr: StreamReport::of(&seen.err),
            ..timed
        };
        let status = match seen.ending {
            Ending::TimedOut if overflowed => Status::OutputLimit,
            Ending::TimedOut => Status::Timeout,
            Ending::OutputLimit => Status::OutputLimit,
            Ending::Exited if outcome.exit_code != Some(0) => Status::Failed,
            Ending::Exited if !outcome.shows_a_pass(check) => Status::ExecutionError,
            Ending::Exited if outcome.duration_ms > check.timeout_ms => Status::Timeout,
            Ending::Exited => Status::Passed,
            Ending::Cancelled | Ending::SpawnFailed => Status::ExecutionError,
        };
        Self { status, ..outcome }
    }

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

    /// Whether nothing is known to be left running. A pipe that stays open once the group is killed
    /// shows that something is.
    pub fn is_cleaned_up(&self) -> bool {
        let streams_ended = self.status == Status::OutputLimit || self.whole_output().is_some();
        !self.spawned
            || self.direct_child_reaped
                && self.process_group_cleanup == Cleanup::Done
                && streams_ended
    }

    /// The bytes of output, if the end of both streams was seen.
    pub fn whole_output(&self) -> Option<u64> {
        let whole = |stream: &Option<StreamReport>| {
            let stream = stream
                .as_ref()
                .filter(|stream| stream.complete && stream.hash_scope == HashScope::Complete);
            stream.map(|stream| stream.observed_bytes)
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

impl StreamReport {
    fn of(seen: &Stream) -> Option<Self> {
        Some(Self {
            observed_bytes: seen.bytes,
            sha256: seen.digest?,
            complete: seen.complete,
            hash_scope: if seen.complete { HashScope::Complete } else { HashScope::Prefix },
        })
    }
}
