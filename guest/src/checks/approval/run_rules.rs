//! Whether a saved run shows that the planned checks passed.

use super::saved::SavedRun;
use crate::checks::outcome::{CheckResult, Cleanup, Status};
use crate::checks::policy::{Check, Policy};
use crate::json::Keyword;

/// How long past its timeout a check may take to be ended and reaped.
const ENDING_MS: u64 = 5_000;

/// The error names the key and the broken rule.
pub fn check(run: &SavedRun, policy: &Policy, max_total_ms: u64) -> Result<(), String> {
    if run.results.len() != policy.checks.len() {
        return Err(format!(
            "results: {} of them for {} planned checks",
            run.results.len(),
            policy.checks.len()
        ));
    }
    let mut clock = run.started_at_ms;
    for (index, (result, check)) in run.results.iter().zip(&policy.checks).enumerate() {
        clock = check_result(result, check, clock)
            .map_err(|cause| format!("results[{index}], check {}: {cause}", check.id))?;
    }
    if let Some((key, _)) = run.flags.iter().find(|(_, holds)| !holds) {
        return Err(format!("{key} is false"));
    }
    if run.ended_at_ms < clock {
        return Err("ended_at_ms: the times run backwards".to_owned());
    }
    if run.duration_ms.max(run.ended_at_ms - run.started_at_ms) > max_total_ms {
        return Err("the run outlasted max_total_ms".to_owned());
    }
    Ok(())
}

/// Returns when the check ended. It may not have started before `clock`.
fn check_result(result: &CheckResult, check: &Check, clock: u64) -> Result<u64, String> {
    let planned = [
        ("id", result.id == check.id),
        ("argv", result.argv == check.argv),
        ("cwd", result.cwd == check.cwd),
        ("required", result.required == check.required),
    ];
    if let Some((key, _)) = planned.iter().find(|(_, same)| !same) {
        return Err(format!("its {key} differs from the planned check's"));
    }
    if let Some(reason) = &result.reason {
        return Err(format!("its reason is {reason}, not null"));
    }
    let outcome = &result.outcome;
    let passed = outcome.status == Status::Passed;
    if check.required && !passed {
        return Err(format!("it is required and did not pass ({})", outcome.status.word()));
    }
    if matches!(outcome.status, Status::Skipped | Status::Unsupported) {
        return Err(format!("it was not attempted ({})", outcome.status.word()));
    }
    if passed && !outcome.shows_a_pass(check) {
        return Err("its status is passed, but its outcome shows that it did not pass".to_owned());
    }
    if !outcome.is_cleaned_up() || outcome.process_group_cleanup == Cleanup::Failed {
        return Err("its clean-up failed".to_owned());
    }
    let (Some(started), Some(ended)) = (outcome.started_at_ms, outcome.ended_at_ms) else {
        return Err("it has no times".to_owned());
    };
    if started < clock || ended < started {
        return Err("its times overlap an earlier one or run backwards".to_owned());
    }
    let allowed_ms = check.timeout_ms + if passed { 0 } else { ENDING_MS };
    if outcome.duration_ms.max(ended - started) > allowed_ms {
        return Err("it outlasted its timeout".to_owned());
    }
    Ok(ended)
}
