//! The files of an action, ready to be read on any thread.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::engine::Engine;
use crate::engine::wit::actions::{ActionFiles, Reading};
use crate::engine::wit::types::{Document, ReadFailure};
use crate::observe::{self, probe};

/// A selected file that the evaluator has been asked about.
#[derive(Clone)]
pub struct Selected {
    /// Nothing if it may not be opened.
    path: Option<PathBuf>,
    max_bytes: u32,
}

impl Selected {
    pub fn new(engine: &mut Engine, path: &Path, reading: Reading) -> Result<Self> {
        let text = path.to_string_lossy();
        let allowed =
            engine.actions(|it, store| it.call_may_open(store, probe::PLATFORM, &text))?;
        Ok(Self { path: allowed.then(|| path.to_owned()), max_bytes: reading.max_bytes })
    }

    pub fn read(&self) -> Document {
        match &self.path {
            Some(path) => observe::read_selected(path, self.max_bytes),
            None => Document::Failed(ReadFailure::RefusedPath),
        }
    }
}

#[derive(Clone)]
pub struct SelectedPair {
    policy: Selected,
    request: Selected,
}

impl SelectedPair {
    pub fn new(
        engine: &mut Engine,
        policy: &Path,
        request: &Path,
        reading: Reading,
    ) -> Result<Self> {
        Ok(Self {
            policy: Selected::new(engine, policy, reading)?,
            request: Selected::new(engine, request, reading)?,
        })
    }

    pub fn read(&self) -> ActionFiles {
        ActionFiles { request: self.request.read(), policy: self.policy.read() }
    }
}
