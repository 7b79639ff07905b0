//! The files of an action, ready to be read on any thread.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::observe::{self, probe};
use crate::sandbox::Sandbox;
use crate::sandbox::wit::actions::{ActionFiles, Reading};
use crate::sandbox::wit::types::{Document, ReadFailure};

/// A selected file that the evaluator has been asked about.
#[derive(Clone)]
pub struct Selected {
    /// Nothing if it may not be opened.
    path: Option<PathBuf>,
    max_bytes: u32,
}

impl Selected {
    pub fn new(sandbox: &mut Sandbox, path: &Path, reading: Reading) -> Result<Self> {
        let text = path.to_string_lossy();
        let allowed =
            sandbox.actions(|it, store| it.call_may_open(store, probe::PLATFORM, &text))?;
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
        sandbox: &mut Sandbox,
        policy: &Path,
        request: &Path,
        reading: Reading,
    ) -> Result<Self> {
        Ok(Self {
            policy: Selected::new(sandbox, policy, reading)?,
            request: Selected::new(sandbox, request, reading)?,
        })
    }

    pub fn read(&self) -> ActionFiles {
        ActionFiles { request: self.request.read(), policy: self.policy.read() }
    }
}
