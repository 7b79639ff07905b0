//! Reading the files that the user named.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::actions::files::Selected;
use crate::engine::wit::actions::Reading;
use crate::engine::wit::authoring::{ActionSources, Source};
use crate::engine::wit::types::{Document, ReadFailure};
use crate::engine::{Budget, Engine};

/// An evaluator, and the widest bound of any document. The judges apply each kind's own.
pub struct Reader {
    pub engine: Engine,
    reading: Reading,
}

impl Reader {
    pub fn new() -> Result<Self> {
        let mut engine = Engine::new(Budget::TREES)?;
        let max_bytes = engine.authoring(|it, store| it.call_max_document_bytes(store))?;
        Ok(Self { engine, reading: Reading { max_bytes, deadline_ms: u32::MAX } })
    }

    pub fn source(&mut self, path: &Path) -> Result<Source> {
        let document = Selected::new(&mut self.engine, path, self.reading)?.read();
        let is_link = document == Document::Failed(ReadFailure::Link);
        let real_path = is_link.then(|| fs::canonicalize(path).ok()).flatten();
        Ok(Source {
            path: path.to_string_lossy().into_owned(),
            document,
            real_path: real_path.map(|it| it.to_string_lossy().into_owned()),
        })
    }

    pub fn pair(&mut self, policy: &Path, request: &Path) -> Result<ActionSources> {
        Ok(ActionSources { policy: self.source(policy)?, request: self.source(request)? })
    }
}
