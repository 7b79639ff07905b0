//! Telling the repository that was trusted from another one at the same path.
//!
//! `trust` writes one id into the repository's git folder and into the folder of trusted copies.
//! No clone carries that file, git's own housekeeping leaves it alone, and all worktrees share it.
//!
//! Trust has no id if release 0.1.0 stored it, if there was no repository yet, or if the git folder
//! could not be written. Then the dates decide: it does not pass to a repository that has a remote
//! and was made after the trust was given.

use crate::base::path::join;
use crate::io::queries::{Fact, NoFact, Queries};
use crate::wit::types::ReadFailure;

/// The file's name in both places.
pub const ID: &str = "holdshort-id";
const MAX_ID_BYTES: u32 = 256;
const MAX_CONFIG_BYTES: u32 = 4 << 20;
/// Git makes these with a repository, so the oldest of them dates it.
const FIRST_FILES: [&str; 5] = ["description", "hooks", "info", "HEAD", "config"];

/// The id in a git folder, or in a folder of trusted copies.
pub fn id<'a>(queries: &Queries<'a>, folder: &str) -> Fact<Option<&'a [u8]>> {
    Ok(optional(queries, &join(folder, ID), MAX_ID_BYTES)?.filter(|id| !id.is_empty()))
}

/// Whether the copies in `trust_folder` were trusted for the repository with this git folder.
pub fn owns(queries: &Queries<'_>, git_folder: Option<&str>, trust_folder: &str) -> Fact<bool> {
    let present = git_folder.map_or(Ok(None), |folder| id(queries, folder));
    match (id(queries, trust_folder)?, git_folder) {
        (Some(trusted), _) => Ok(present? == Some(trusted)),
        (None, Some(git_folder)) => Ok(!was_cloned_since(queries, git_folder, trust_folder)?),
        (None, None) => Ok(true),
    }
}

/// A host that gives no dates leaves it open, which counts as yes.
fn was_cloned_since(queries: &Queries<'_>, git_folder: &str, trust_folder: &str) -> Fact<bool> {
    let config = optional(queries, &join(git_folder, "config"), MAX_CONFIG_BYTES)?;
    if !String::from_utf8_lossy(config.unwrap_or_default()).contains("[remote ") {
        return Ok(false);
    }
    let dates = FIRST_FILES.map(|name| queries.modified_ns(&join(git_folder, name)));
    let trusted = queries.modified_ns(trust_folder)?;
    let dates: Vec<_> = dates.into_iter().collect::<Fact<_>>()?;
    let made = dates.into_iter().flatten().min();
    Ok(made.zip(trusted).is_none_or(|(made, trusted)| made > trusted))
}

fn optional<'a>(queries: &Queries<'a>, path: &str, max_bytes: u32) -> Fact<Option<&'a [u8]>> {
    match queries.read(path, max_bytes) {
        Err(NoFact::Failed(ReadFailure::NotFound)) => Ok(None),
        read => Ok(read?.bytes().ok()),
    }
}
