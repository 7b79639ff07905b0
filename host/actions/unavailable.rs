//! The one report that the host writes itself, because the evaluator gave no answer.

use super::route::{CatalogRoute, Route};
use crate::report::Report;

pub fn route(route: Route) -> Report {
    report(route, "action-route-check", "single-pass-not-retained", "")
}

pub fn catalog(route: CatalogRoute) -> Report {
    let route = match route {
        CatalogRoute::McpStdio => Route::McpStdio,
        CatalogRoute::McpReview => Route::McpReview,
    };
    report(route, "action-catalog-check", "bounded-revision-check-not-retained", r#","actions":[]"#)
}

fn report(route: Route, mode: &str, observation: &str, ending: &str) -> Report {
    let (route, terminal, ask_behavior) = match route {
        Route::Direct => ("direct", "not-required", "not-started"),
        Route::Terminal => ("terminal", "not-checked", "terminal-confirmation"),
        Route::McpStdio => ("mcp-stdio", "not-required", "not-started"),
        Route::McpReview => ("mcp-review", "not-checked", "terminal-confirmation"),
    };
    let stdout = format!(
        "{{\"schemaVersion\":1,\"mode\":\"{mode}\",\"route\":\"{route}\",\"configuration\":\"unavailable\",\
         \"policyDecision\":\"unknown\",\"reason\":\"check-unavailable\",\"runtime\":\"not-checked\",\
         \"terminal\":\"{terminal}\",\"terminalScope\":\"checking-process-only\",\
         \"askBehavior\":\"{ask_behavior}\",\"control\":\"direct-child-only\",\
         \"descendantControl\":\"unsupported\",\"outsideRouteCoverage\":\"unknown\",\
         \"connection\":\"not-checked\",\"blockingVerification\":\"not-performed\",\
         \"executionPerformed\":false,\"authorization\":\"none\",\
         \"configurationObservation\":\"{observation}\",\"gaps\":[\"other-agent-tools\",\
         \"outside-route-filesystem-and-network\",\"descendants\",\"executable-content-binding\",\
         \"continuous-configuration-watch\",\"provider-installation-and-version\"]{ending}}}\n"
    );
    Report { stdout, stderr: String::new(), status: 2 }
}
