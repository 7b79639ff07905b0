//! The catalog check.

use super::catalog;
use super::judge::{RejectedFile, bindable, judge, still_bound};
use super::report::{Context, EntryReport, RouteResult};
use crate::document::kind::Kind;
use crate::wit::actions::{
    ActionFiles, CatalogFacts, CatalogFiles, CatalogObservation, CatalogRoute, Route,
};
use crate::wit::types::{Output, Platform};

pub fn catalog_check(facts: &CatalogFacts) -> Output {
    let route = match facts.route {
        CatalogRoute::McpStdio => Route::McpStdio,
        CatalogRoute::McpReview => Route::McpReview,
    };
    let mut actions = Vec::new();
    let mut err = String::new();
    let finding = match &facts.observation {
        _ if !facts.runtime.is_supported() => RouteResult::RuntimeUnsupported,
        CatalogObservation::Interrupted(interruption) => RouteResult::Interrupted(*interruption),
        CatalogObservation::Read(files) => {
            check(facts.runtime.platform, files, &mut actions, &mut err)
        }
    };
    Context { route, runtime: facts.runtime, terminal: facts.terminal }.report(
        finding,
        Some(actions),
        err,
    )
}

fn check(
    platform: Platform,
    files: &CatalogFiles,
    actions: &mut Vec<EntryReport>,
    err: &mut String,
) -> RouteResult {
    let entries = match catalog::admit(platform, &files.manifest) {
        Ok(entries) => entries,
        Err(rejection) => {
            *err = RejectedFile { kind: Kind::Catalog, rejection }.line(None);
            return RouteResult::CatalogUnavailable;
        }
    };
    if files.bound.len() != entries.len() {
        return RouteResult::CatalogUnavailable;
    }
    for (index, bound) in files.bound.iter().enumerate() {
        if let Err(rejected) = bindable(bound) {
            *err = rejected.line(Some(index));
            return RouteResult::CatalogUnavailable;
        }
    }
    let live = |round: &[ActionFiles]| {
        round.len() == entries.len()
            && files.bound.iter().zip(round).all(|(bound, later)| still_bound(bound, later))
    };
    if !(live(&files.judged) && live(&files.confirmed)) {
        return RouteResult::ConfigurationChanged;
    }
    let mut finding = RouteResult::CatalogChecked;
    for (index, (entry, files)) in entries.into_iter().zip(&files.judged).enumerate() {
        let judged = judge(platform, files);
        actions.push(EntryReport { name: entry.name, finding: RouteResult::of(&judged) });
        if let Err(rejected) = judged {
            err.push_str(&rejected.line(Some(index)));
            finding = RouteResult::CatalogInvalid;
        }
    }
    finding
}
