//! `rule` and `catalog`. The evaluator makes and judges the new content; the host only saves it.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::reader::Reader;
use crate::engine::wit::actions::Decision;
use crate::engine::wit::authoring::{self, ActionSources, Edit, Source};
use crate::observe::paths;
use crate::observe::probe::PLATFORM;
use crate::replace::{LockedFolder, Readers};
use crate::report::Report;

#[derive(Clone, Copy)]
pub enum RuleChoice<'a> {
    Request(&'a Path),
    Number(u32),
}

pub fn list_rules(policy: &Path, show_env: bool) -> Result<Report> {
    let mut reader = Reader::new()?;
    let policy = reader.source(policy)?;
    let listing =
        reader.engine.authoring(|it, store| it.call_list_rules(store, PLATFORM, &policy, show_env));
    listing.map(Report::new)
}

pub fn add_rule(policy: &Path, request: &Path, decision: Decision) -> Result<Report> {
    edit(policy, |reader, policy| {
        let files = ActionSources { policy: policy.clone(), request: reader.source(request)? };
        reader.engine.authoring(|it, store| it.call_add_rule(store, PLATFORM, &files, decision))
    })
}

pub fn remove_rule(policy: &Path, choice: RuleChoice<'_>) -> Result<Report> {
    edit(policy, |reader, policy| {
        let choice = match choice {
            RuleChoice::Request(path) => authoring::RuleChoice::Request(reader.source(path)?),
            RuleChoice::Number(number) => authoring::RuleChoice::Number(number),
        };
        reader.engine.authoring(|it, store| it.call_remove_rule(store, PLATFORM, policy, &choice))
    })
}

pub fn add_entry(catalog: &Path, id: &str, policy: &Path, request: &Path) -> Result<Report> {
    let (policy, request) = (paths::absolute_text(policy)?, paths::absolute_text(request)?);
    edit(catalog, |reader, catalog| {
        let files = reader.pair(policy.as_ref(), request.as_ref())?;
        reader.engine.authoring(|it, store| it.call_add_entry(store, PLATFORM, catalog, id, &files))
    })
}

pub fn remove_entry(catalog: &Path, id: &str) -> Result<Report> {
    edit(catalog, |reader, catalog| {
        reader.engine.authoring(|it, store| it.call_remove_entry(store, PLATFORM, catalog, id))
    })
}

fn edit(path: &Path, judge: impl FnOnce(&mut Reader, &Source) -> Result<Edit>) -> Result<Report> {
    let untouched = || format!("{path:?} was not changed");
    let mut reader = Reader::new()?;
    let folder = LockedFolder::around(path).with_context(untouched)?;
    let before = reader.source(path)?;
    let Edit { content, output } = judge(&mut reader, &before)?;
    if let Some(content) = content {
        let staged = folder.stage(path, &content, Readers::Owner).with_context(untouched)?;
        // An editor takes no lock.
        ensure!(reader.source(path)? == before, "another program wrote to {path:?}; try again");
        staged.commit().with_context(untouched)?;
    }
    Ok(Report::new(output))
}
