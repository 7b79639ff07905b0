//! The component's exports. Each only forwards to the library.

mod attestations;
mod authoring;
mod commands;
mod embedding;
mod execution;
mod gate;
mod hooks;
mod session;
mod sources;

use crate::actions;
use crate::checks;
use crate::document::kind::Kind;
use crate::inspect::capture;
use crate::wit;
use crate::wit::actions::{CatalogEntry, CatalogFacts, Reading, RouteFacts, RouteVerdict};
use crate::wit::checks::{PlanFacts, Survey, WantedFile};
use crate::wit::sources::Source;
use crate::wit::tree::{Entry, Scope, Selection, Tally};
use crate::wit::types::{Document, Output, Platform, Runtime, Style};

struct Evaluator;

#[allow(unsafe_code, clippy::all, clippy::restriction, reason = "generated glue")]
mod glue {
    use super::Evaluator;
    crate::bindings::export!(Evaluator with_types_in crate::bindings);
}

impl wit::about::Guest for Evaluator {
    fn identify() -> wit::about::Identity {
        wit::about::Identity {
            version: crate::VERSION.into(),
            digest: crate::PLANNER_DIGEST.into(),
        }
    }
}

impl wit::actions::Guest for Evaluator {
    fn guard(runtime: Runtime) -> Option<Reading> {
        actions::guard(runtime)
    }

    fn may_open(platform: Platform, path: String) -> bool {
        crate::base::platform::may_open(platform, &path)
    }

    fn route_check(facts: RouteFacts) -> RouteVerdict {
        actions::route_check(&facts)
    }

    fn catalog_entries(platform: Platform, manifest: Document) -> Vec<CatalogEntry> {
        actions::catalog_entries(platform, &manifest)
    }

    fn catalog_check(facts: CatalogFacts) -> Output {
        actions::catalog_check(&facts)
    }
}

impl wit::tree::Guest for Evaluator {
    fn select(scope: Scope, so_far: Tally, level: Vec<Entry>) -> Option<Selection> {
        checks::select(scope, so_far, &level)
    }
}

impl wit::checks::Guest for Evaluator {
    fn locate_policy(config: Option<String>) -> Option<WantedFile> {
        checks::locate_policy(config.as_deref())
    }

    fn survey_policy(config: Option<String>, policy: Document) -> Option<Survey> {
        checks::survey_policy(config.as_deref(), &policy)
    }

    fn plan(facts: PlanFacts, source: Source, style: Style) -> Output {
        checks::plan(&facts, &source, style)
    }
}

impl wit::captures::Guest for Evaluator {
    fn capture_route_check(facts: RouteFacts) -> String {
        capture::route_check(&facts)
    }

    fn capture_catalog_check(facts: CatalogFacts) -> String {
        capture::catalog_check(&facts)
    }

    fn capture_plan(facts: PlanFacts, source: Source, style: Style) -> String {
        capture::plan(&facts, &source, style)
    }

    fn max_capture_bytes() -> u32 {
        Kind::Capture.limits().bytes
    }

    fn replay(file: Document) -> Output {
        capture::replay(&file)
    }
}
