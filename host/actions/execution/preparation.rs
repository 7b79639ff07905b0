//! Reading files under the guard and its deadline, for a verdict of a fresh evaluator.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::actions::files::{Selected, SelectedPair};
use crate::cancel::Cancel;
use crate::engine::wit::actions::{ActionFiles, Interruption, Reading};
use crate::engine::wit::execution::ActionStamps;
use crate::engine::wit::types::{Document, Runtime};
use crate::engine::{Budget, Engine};
use crate::observe::{probe, stamp};
use crate::watch::Watch;

type Observed<T> = Result<T, Interruption>;

/// Where an action's two files are.
#[derive(Clone)]
pub struct Paths {
    pub policy: PathBuf,
    pub request: PathBuf,
}

pub struct Preparation<'a> {
    pub engine: Engine,
    pub runtime: Runtime,
    /// Nothing if the guard lets no file be read.
    allowed: Option<(Reading, Watch<'a>)>,
}

impl<'a> Preparation<'a> {
    pub fn begin(cancel: &'a Cancel) -> Result<Self> {
        let started = Instant::now();
        let mut engine = Engine::new(Budget::ACTIONS)?;
        let runtime = probe::runtime();
        let allowed = engine.actions(|it, store| it.call_guard(store, runtime))?.map(|reading| {
            let deadline = started + Duration::from_millis(reading.deadline_ms.into());
            (reading, Watch { deadline, cancel })
        });
        Ok(Self { engine, runtime, allowed })
    }

    pub fn read_file(&mut self, path: &Path) -> Result<Observed<Document>> {
        let Some((reading, watch)) = &self.allowed else { return Ok(Err(Interruption::Guarded)) };
        let file = Selected::new(&mut self.engine, path, *reading)?;
        watch.run(move || file.read())
    }

    pub fn read_action(&mut self, paths: &Paths) -> Result<Observed<ActionFiles>> {
        let Some((reading, watch)) = &self.allowed else { return Ok(Err(Interruption::Guarded)) };
        let files = SelectedPair::new(&mut self.engine, &paths.policy, &paths.request, *reading)?;
        watch.run(move || files.read())
    }

    /// Which files the request's paths lead to. After an interruption, no verdict uses this.
    pub fn stamp_action(&mut self, request: &Document) -> Result<ActionStamps> {
        let Some((_, watch)) = &self.allowed else { return Ok(stamp::stamps(None)) };
        let paths = self
            .engine
            .authoring(|it, store| it.call_requested_paths(store, probe::PLATFORM, request))?;
        Ok(watch
            .run(move || stamp::stamps(paths.as_ref()))?
            .unwrap_or_else(|_| stamp::stamps(None)))
    }

    /// Whether a verdict now would be too late.
    pub fn interruption(&self) -> Option<Interruption> {
        self.allowed.as_ref().and_then(|(_, watch)| watch.interruption())
    }
}
