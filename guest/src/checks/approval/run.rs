//! `checks run`: what to launch next, and the report at the end.

use serde::Serialize;

use super::ledger::Ledger;
use super::review::{Review, refuse_self_contained};
use super::saved::RUN_KIND;
use crate::base::error::Error;
use crate::base::escape::visible;
use crate::base::summary::{command, duration};
use crate::checks::expected::given_digest;
use crate::checks::format::Format;
use crate::checks::outcome::{CheckOutcome, CheckResult, Status};
use crate::checks::paths::ROOT;
use crate::checks::plan::UnverifiedControl;
use crate::checks::policy::Check;
use crate::io::process::{Launch, Outcome};
use crate::json::{self, Keyword};
use crate::wit::gate::{RunFacts, RunOrder, RunStep};
use crate::wit::types::{Output, Style};

const APPROVE: &str = "--approve-review";
const REVIEW_AGAIN: &str = "run `holdshort checks prepare` with the same arguments, read the review, and pass its approval_digest";

pub fn run(facts: &RunFacts, style: Style) -> RunStep {
    let attempts = Vec::from_iter(facts.attempts.iter().map(Outcome::from));
    step(facts, &attempts, style).unwrap_or_else(|error| RunStep {
        progress: String::new(),
        order: RunOrder::Finish(error.into()),
    })
}

fn step(facts: &RunFacts, attempts: &[Outcome], style: Style) -> Result<RunStep, Error> {
    let review = approved(facts)?;
    let ledger = Ledger::of(facts, attempts, &review);
    let checks = &review.plan.policy.checks;
    let done = ledger.results.len();
    let counted =
        |number: usize, text: &str| format!("[{number}/{}] {}\n", checks.len(), visible(text));
    let mut progress =
        ledger.results.last().map(|last| counted(done, &described(last))).unwrap_or_default();
    let order = match checks.get(done) {
        Some(check) if ledger.halt.is_none() && review.execution_supported => {
            progress += &counted(done + 1, &format!("{}: {}", check.id, command(&check.argv)));
            RunOrder::Launch(launch(facts, &review, check)?.into())
        }
        _ => {
            let output = finish(facts, &review, ledger, style);
            let err = failed_starts(facts, &review, attempts) + &output.err;
            RunOrder::Finish(Output { err, ..output })
        }
    };
    Ok(RunStep { progress, order })
}

/// A line for each, since the report has no place for a cause.
fn failed_starts(facts: &RunFacts, review: &Review<'_>, attempts: &[Outcome]) -> String {
    let line = |(check, attempt): (&Check, &Outcome)| {
        let Launch { executable, cwd, .. } = launch(facts, review, check).ok()?;
        let cause = attempt.why_not_started(&executable, &cwd)?;
        Some(format!("check {}: {cause}\n", visible(&check.id)))
    };
    review.plan.policy.checks.iter().zip(attempts).filter_map(line).collect()
}

fn approved(facts: &RunFacts) -> Result<Review<'_>, Error> {
    if facts.cancelled && facts.attempts.is_empty() {
        return Err(Error::new("checks run", "cancelled before any launch", "run it again"));
    }
    refuse_self_contained(&facts.review.plan)?;
    let approval =
        facts.approval.as_deref().ok_or_else(|| Error::new(APPROVE, "missing", REVIEW_AGAIN))?;
    let approval = given_digest(APPROVE, approval).map_err(|error| error.and(REVIEW_AGAIN))?;
    if !facts.unsandboxed {
        let fix = "pass it to accept that the checks run with all your rights";
        return Err(Error::new("--allow-unsandboxed", "missing", fix));
    }
    let review = Review::of(&facts.review)?;
    if approval == review.plan.review_digest {
        return Err(Error::new(APPROVE, "a plan's review_digest approves nothing", REVIEW_AGAIN));
    }
    if approval != review.approval_digest {
        let cause = "it does not match: an input, the policy, the settings or a tool changed since that review \
                     (output redirected into the inputs counts too), and `holdshort checks diff` on a saved review shows which";
        return Err(Error::new(APPROVE, cause, REVIEW_AGAIN));
    }
    if review.execution_supported && !facts.review.runtime.is_supported() {
        return Err(Error::new(
            "runtime",
            "this process is set-uid, set-gid or traced",
            "run it as an ordinary process",
        ));
    }
    Ok(review)
}

