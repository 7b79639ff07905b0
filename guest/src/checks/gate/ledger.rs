//! The ledger of a run: each attempt's outcome, and whether the run may go on.

use super::changes::Changes;
use super::outcome::{CheckResult, Cleanup, HashScope, Outcome, Status, Stream};
use super::review::Review;
use crate::checks::policy::Check;
use crate::digest::Digest;
use crate::wit::gate::{Attempt, RunFacts};
use crate::wit::process::{Ending, ObservedStream};

/// Why a run does not pass, whatever its checks did.
pub struct Halt {
    /// The `reason` of each check that it skips.
    pub reason: &'static str,
    pub explanation: String,
}

pub struct Ledger {
    /// Of the checks that were attempted.
    pub results: Vec<CheckResult>,
    pub inputs_current: bool,
    pub halt: Option<Halt>,
}

impl Ledger {
    pub fn of(facts: &RunFacts, review: &Review<'_>) -> Self {
        let attempted = review.plan.policy.checks.iter().zip(&facts.attempts);
        let results: Vec<_> = attempted
            .map(|(check, attempt)| {
                CheckResult::new(check, None, outcome(check, attempt, facts.started_at_ms))
            })
            .collect();
        let drift = drift(facts, review);
        let inputs_current = drift.is_none();
        let halt = |reason: &'static str, explanation: String| Some(Halt { reason, explanation });
        let halt = if facts.cancelled
            || facts.attempts.iter().any(|it| it.outcome.ending == Ending::Cancelled)
        {
            halt("SupervisorIntegrity", "it was cancelled".to_owned())
        } else if let Some(result) = results.iter().find(|result| !result.outcome.is_cleaned_up()) {
            halt(
                "SupervisorIntegrity",
                format!("check {} may have left a process running", result.id),
            )
        } else if let Some(drift) = drift {
            halt("InputRevalidation", format!("the project changed while it ran: {drift}"))
        } else if facts.elapsed_ms >= review.setup.max_total_ms {
            halt("BudgetExhausted", "it used up max_total_ms".to_owned())
        } else {
            None
        };
        Self { results, inputs_current, halt }
    }
}

/// What changed since the review.
fn drift(facts: &RunFacts, review: &Review<'_>) -> Option<String> {
    match facts.latest.as_ref().map(Review::of) {
        None => (!facts.attempts.is_empty()).then(|| "it was not observed again".to_owned()),
        Some(Err(refusal)) => Some(refusal.to_string()),
        Some(Ok(latest)) if latest.approval_digest == review.approval_digest => None,
        Some(Ok(latest)) => {
            let changes = Changes::between(review, &latest);
            let advice =
                "; if a check makes these, list them under \"exclude\", which format 2 has";
            Some(
                changes.phrase().unwrap_or_default()
                    + if changes.added.is_empty() { "" } else { advice },
            )
        }
    }
}

fn outcome(check: &Check, attempt: &Attempt, run_start: u64) -> Outcome {
    let seen = &attempt.outcome;
    let timed = Outcome {
        started_at_ms: Some(run_start.saturating_add(attempt.started_ms)),
        ended_at_ms: Some(run_start.saturating_add(attempt.ended_ms)),
        duration_ms: attempt.ended_ms.saturating_sub(attempt.started_ms),
        ..Outcome::not_started(Status::ExecutionError)
    };
    if seen.ending == Ending::SpawnFailed {
        return timed;
    }
    let outcome = Outcome {
        exit_code: seen.exit_code,
        signal: seen.signal,
        spawned: true,
        direct_child_reaped: seen.reaped,
        process_group_cleanup: if seen.group_ended { Cleanup::Done } else { Cleanup::Failed },
        stdout: stream(&seen.out),
        stderr: stream(&seen.err),
        ..timed
    };
    let status = match seen.ending {
        Ending::TimedOut => Status::Timeout,
        Ending::OutputLimit => Status::OutputLimit,
        Ending::Exited if outcome.exit_code != Some(0) => Status::Failed,
        Ending::Exited if !outcome.shows_a_pass(check) => Status::ExecutionError,
        Ending::Exited if outcome.duration_ms > check.timeout_ms => Status::Timeout,
        Ending::Exited => Status::Passed,
        Ending::Cancelled | Ending::SpawnFailed => Status::ExecutionError,
    };
    Outcome { status, ..outcome }
}

fn stream(seen: &ObservedStream) -> Option<Stream> {
    Some(Stream {
        observed_bytes: seen.bytes,
        sha256: Digest::from_hex(&seen.digest)?,
        complete: seen.complete,
        hash_scope: if seen.complete { HashScope::Complete } else { HashScope::Prefix },
    })
}
