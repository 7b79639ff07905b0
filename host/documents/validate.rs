//! `validate`.

use std::path::{Path, PathBuf};

use annotate_snippets::Renderer;
use anyhow::Result;

use super::draw;
use crate::actions::editing::reader::Reader;
use crate::engine::wit::authoring::{Source, Validation};
use crate::engine::wit::types::Platform;
use crate::observe::paths;
use crate::report::Report;

#[derive(Clone, Copy)]
pub enum Rendering {
    Json,
    Plain,
    Coloured,
}

pub fn validate(platform: Platform, files: &[PathBuf], rendering: Rendering) -> Result<Report> {
    let mut reader = Reader::new()?;
    let mut found = Vec::new();
    for path in files {
        found.extend(validate_file(&mut reader, platform, path)?);
    }
    let report = reader.engine.authoring(|it, store| it.call_report_validations(store, &found))?;
    let stdout = match rendering {
        Rendering::Json => report.out,
        Rendering::Plain => draw::validations(&found, Renderer::plain()),
        Rendering::Coloured => draw::validations(&found, Renderer::styled()),
    };
    Ok(Report { stdout, stderr: report.err, status: report.status })
}

fn validate_file(reader: &mut Reader, platform: Platform, path: &Path) -> Result<Vec<Validation>> {
    let file = reader.source(path)?;
    // Only rules may be a link, as dotfile managers make them.
    if let Some(real) = &file.real_path {
        let linked = Source { path: file.path.clone(), ..reader.source(real.as_ref())? };
        let found =
            reader.engine.authoring(|it, store| it.call_validate(store, platform, &linked, &[]))?;
        if found.iter().any(|it| it.kind.as_deref() == Some("command-rules")) {
            return Ok(found);
        }
    }
    let listed = reader
        .engine
        .actions(|it, store| it.call_catalog_entries(store, platform, &file.document))?;
    let entries = listed
        .iter()
        .filter(|_| paths::are_local(platform))
        .map(|entry| reader.pair(entry.policy_path.as_ref(), entry.request_path.as_ref()))
        .collect::<Result<Vec<_>>>()?;
    reader.engine.authoring(|it, store| it.call_validate(store, platform, &file, &entries))
}
