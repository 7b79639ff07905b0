//! The report of the route check and the catalog check. It is made of fixed words and catalog ids.

use serde::{Serialize, Serializer};

use super::judge::{Judgement, RejectedFile};
use crate::document::kind::Kind;
use crate::json::{self, Keyword, Stage};
use crate::wit::actions::{Decision, Interruption, Route};
use crate::wit::types::{Output, Runtime, Terminal};

/// How a check ended, which settles its `configuration`, `policyDecision` and `reason`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RouteResult {
    Decided(Decision),
    RequestInvalid,
    PolicyInvalid,
    InputUnavailable,
    RuntimeUnsupported,
    Interrupted(Interruption),
    CatalogChecked,
    CatalogInvalid,
    CatalogUnavailable,
    ConfigurationChanged,
}

impl RouteResult {
    pub fn of(judged: &Result<Judgement, RejectedFile>) -> Self {
        match judged {
            Ok(judgement) => Self::Decided(judgement.decision),
            Err(rejected) if rejected.rejection.stage == Stage::Unavailable => {
                Self::InputUnavailable
            }
            Err(rejected) if rejected.kind == Kind::Request => Self::RequestInvalid,
            Err(_) => Self::PolicyInvalid,
        }
    }

    pub fn decision(self) -> Option<Decision> {
        let Self::Decided(decision) = self else { return None };
        Some(decision)
    }

    fn is_valid(self) -> bool {
        matches!(self, Self::Decided(_) | Self::CatalogChecked)
    }
}

impl Serialize for RouteResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (configuration, reason) = match self {
            Self::Decided(Decision::Allow) => ("valid", "policy-allow"),
            Self::Decided(Decision::Ask) => ("valid", "policy-ask"),
            Self::Decided(Decision::Deny) => ("valid", "policy-deny"),
            Self::RequestInvalid => ("invalid", "request-invalid"),
            Self::PolicyInvalid => ("invalid", "policy-invalid"),
            Self::InputUnavailable => ("unavailable", "input-unavailable"),
            Self::RuntimeUnsupported => ("not-checked", "runtime-unsupported"),
            // A host that read nothing although the guard let it.
            Self::Interrupted(Interruption::Guarded) => ("unavailable", "check-unavailable"),
            Self::Interrupted(Interruption::TimedOut) => ("unavailable", "check-timeout"),
            Self::Interrupted(Interruption::Cancelled) => ("not-checked", "check-cancelled"),
            Self::CatalogChecked => ("valid", "catalog-checked"),
            Self::CatalogInvalid => ("invalid", "catalog-invalid"),
            Self::CatalogUnavailable => ("unavailable", "catalog-unavailable"),
            Self::ConfigurationChanged => ("unavailable", "configuration-changed"),
        };
        let decision = self.decision().map_or("unknown", Keyword::word);
        serializer.collect_map([
            ("configuration", configuration),
            ("policyDecision", decision),
            ("reason", reason),
        ])
    }
}

#[derive(Serialize)]
pub struct EntryReport {
    pub name: String,
    #[serde(flatten)]
    pub finding: RouteResult,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RouteReport {
    schema_version: u8,
    mode: &'static str,
    route: Route,
    #[serde(flatten)]
    finding: RouteResult,
    runtime: &'static str,
    terminal: &'static str,
    terminal_scope: &'static str,
    ask_behavior: &'static str,
    control: &'static str,
    descendant_control: &'static str,
    outside_route_coverage: &'static str,
    connection: &'static str,
    blocking_verification: &'static str,
    execution_performed: bool,
    authorization: &'static str,
    configuration_observation: &'static str,
    gaps: [&'static str; 6],
    #[serde(skip_serializing_if = "Option::is_none")]
    actions: Option<Vec<EntryReport>>,
}

/// Where a check ran.
pub struct Context {
    pub route: Route,
    pub runtime: Runtime,
    pub terminal: Terminal,
}

impl Context {
    /// The report, which is a catalog check's when it has `actions`.
    pub fn report(
        &self,
        finding: RouteResult,
        actions: Option<Vec<EntryReport>>,
        err: String,
    ) -> Output {
        let needs_terminal = self.route.needs_terminal();
        let (mode, configuration_observation) = match actions {
            None => ("action-route-check", "single-pass-not-retained"),
            Some(_) => ("action-catalog-check", "bounded-revision-check-not-retained"),
        };
        let report = RouteReport {
            schema_version: 1,
            mode,
            route: self.route,
            finding,
            runtime: if self.runtime.is_supported() { "supported" } else { "unsupported" },
            terminal: match (needs_terminal, self.terminal.is_available()) {
                (false, _) => "not-required",
                (true, true) => "available",
                (true, false) => "unavailable",
            },
            terminal_scope: "checking-process-only",
            ask_behavior: if needs_terminal { "terminal-confirmation" } else { "not-started" },
            control: "direct-child-only",
            descendant_control: "unsupported",
            outside_route_coverage: "unknown",
            connection: "not-checked",
            blocking_verification: "not-performed",
            execution_performed: false,
            authorization: "none",
            configuration_observation,
            gaps: [
                "other-agent-tools",
                "outside-route-filesystem-and-network",
                "descendants",
                "executable-content-binding",
                "continuous-configuration-watch",
                "provider-installation-and-version",
            ],
            actions,
        };
        let ready = finding.is_valid() && (!needs_terminal || self.terminal.is_available());
        Output { out: json::line(&report), err, status: if ready { 0 } else { 2 } }
    }
}
