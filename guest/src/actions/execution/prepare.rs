//! The one path from files to a launch.

use super::confirmation;
use super::report::{NotStarted, Reason};
use crate::actions::documents::{Action, COVERAGE_VARIABLE};
use crate::actions::guard;
use crate::actions::judge::{Judgement, bindable, judge, still_bound};
use crate::actions::route::Handling;
use crate::io::process::Launch;
use crate::wit::actions::{ActionFiles, Interruption, Route, RouteObservation};
use crate::wit::execution::{AttemptFacts, Binding, Bounds, Permit, Refusal, Review, Verdict};

const DEFAULT_TIMEOUT_MS: u64 = 5_000;
const DEFAULT_MAX_OUTPUT_BYTES: u64 = 65_536;

pub fn prepare(facts: &AttemptFacts) -> Verdict {
    let verdict = decide(facts).and_then(|verdict| {
        if let (Verdict::Permit(_), Some(review)) = (&verdict, &facts.review) {
            require_same_files(review)?;
        }
        Ok(verdict)
    });
    verdict.unwrap_or_else(|not_started| {
        // A change counts once it is seen, whatever else refused this attempt.
        let revoke = match (&facts.binding, &facts.observation) {
            (Binding::Live(bound), RouteObservation::Read(files)) => !still_bound(bound, files),
            _ => false,
        };
        Verdict::Refuse(Refusal { output: not_started.report(facts.route), revoke })
    })
}

/// A yes is for the program and the directory that the paths led to when they were shown.
fn require_same_files(Review { shown, now, .. }: &Review) -> Result<(), NotStarted> {
    if shown == now {
        return Ok(());
    }
    let what = if shown.executable == now.executable { "working directory" } else { "executable" };
    let cause = format!("the {what} changed after the action was shown, so the yes is void\n");
    Err(Reason::ApprovalUnavailable.because(cause))
}

fn decide(facts: &AttemptFacts) -> Result<Verdict, NotStarted> {
    guard(facts.runtime).ok_or(Reason::RuntimeUnsupported)?;
    if let Some(review) = &facts.review {
        confirmation::accept(review, facts.challenge)?;
    }
    if facts.route.needs_terminal() && !facts.terminal.is_available() {
        return Err(Reason::TerminalRequired.into());
    }
    let Judgement { action, decision } = judge(facts.runtime.platform, bound_files(facts)?)
        .map_err(|rejected| Reason::PolicyDeny.because(rejected.line(None)))?;
    let launch = launch(action, facts.bounds);
    match facts.route.handling(decision) {
        Handling::Deny => Err(Reason::PolicyDeny.into()),
        Handling::Unasked => Err(Reason::PolicyAsk.into()),
        Handling::Run => Ok(Verdict::Permit(Permit { launch: launch.into(), confirmed: None })),
        Handling::Confirm if facts.review.is_none() => {
            confirmation::prompt(&launch, decision, facts.challenge).map(Verdict::Confirm)
        }
        Handling::Confirm => {
            Ok(Verdict::Permit(Permit { launch: launch.into(), confirmed: Some(decision) }))
        }
    }
}

/// The fresh read, if it is what the attempt is tied to.
fn bound_files(facts: &AttemptFacts) -> Result<&ActionFiles, NotStarted> {
    let files = match &facts.observation {
        RouteObservation::Read(files) => files,
        RouteObservation::Interrupted(Interruption::Cancelled) => {
            return Err(Reason::ActionCancelled.into());
        }
        RouteObservation::Interrupted(_) => return Err(Reason::PreparationUnavailable.into()),
    };
    let is_served = matches!(facts.route, Route::McpStdio | Route::McpReview);
    match &facts.binding {
        Binding::Unbound if facts.review.is_some() => Err(Reason::ApprovalUnavailable.into()),
        Binding::Unbound if is_served => Err(Reason::ConfigurationUnavailable.into()),
        Binding::Unbound => Ok(files),
        Binding::Revoked => Err(Reason::ConfigurationChanged.into()),
        Binding::Live(bound) if still_bound(bound, files) => Ok(files),
        Binding::Live(_) => Err(change(files, is_served)),
    }
}

fn change(files: &ActionFiles, is_served: bool) -> NotStarted {
    let was_read = files.policy.bytes().is_ok() && files.request.bytes().is_ok();
    let reason =
        if was_read { Reason::ConfigurationChanged } else { Reason::ConfigurationUnavailable };
    let fault = bindable(files).err().map(|rejected| rejected.line(None)).unwrap_or_default();
    let advice = if is_served {
        "a file changed after the server started; every call is refused until it restarts\n"
    } else {
        "a file changed after the action was shown\n"
    };
    reason.because(fault + advice)
}

fn launch(action: Action, bounds: Bounds) -> Launch {
    let Action { executable, args, cwd, mut env } = action;
    if env.iter().all(|(name, _)| name != COVERAGE_VARIABLE) {
        env.push((COVERAGE_VARIABLE.to_owned(), String::new()));
        env.sort_unstable();
    }
    Launch {
        executable,
        args,
        cwd,
        env,
        timeout_ms: bounds.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS),
        max_output_bytes: bounds.max_output_bytes.unwrap_or(DEFAULT_MAX_OUTPUT_BYTES),
    }
}
