//! The copies that `holdshort trust` keeps of a project's files.

use super::checkout::Checkout;
use super::repository;
use super::store::{State, name_for};
use crate::base::digest::Digest;
use crate::base::path::join;
use crate::io::queries::{Fact, NoFact, Queries};
use crate::wit::queries::FileKind;
use crate::wit::types::{Document, ReadFailure};

/// The user accepts checks that run with all their rights.
pub const UNCONFINED: &str = "unconfined";
/// The user accepts that `build` runs an agent's code with all their rights, where it has no sandbox.
pub const UNCONFINED_COMMANDS: &str = "unconfined-commands";
/// A worktree whose trust was revoked no longer inherits any.
pub const REVOKED: &str = "revoked";
const APPROVED: &str = "approved";

/// One working tree's trust. It holds the latest copy of each file under that file's name, and every
/// check policy and settings that were ever trusted under their digests.
#[derive(Clone)]
pub struct Trust {
    /// Where `trust` writes.
    pub folder: String,
    /// The main worktree's, which counts where this one has nothing of its own.
    inherited: Option<String>,
    /// Of the repository that is at the project's path now.
    pub git_folder: Option<String>,
}

impl Trust {
    pub fn of(
        queries: &Queries<'_>,
        state: &State,
        project: &str,
        checkout: Option<&Checkout>,
    ) -> Fact<Self> {
        let folder_of = |project: &str| state.path(&format!("trust/{}", name_for(&[project])));
        let folder = folder_of(project);
        let inherited = match checkout.and_then(|it| it.in_main(project)) {
            Some(main) if queries.resolve(&join(&folder, REVOKED))?.kind == FileKind::Missing => {
                Some(folder_of(&main))
            }
            _ => None,
        };
        Ok(Self {
            folder,
            inherited,
            git_folder: checkout.map(|checkout| checkout.common.to_string()),
        })
    }

    /// The name of the latest copy of the project's file at `path`.
    pub fn name_of_latest(path: &str) -> &str {
        path.rsplit('/').next().unwrap_or(path)
    }

    /// What was last trusted at `path`. An empty copy records that there was no file.
    pub fn latest<'a>(
        &self,
        queries: &Queries<'a>,
        path: &str,
        max_bytes: u32,
    ) -> Fact<Option<&'a Document>> {
        let copy = self.copy(queries, Self::name_of_latest(path), max_bytes)?;
        Ok(copy.filter(|copy| copy.bytes() != Ok(&[])))
    }

    /// The name under which these bytes stay trusted.
    pub fn name_of(bytes: &[u8]) -> String {
        format!("{APPROVED}/{}", Digest::of(bytes).hex())
    }

    /// The kept file `name`. Nothing means that this repository has none, and never
    /// that it could not be read.
    fn copy<'a>(
        &self,
        queries: &Queries<'a>,
        name: &str,
        max_bytes: u32,
    ) -> Fact<Option<&'a Document>> {
        let git_folder = self.git_folder.as_deref();
        for folder in [Some(&self.folder), self.inherited.as_ref()].into_iter().flatten() {
            // Asking for the ids together with the copy saves a round.
            let _ = (
                repository::id(queries, folder),
                git_folder.map(|git| repository::id(queries, git)),
            );
            match queries.read(&join(folder, name), max_bytes) {
                Err(NoFact::Failed(ReadFailure::NotFound)) => {}
                Err(NoFact::Pending) => return Err(NoFact::Pending),
                read if repository::owns(queries, git_folder, folder)? => return read.map(Some),
                _ => {}
            }
        }
        Ok(None)
    }

    /// The check policy or settings that were once trusted, by their digest in hex.
    pub fn approved<'a>(
        &self,
        queries: &Queries<'a>,
        hex: &str,
        max_bytes: u32,
    ) -> Option<&'a Document> {
        self.copy(queries, &format!("{APPROVED}/{hex}"), max_bytes).ok()?
    }

    /// Whether a check policy or settings with these bytes were ever trusted.
    pub fn covers(&self, queries: &Queries<'_>, bytes: &[u8]) -> bool {
        let copy = self.copy(queries, &Self::name_of(bytes), bytes.len() as u32);
        copy.is_ok_and(|copy| copy.is_some_and(|copy| copy.bytes() == Ok(bytes)))
    }

    pub fn allows_unconfined(&self, queries: &Queries<'_>) -> bool {
        self.has_marker(queries, UNCONFINED)
    }

    pub fn has_marker(&self, queries: &Queries<'_>, name: &str) -> bool {
        self.copy(queries, name, 0).is_ok_and(|marker| marker.is_some())
    }
}
