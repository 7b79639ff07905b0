//! The actions that a server offers, bound to the bytes that it read at its start.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;

use crate::actions::execution::{Action, Attempt, Binding, Paths, Preparation, unavailable};
use crate::cancel::Cancel;
use crate::console;
use crate::engine::wit::actions::{CatalogRoute, Route};
use crate::engine::wit::execution::{CatalogSelection, Selection, ServerFacts, Service, Setting};
use crate::engine::wit::types::Output;
use crate::engine::{Budget, Engine};
use crate::observe::probe;
use crate::process::Tail;
use crate::report::Report;

pub enum Source {
    Action(Paths),
    Catalog(PathBuf),
}

/// What the operator chose. The client has no say in any of it.
pub struct Options {
    pub source: Source,
    pub timeouts_ms: Vec<Setting>,
    pub max_output_bytes: Vec<Setting>,
    pub show_output: bool,
    pub max_calls: Option<u64>,
    pub max_lifetime: Option<Duration>,
}

pub struct Toolbox {
    pub service: Service,
    pub max_calls: Option<u64>,
    route: Route,
    show_output: bool,
    /// In the order of the service's tools.
    entries: Vec<Entry>,
}

struct Entry {
    action: Action,
    binding: Binding,
    /// The first cause of a refusal. Bound files give it again on every call.
    cause: OnceLock<String>,
}

/// A call's report, and the end of its output if that is to be shown.
pub type Called = (Report, Option<String>);

impl Toolbox {
    pub fn bind(
        route: CatalogRoute,
        options: Options,
        cancel: &Cancel,
    ) -> Result<Result<Self, Output>> {
        let Options { source, timeouts_ms, max_output_bytes, show_output, max_calls, .. } = options;
        let mut preparation = Preparation::begin(cancel)?;
        let (selection, paths) = select(source, &mut preparation)?;
        let (runtime, terminal) = (preparation.runtime, probe::terminal());
        let facts =
            ServerFacts { route, runtime, terminal, selection, timeouts_ms, max_output_bytes };
        let opened =
            preparation.engine.execution(|it, store| it.call_open_server(store, &facts))?;
        let files = match facts.selection {
            Selection::Action(files) => vec![files],
            Selection::Catalog(catalog) => catalog.entries,
            Selection::Interrupted(_) => Vec::new(),
        };
        let route = match route {
            CatalogRoute::McpStdio => Route::McpStdio,
            CatalogRoute::McpReview => Route::McpReview,
        };
        Ok(opened.map(|service| {
            let actions = service
                .tools
                .iter()
                .zip(paths)
                .map(|(tool, paths)| Action { paths, bounds: tool.bounds });
            let entries = actions
                .zip(Binding::all(files))
                .map(|(action, binding)| Entry { action, binding, cause: OnceLock::new() })
                .collect();
            Self { service, max_calls, route, show_output, entries }
        }))
    }

    /// Attempts the tool at `index`, and blocks until its child is gone.
    pub fn call(&self, index: usize, cancel: &Cancel) -> Called {
        let Some(Entry { action, binding, cause }) = self.entries.get(index) else {
            return (unavailable::before_launch(), None);
        };
        let attempt = Attempt { route: self.route, action, binding: Some(binding), cancel };
        let mut tail = Tail::new(if self.show_output { self.service.tail_bytes } else { 0 });
        let report = match attempt.clear() {
            Ok(clearance) => clearance.launch(false, &mut |bytes| tail.push(bytes)),
            Err(refusal) => refusal,
        };
        // A client need not read our stderr, so repeats must not fill it. An operator sees each.
        if !report.stderr.is_empty() && cause.get() != Some(&report.stderr) {
            console::note(&report.stderr);
            if self.route == Route::McpStdio {
                cause.get_or_init(|| report.stderr.clone());
            }
        }
        excerpt(tail).map_or_else(|_| (unavailable::after_launch(), None), |text| (report, text))
    }
}

fn select(source: Source, preparation: &mut Preparation<'_>) -> Result<(Selection, Vec<Paths>)> {
    let interrupted = |interruption| Ok((Selection::Interrupted(interruption), Vec::new()));
    let manifest = match source {
        Source::Action(paths) => {
            let files = preparation.read_action(&paths)?;
            return files.map_or_else(interrupted, |it| Ok((Selection::Action(it), vec![paths])));
        }
        Source::Catalog(path) => match preparation.read_file(&path)? {
            Ok(manifest) => manifest,
            Err(interruption) => return interrupted(interruption),
        },
    };
    let paths: Vec<_> = preparation
        .engine
        .actions(|it, store| it.call_catalog_entries(store, probe::PLATFORM, &manifest))?
        .into_iter()
        .map(|it| Paths { policy: it.policy_path.into(), request: it.request_path.into() })
        .collect();
    let read: Result<Result<_, _>> = paths.iter().map(|it| preparation.read_action(it)).collect();
    read?.map_or_else(interrupted, |entries| {
        Ok((Selection::Catalog(CatalogSelection { manifest, entries }), paths))
    })
}

fn excerpt(tail: Tail) -> Result<Option<String>> {
    let (total, tail) = (tail.total, tail.into_bytes());
    if tail.is_empty() {
        return Ok(None);
    }
    Engine::new(Budget::ACTIONS)?
        .execution(|it, store| it.call_excerpt(store, &tail, total))
        .map(Some)
}
