//! Writing to a project's trust, which is tied to the repository that was there when it was given.

use super::store::name_for;
use super::trust::Trust;
use super::{CHECKS, Project, RULES, repository};
use crate::base::error::Refusal;
use crate::base::path::join;
use crate::io::session::{Flow, Steps};
use crate::wit::queries::FileKind;
use crate::wit::steps::{EditedFile, Order, StoredFile};
use crate::wit::types::{Document, ReadFailure};

/// That of its checks, and that of its rules where they lie elsewhere.
pub fn trusts(project: &Project) -> Result<Vec<&Trust>, Refusal> {
    let mut trusts = vec![project.trust_for(CHECKS)?, project.trust_for(RULES)?];
    trusts.dedup_by_key(|trust| trust.folder.clone());
    Ok(trusts)
}

/// Ties `trust` to the repository that is here now, and drops what another one left in it.
/// Call it before anything is kept there.
pub fn bind(steps: &mut Steps<'_>, trust: &Trust) -> Flow<()> {
    let git_folder = trust.git_folder.as_deref();
    let (is_owned, is_bound, id) = steps.observe(|queries| {
        let is_bound = matches!(repository::id(queries, &trust.folder), Ok(Some(_)));
        let id = git_folder.and_then(|folder| repository::id(queries, folder).ok()?);
        let is_owned = repository::owns(queries, git_folder, &trust.folder) == Ok(true);
        Ok((is_owned, is_bound, id.map(<[u8]>::to_vec)))
    })?;
    if !is_owned {
        forget(steps, trust)?;
    }
    let Some(git_folder) = git_folder.filter(|_| !(is_owned && is_bound)) else { return Ok(()) };
    let id = match id {
        Some(id) => id,
        None => {
            let id = name_for(&[git_folder, &steps.now_ms.to_string()]).into_bytes();
            let file = EditedFile {
                path: join(git_folder, repository::ID),
                before: Document::Failed(ReadFailure::NotFound),
                content: id.clone(),
            };
            if steps.carry_out(|| Order::Edit(file))?.is_err() {
                // In a repository that cannot be written, the dates decide.
                return Ok(());
            }
            id
        }
    };
    keep(steps, trust, repository::ID, &id)
}

/// As [`bind`], for trust that already holds for this repository and does not say so yet.
pub fn bind_if_own(steps: &mut Steps<'_>, project: &Project) -> Flow<()> {
    for trust in trusts(project)? {
        let is_due = steps.observe(|queries| {
            let git_folder = trust.git_folder.as_deref();
            Ok(repository::id(queries, &trust.folder) == Ok(None)
                && queries.resolve(&trust.folder).is_ok_and(|it| it.kind == FileKind::Directory)
                && repository::owns(queries, git_folder, &trust.folder) == Ok(true))
        })?;
        if is_due {
            bind(steps, trust)?;
        }
    }
    Ok(())
}

pub fn forget(steps: &mut Steps<'_>, trust: &Trust) -> Flow<()> {
    let removed = steps.carry_out(|| Order::Remove(vec![trust.folder.clone()]))?;
    Ok(removed
        .map_err(|cause| Refusal::new(&trust.folder, cause, "remove that folder yourself"))?)
}

pub fn keep(steps: &mut Steps<'_>, trust: &Trust, name: &str, bytes: &[u8]) -> Flow<()> {
    let path = join(&trust.folder, name);
    let order = || Order::Store(StoredFile { path: path.clone(), content: bytes.to_vec() });
    let fix = "make the state folder writable, or set XDG_STATE_HOME to one that is";
    Ok(steps.carry_out(order)?.map_err(|cause| Refusal::new(&path, cause, fix))?)
}
