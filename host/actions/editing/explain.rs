//! `explain`.

use std::path::Path;

use anyhow::Result;

use super::reader::Reader;
use crate::engine::wit::authoring::ExplainFacts;
use crate::engine::wit::types::{Platform, Runtime};
use crate::observe::{paths, probe};
use crate::report::Report;

pub fn explain(
    platform: Platform,
    policy: &Path,
    request: &Path,
    show_env: bool,
) -> Result<Report> {
    let mut reader = Reader::new()?;
    let files = reader.pair(policy, request)?;
    let wanted = reader
        .engine
        .authoring(|it, store| it.call_requested_paths(store, platform, &files.request.document))?;
    let presence = wanted
        .filter(|_| paths::are_local(platform))
        .map(|wanted| paths::look_for(&wanted.executable, &wanted.cwd));
    let runtime = Runtime { platform, ..probe::runtime() };
    let facts = ExplainFacts { runtime, files, presence, show_env };
    let explanation = reader.engine.authoring(|it, store| it.call_explain(store, &facts))?;
    Ok(Report::new(explanation.output))
}
