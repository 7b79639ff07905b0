//! `validate`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::actions::editing::reader::Reader;
use crate::engine::wit::authoring::Validation;
use crate::engine::wit::types::Platform;
use crate::observe::paths;
use crate::report::Report;

/// What was found, and its report as JSON.
pub fn validate(platform: Platform, files: &[PathBuf]) -> Result<(Vec<Validation>, Report)> {
    let mut reader = Reader::new()?;
    let mut found = Vec::new();
    for path in files {
        found.extend(validate_file(&mut reader, platform, path)?);
    }
    let report = reader.engine.authoring(|it, store| it.call_report_validations(store, &found))?;
    Ok((found, Report::new(report)))
}

fn validate_file(reader: &mut Reader, platform: Platform, path: &Path) -> Result<Vec<Validation>> {
    let file = reader.source(path)?;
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
