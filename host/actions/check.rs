//! Observing for the route check and the catalog check, under one deadline.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::files::{Selected, SelectedPair};
use super::route::{CatalogRoute, Route};
use super::unavailable;
use crate::cancel::Cancel;
use crate::engine::wit::actions::{
    ActionFiles, CatalogFacts, CatalogFiles, CatalogObservation, Interruption, Reading, RouteFacts,
    RouteObservation,
};
use crate::engine::wit::types::Runtime;
use crate::engine::{Budget, Engine, ExportSet, Image};
use crate::observe::probe;
use crate::report::Report;
use crate::watch::{Watch, Worker};

type Observed<Files> = Result<Files, Interruption>;

/// How to start the evaluator.
type Start = (ExportSet, Budget);
const FOR_VERDICT: Start = (ExportSet::Decisions, Budget::ACTIONS);
const FOR_CAPTURE: Start = (ExportSet::Whole, Budget::ACTIONS);

/// `holdshort route-check`: what `route` would do with this policy and request.
///
/// It grants nothing. A read that is stuck past the deadline leaves its thread behind.
pub fn check_route(route: Route, policy: &Path, request: &Path, cancel: &Cancel) -> Report {
    Image::as_data().install();
    route_report(route, policy, request, cancel)
}

pub fn route_report(route: Route, policy: &Path, request: &Path, cancel: &Cancel) -> Report {
    let judge = |engine: &mut Engine, facts: &RouteFacts| {
        Ok(Report::new(engine.actions(|it, store| it.call_route_check(store, facts))?.output))
    };
    route_with(FOR_VERDICT, route, policy, request, cancel, judge)
        .unwrap_or_else(|error| unavailable::route(route).because(&error))
}

/// `holdshort catalog-check`: what `route` would do with each entry of this catalog.
pub fn check_catalog(route: CatalogRoute, catalog: &Path, cancel: &Cancel) -> Report {
    Image::as_data().install();
    catalog_report(route, catalog, cancel)
}

pub fn catalog_report(route: CatalogRoute, catalog: &Path, cancel: &Cancel) -> Report {
    let judge = |engine: &mut Engine, facts: &CatalogFacts| {
        engine.actions(|it, store| it.call_catalog_check(store, facts)).map(Report::new)
    };
    catalog_with(FOR_VERDICT, route, catalog, cancel, judge)
        .unwrap_or_else(|error| unavailable::catalog(route).because(&error))
}

pub fn capture_route(route: Route, policy: &Path, request: &Path, cancel: &Cancel) -> Report {
    let save = |engine: &mut Engine, facts: &RouteFacts| {
        engine.captures(|it, store| it.call_capture_route_check(store, facts)).map(Report::success)
    };
    Report::or_unavailable(route_with(FOR_CAPTURE, route, policy, request, cancel, save))
}

pub fn capture_catalog(route: CatalogRoute, catalog: &Path, cancel: &Cancel) -> Report {
    let save = |engine: &mut Engine, facts: &CatalogFacts| {
        engine
            .captures(|it, store| it.call_capture_catalog_check(store, facts))
            .map(Report::success)
    };
    Report::or_unavailable(catalog_with(FOR_CAPTURE, route, catalog, cancel, save))
}

fn route_with(
    start: Start,
    route: Route,
    policy: &Path,
    request: &Path,
    cancel: &Cancel,
    answer: impl Fn(&mut Engine, &RouteFacts) -> Result<Report>,
) -> Result<Report> {
    let observe = |engine: &mut Engine, reading: Reading, watch: &Watch<'_>, worker: Worker| {
        let files = SelectedPair::new(engine, policy, request, reading)?;
        watch.run_on(&worker, move || files.read())
    };
    guarded(start, cancel, observe, |engine, runtime, files| {
        let (route, terminal) = (route.fact(), probe::terminal());
        let observation = files.map_or_else(RouteObservation::Interrupted, RouteObservation::Read);
        answer(engine, &RouteFacts { route, runtime, terminal, observation })
    })
}

fn catalog_with(
    start: Start,
    route: CatalogRoute,
    catalog: &Path,
    cancel: &Cancel,
    answer: impl Fn(&mut Engine, &CatalogFacts) -> Result<Report>,
) -> Result<Report> {
    let observe = |engine: &mut Engine, reading: Reading, watch: &Watch<'_>, worker: Worker| {
        observe_catalog(engine, catalog, reading, watch, worker)
    };
    guarded(start, cancel, observe, |engine, runtime, files| {
        let (route, terminal) = (route.fact(), probe::terminal());
        let observation =
            files.map_or_else(CatalogObservation::Interrupted, CatalogObservation::Read);
        answer(engine, &CatalogFacts { route, runtime, terminal, observation })
    })
}

fn observe_catalog(
    engine: &mut Engine,
    catalog: &Path,
    reading: Reading,
    watch: &Watch<'_>,
    worker: Worker,
) -> Result<Observed<CatalogFiles>> {
    let catalog = Selected::new(engine, catalog, reading)?;
    let manifest = match watch.run_on(&worker, move || catalog.read())? {
        Ok(manifest) => manifest,
        Err(interruption) => return Ok(Err(interruption)),
    };
    let entries =
        engine.actions(|it, store| it.call_catalog_entries(store, probe::PLATFORM, &manifest))?;
    let pairs = entries
        .iter()
        .map(|entry| {
            SelectedPair::new(
                engine,
                entry.policy_path.as_ref(),
                entry.request_path.as_ref(),
                reading,
            )
        })
        .collect::<Result<Vec<_>>>()?;
    watch.run_on(&worker, move || {
        let round = || pairs.iter().map(SelectedPair::read).collect::<Vec<ActionFiles>>();
        CatalogFiles { manifest, bound: round(), judged: round(), confirmed: round() }
    })
}

/// Asks the guard, observes, and answers. An answer that comes too late is replaced.
fn guarded<Files>(
    (shell, budget): Start,
    cancel: &Cancel,
    observe: impl FnOnce(&mut Engine, Reading, &Watch<'_>, Worker) -> Result<Observed<Files>>,
    answer: impl Fn(&mut Engine, Runtime, Observed<Files>) -> Result<Report>,
) -> Result<Report> {
    let started = Instant::now();
    let worker = Worker::start();
    let engine = &mut Engine::with(shell, budget)?;
    let runtime = probe::runtime();
    let Some(reading) = engine.actions(|it, store| it.call_guard(store, runtime))? else {
        return answer(engine, runtime, Err(Interruption::Guarded));
    };
    let watch =
        Watch { deadline: started + Duration::from_millis(reading.deadline_ms.into()), cancel };
    let files = observe(engine, reading, &watch, worker)?;
    let report = answer(engine, runtime, files)?;
    match watch.interruption() {
        Some(interruption) => answer(engine, runtime, Err(interruption)),
        None => Ok(report),
    }
}

#[cfg(test)]
mod tests;
