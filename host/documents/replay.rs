//! Judging a capture again.

use std::path::Path;

use anyhow::Result;

use crate::engine::wit::types::Document;
use crate::engine::{Budget, Engine, Image};
use crate::observe;
use crate::report::Report;

/// What the captured command printed. It reads no file and probes nothing.
pub fn replay(capture: &[u8]) -> Report {
    Image::as_data().install();
    Report::or_unavailable(replay_with(|_| Ok(Document::Bytes(capture.to_vec()))))
}

pub fn replay_file(path: &Path) -> Report {
    Report::or_unavailable(replay_with(|engine| {
        let max_bytes = engine.captures(|it, store| it.call_max_capture_bytes(store))?;
        Ok(observe::read_selected(path, max_bytes))
    }))
}

fn replay_with(read: impl FnOnce(&mut Engine) -> Result<Document>) -> Result<Report> {
    let mut engine = Engine::new(Budget::TREES)?;
    let capture = read(&mut engine)?;
    engine.captures(|it, store| it.call_replay(store, &capture)).map(Report::new)
}
