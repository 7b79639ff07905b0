//! Writing to a project's trust, which is tied to the repository that was there when it was given.

use super::store::name_for;
use super::trust::Trust;
use super::{CHECKS, Project, RULES, repository};
use crate::base::error::{Error, Result};
use crate::base::path::join;
use crate::io::session::Session;
use crate::wit::effects::{EditedFile, Effect, StoredFile};
use crate::wit::queries::FileKind;
use crate::wit::types::{Document, ReadFailure};

/// That of its checks, and that of its rules where they lie elsewhere.
pub fn trusts(project: &Project) -> Result<Vec<&Trust>> {
    let mut trusts = vec![project.trust_for(CHECKS)?, project.trust_for(RULES)?];
    trusts.dedup_by_key(|trust| trust.folder.clone());
    Ok(trusts)
}

/// Ties `trust` to the repository that is here now, and drops what another one left in it.
/// Call it before anything is kept there.
pub async fn bind(session: &Session, trust: &Trust) -> Result<()> {
    let git_folder = trust.git_folder.as_deref();
    let (is_owned, is_bound, id) = session
        .observe(|queries| {
            let is_bound = matches!(repository::id(queries, &trust.folder), Ok(Some(_)));
            let id = git_folder.and_then(|folder| repository::id(queries, folder).ok()?);
            let is_owned = repository::owns(queries, git_folder, &trust.folder) == Ok(true);
            Ok((is_owned, is_bound, id.map(<[u8]>::to_vec)))
        })
        .await?;
    if !is_owned {
        forget(session, trust).await?;
    }
    let Some(git_folder) = git_folder.filter(|_| !(is_owned && is_bound)) else { return Ok(()) };
    let id = match id {
        Some(id) => id,
        None => {
            let id = name_for(&[git_folder, &session.now_ms().to_string()]).into_bytes();
            let file = EditedFile {
                path: join(git_folder, repository::ID),
                before: Document::Failed(ReadFailure::NotFound),
                content: id.clone(),
            };
            if session.perform(Effect::Edit(file)).await.is_err() {
                // In a repository that cannot be written, the dates decide.
                return Ok(());
            }
            id
        }
    };
    keep(session, trust, repository::ID, &id).await
}

/// As [`bind`], for trust that already holds for this repository and does not say so yet.
pub async fn bind_if_own(session: &Session, project: &Project) -> Result<()> {
    for trust in trusts(project)? {
        let is_due = session
            .observe(|queries| {
                let git_folder = trust.git_folder.as_deref();
                Ok(repository::id(queries, &trust.folder) == Ok(None)
                    && queries
                        .resolve(&trust.folder)
                        .is_ok_and(|it| it.kind == FileKind::Directory)
                    && repository::owns(queries, git_folder, &trust.folder) == Ok(true))
            })
            .await?;
        if is_due {
            bind(session, trust).await?;
        }
    }
    Ok(())
}

pub async fn forget(session: &Session, trust: &Trust) -> Result<()> {
    let removed = session.perform(Effect::Remove(vec![trust.folder.clone()])).await;
    removed.map_err(|cause| Error::new(&trust.folder, cause, "remove that folder yourself"))
}

pub async fn keep(session: &Session, trust: &Trust, name: &str, bytes: &[u8]) -> Result<()> {
    let path = join(&trust.folder, name);
    let effect = Effect::Store(StoredFile { path: path.clone(), content: bytes.to_vec() });
    let fix = "make the state folder writable, or set XDG_STATE_HOME to one that is";
    session.perform(effect).await.map_err(|cause| Error::new(&path, cause, fix))
}
