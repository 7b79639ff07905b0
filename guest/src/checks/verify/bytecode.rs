//! Keeping Python from running bytecode that was compiled from other bytes than the inputs'.
//!
//! It takes a cached module for current if the source has the same size and second, and one kind
//! it never compares at all. Installed packages keep their caches, which are slow to make again.

use std::collections::BTreeSet;

use super::check_set::CheckSet;
use crate::base::error::Result;
use crate::base::path::join;
use crate::checks::listing::items;
use crate::checks::paths;
use crate::io::queries::{NoFact, Queries};
use crate::io::session::Session;
use crate::project::CHECKS;
use crate::wit::effects::Effect;
use crate::wit::queries::FileKind;
use crate::wit::snapshots::InputSnapshot;
use crate::wit::types::ReadFailure;

const CACHE: &str = "__pycache__";
const PREFIX: &str = "PYTHONPYCACHEPREFIX";
const MAX_NAMES: u32 = 100_000;

/// Removes the bytecode of the inputs and of ignored modules. Where that cannot be done, `env` turns every cache off.
pub async fn clear(
    session: &Session,
    set: &CheckSet,
    snapshot: &InputSnapshot,
    env: &mut Vec<(String, String)>,
) -> Result<()> {
    if !remove(session, set, snapshot).await? && env.iter().all(|it| it.0 != PREFIX) {
        // Nothing can be read or made below a file.
        env.push((PREFIX.to_owned(), set.project.path(CHECKS)));
    }
    Ok(())
}

/// Says whether none is left.
async fn remove(session: &Session, set: &CheckSet, snapshot: &InputSnapshot) -> Result<bool> {
    let mut modules = BTreeSet::new();
    for path in items(&snapshot.listing).chain(items(&snapshot.ignored)).map(|it| it.path) {
        if path.ends_with(".pyc") && path.contains(CACHE) {
            return Ok(false);
        }
        modules.extend(path.strip_suffix(".py").or_else(|| path.strip_suffix(".pyw")));
    }
    let folders = BTreeSet::from_iter(modules.iter().map(|module| paths::parent(module)));
    let found: Option<Vec<Vec<String>>> = session
        .observe(|queries| {
            let each = folders.iter().map(|folder| compiled(queries, set, folder, &modules));
            Ok(Vec::from_iter(each).into_iter().collect())
        })
        .await?;
    let Some(files) = found.map(|it| it.concat()) else { return Ok(false) };
    Ok(files.is_empty() || session.perform(Effect::Remove(files)).await.is_ok())
}

/// The cached files of the `modules` in `folder`. Nothing if they are unknown, or behind a link.
fn compiled(
    queries: &Queries<'_>,
    set: &CheckSet,
    folder: &str,
    modules: &BTreeSet<&str>,
) -> Option<Vec<String>> {
    let cache = join(&set.project.path(folder), CACHE);
    let real = queries.resolve(&cache).ok().filter(|it| it.links.is_empty())?;
    if real.kind != FileKind::Directory {
        return Some(Vec::new());
    }
    let names = match queries.list(&cache, MAX_NAMES) {
        Err(NoFact::Failed(ReadFailure::NotFound)) => &[],
        names => names.ok()?,
    };
    // As in `test_a.cpython-312-pytest-9.0.1.pyc`.
    let is_cached = |name: &&str| {
        let stems = name.match_indices('.').filter_map(|(end, _)| name.get(..end));
        let mut named = stems.filter_map(|stem| paths::joined(folder, stem));
        name.ends_with(".pyc") && named.any(|module| modules.contains(module.as_str()))
    };
    let names = names.iter().map(|it| it.name.as_str());
    Some(names.filter(is_cached).map(|name| join(&cache, name)).collect())
}