fn launch(facts: &RunFacts, review: &Review<'_>, check: &Check) -> Result<Launch, Error> {
    let setup = &review.setup;
    let mut env: Vec<_> = setup.environment.clone().into_iter().collect();
    for name in setup.pass_env.iter().flatten() {
        if let Some(variable) = facts.variables.iter().find(|variable| variable.name == *name) {
            let not_text = || {
                Error::new(
                    format!("pass_env: {name}"),
                    "its value is not UTF-8",
                    "change or unset it",
                )
            };
            env.push((name.clone(), variable.value.clone().ok_or_else(not_text)?));
        }
    }
    Ok(Launch {
        // The requested path: a rustup proxy or a virtual environment's Python depends on it.
        executable: setup.tools.get(check.tool()).map(|tool| tool.path.clone()).unwrap_or_default(),
        args: check.argv.iter().skip(1).cloned().collect(),
        cwd: if check.cwd == ROOT {
            setup.target.clone()
        } else {
            format!("{}/{}", setup.target, check.cwd)
        },
        env,
        timeout_ms: check.timeout_ms.min(setup.max_total_ms.saturating_sub(facts.elapsed_ms)),
        max_output_bytes: check.max_output_bytes,
    })
}

#[derive(Serialize)]
struct RunReport<'a> {
    format_version: Format,
    kind: &'static str,
    review: &'a Review<'a>,
    approval_matched: bool,
    unsandboxed_acknowledged: bool,
    checks_executed: bool,
    checks_passed: bool,
    inputs_current: bool,
    completion_verified: bool,
    started_at_ms: u64,
    ended_at_ms: u64,
    duration_ms: u64,
    results: &'a [CheckResult],
    governance_controls: Vec<UnverifiedControl<'a>>,
    not_checked: Vec<&'static str>,
}

fn finish(facts: &RunFacts, review: &Review<'_>, ledger: Ledger, style: Style) -> Output {
    let Ledger { mut results, inputs_current, halt } = ledger;
    for check in review.plan.policy.checks.iter().skip(results.len()) {
        results.push(match &halt {
            Some(halt) if review.execution_supported => CheckResult::new(
                check,
                Some(halt.reason),
                CheckOutcome::not_started(Status::Skipped),
            ),
            _ => CheckResult::new(check, None, CheckOutcome::not_started(Status::Unsupported)),
        });
    }
    let failed =
        results.iter().find(|result| result.required && result.outcome.status != Status::Passed);
    let failure = match halt {
        _ if !review.execution_supported => Some("checks run only on Linux and macOS".to_owned()),
        Some(halt) => Some(halt.explanation),
        None => failed
            .map(|result| format!("check {}; --show-output shows its output", described(result))),
    };
    let out = match style {
        Style::Json => json::pretty(&RunReport {
            format_version: review.plan.policy.format,
            kind: RUN_KIND,
            review,
            approval_matched: true,
            unsandboxed_acknowledged: true,
            checks_executed: results.iter().any(|result| result.outcome.spawned),
            checks_passed: failure.is_none(),
            inputs_current,
            completion_verified: false,
            started_at_ms: facts.started_at_ms,
            ended_at_ms: facts.started_at_ms.saturating_add(facts.elapsed_ms),
            duration_ms: facts.elapsed_ms,
            results: &results,
            governance_controls: review.plan.unverified_controls(),
            not_checked: review.not_checked(),
        }),
        Style::Text => {
            let mut summary = review.summary();
            results.iter().for_each(|result| summary.row("result", described(result)));
            let verdict = if failure.is_none() { "passed" } else { "did not pass" };
            summary.finish(&format!(
                "The run {verdict}. Only its JSON form is evidence for `checks complete`."
            ))
        }
    };
    let err = failure.as_ref().map(|why| format!("the run did not pass: {}\n", visible(why)));
    Output { out, status: err.is_some().into(), err: err.unwrap_or_default() }
}

fn described(result: &CheckResult) -> String {
    let outcome = &result.outcome;
    let detail = match (&result.reason, outcome.exit_code, outcome.signal) {
        (Some(reason), ..) => format!(" ({reason})"),
        _ if outcome.status == Status::Unsupported => String::new(),
        _ if !outcome.spawned => " (it could not be started)".to_owned(),
        (_, Some(code), _) if code != 0 => {
            format!(" with exit code {code} in {}", duration(outcome.duration_ms))
        }
        (_, _, Some(signal)) if outcome.status == Status::Failed => format!(" by signal {signal}"),
        _ => format!(" in {}", duration(outcome.duration_ms)),
    };
    format!("{}: {}{detail}", result.id, outcome.status.word())
}
