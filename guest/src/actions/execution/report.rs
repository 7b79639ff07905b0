//! The report of an attempt. It is made of fixed words and counts.

use serde::Serialize;

use crate::io::process::{Ending, Outcome};
use crate::json::{self, Keyword, words};
use crate::wit::actions::{Decision, Route};
use crate::wit::execution::RunFacts;
use crate::wit::types::Output;

words!(
    pub enum Reason {
        PolicyAsk = "policy-ask",
        PolicyDeny = "policy-deny",
        RuntimeUnsupported = "runtime-unsupported",
        PreparationUnavailable = "preparation-unavailable",
        ActionCancelled = "action-cancelled",
        ConfigurationChanged = "configuration-changed",
        ConfigurationUnavailable = "configuration-unavailable",
        TerminalRequired = "terminal-required",
        ConfirmationDenied = "confirmation-denied",
        ConfirmationUnavailable = "confirmation-unavailable",
        ApprovalUnavailable = "approval-unavailable",
        SpawnFailed = "spawn-failed",
        ChildExited = "child-exited",
        RuntimeTimeout = "runtime-timeout",
        OutputLimit = "output-limit",
    }
);

impl Reason {
    /// With lines of fixed words for stderr.
    pub fn because(self, cause: String) -> NotStarted {
        NotStarted { reason: self, cause }
    }

    /// What to do about a launch that did not happen.
    fn advice(self) -> &'static str {
        match self {
            Self::PolicyDeny => {
                "the policy denies this; `holdshort explain POLICY REQUEST` says why\n"
            }
            Self::PolicyAsk => {
                "the policy says ask, and this route cannot; use `holdshort confirm`\n"
            }
            Self::TerminalRequired => "a confirmation needs a terminal on both stdin and stderr\n",
            Self::SpawnFailed => {
                "the executable or its directory is missing or unusable; \
                 `holdshort explain POLICY REQUEST` looks for both\n"
            }
            _ => "",
        }
    }
}

/// Why nothing is launched.
pub struct NotStarted {
    reason: Reason,
    cause: String,
}

impl From<Reason> for NotStarted {
    fn from(reason: Reason) -> Self {
        reason.because(String::new())
    }
}

impl NotStarted {
    pub fn report(self, route: Route) -> Output {
        let decision =
            if self.reason == Reason::PolicyAsk { Decision::Ask } else { Decision::Deny };
        ExecutionReport::new(decision, self.reason, NOT_STARTED, None).output(route, self.cause)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Execution {
    state: &'static str,
    exit_code: Option<i32>,
    termination: &'static str,
    stdout_bytes: u64,
    stderr_bytes: u64,
    output_complete: bool,
}

const NOT_STARTED: Execution = Execution {
    state: "not-started",
    exit_code: None,
    termination: "not-requested",
    stdout_bytes: 0,
    stderr_bytes: 0,
    output_complete: true,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ExecutionReport {
    schema_version: u8,
    mode: &'static str,
    decision: Decision,
    reason: Reason,
    execution: Execution,
    control: &'static str,
    descendant_control: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    authorization: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy_decision: Option<Decision>,
}

impl ExecutionReport {
    fn new(
        decision: Decision,
        reason: Reason,
        execution: Execution,
        confirmed: Option<Decision>,
    ) -> Self {
        Self {
            schema_version: 1,
            mode: "action-exec",
            decision,
            reason,
            execution,
            control: "direct-child-only",
            descendant_control: "unsupported",
            authorization: confirmed.map(|_| "operator-confirmed"),
            policy_decision: confirmed,
        }
    }

    fn output(&self, route: Route, mut err: String) -> Output {
        let Execution { exit_code, output_complete, .. } = self.execution;
        if err.is_empty() && matches!(route, Route::Direct | Route::Terminal) {
            err += self.reason.advice();
        }
        // The report goes to the client, so the operator is told apart.
        if route == Route::McpReview {
            let code = exit_code.map(|code| format!(", exit code {code}")).unwrap_or_default();
            err += &format!("result: {}{code}\n", self.reason.word());
        }
        let succeeded = exit_code == Some(0) && output_complete;
        Output { out: json::line(self), err, status: if succeeded { 0 } else { 2 } }
    }
}

pub fn conclude(facts: &RunFacts) -> Output {
    let RunFacts { route, permit, .. } = facts;
    let outcome = Outcome::from(facts);
    let (out, err) = (&outcome.out, &outcome.err);
    // The byte that showed an overflow is no part of the counts.
    let excess = out.bytes.saturating_add(err.bytes).saturating_sub(permit.launch.max_output_bytes);
    let (out_excess, err_excess) = if outcome.stderr_last { (0, excess) } else { (excess, 0) };
    let seen = Execution {
        stdout_bytes: out.bytes.saturating_sub(out_excess),
        stderr_bytes: err.bytes.saturating_sub(err_excess),
        output_complete: out.complete && err.complete && excess == 0,
        ..NOT_STARTED
    };
    let termination = if outcome.reaped { "confirmed" } else { "unconfirmed" };
    let interrupted = Execution { state: "interrupted", termination, ..seen };
    let (reason, execution) = match outcome.ending {
        Ending::SpawnFailed => (
            Reason::SpawnFailed,
            Execution { state: "spawn-failed", output_complete: false, ..NOT_STARTED },
        ),
        Ending::Exited => (
            Reason::ChildExited,
            Execution { state: "exited", exit_code: outcome.exit_code, ..seen },
        ),
        Ending::TimedOut => (Reason::RuntimeTimeout, interrupted),
        Ending::OutputLimit => (Reason::OutputLimit, interrupted),
        Ending::Cancelled => (Reason::ActionCancelled, interrupted),
    };
    let cause = outcome.why_not_started("the executable", "the working directory");
    ExecutionReport::new(Decision::Allow, reason, execution, permit.confirmed)
        .output(*route, cause.map(|cause| format!("{cause}\n")).unwrap_or_default())
}
