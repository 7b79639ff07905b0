//! The ledger of a run: each attempt's outcome, and whether the run may go on.

use super::changes::Changes;
use super::review::Review;
use crate::checks::outcome::{CheckOutcome, CheckResult};
use crate::io::process::{Ending, Outcome};
use crate::wit::gate::RunFacts;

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
    pub fn of(facts: &RunFacts, attempts: &[Outcome], review: &Review<'_>) -> Self {
        let attempted = review.plan.policy.checks.iter().zip(attempts);
        let results: Vec<_> = attempted
            .map(|(check, attempt)| {
                CheckResult::new(check, None, CheckOutcome::of(check, attempt, facts.started_at_ms))
            })
            .collect();
        let drift = drift(facts, review);
        let inputs_current = drift.is_none();
        let halt = |reason: &'static str, explanation: String| Some(Halt { reason, explanation });
        let halt = if facts.cancelled
            || attempts.iter().any(|attempt| attempt.ending == Ending::Cancelled)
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
        Some(Err(error)) => Some(error.to_string()),
        Some(Ok(latest)) if latest.approval_digest == review.approval_digest => None,
        Some(Ok(latest)) => {
            let changes = Changes::between(review, &latest);
            let advice =
                "; if a check makes these, list them under \"exclude\", which format 2 has";
            Some(
                changes.phrase().unwrap_or_default()
                    + if changes.inputs.added.is_empty() { "" } else { advice },
            )
        }
    }
}
