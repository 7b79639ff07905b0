//! What the sandbox remembers of a project between commands. Every path is real.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::escape::visible;

const VERSION: u8 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    version: u8,
    /// A command that can write has entered since the sandbox was last found empty. Until then, a
    /// protected path that appears may be its work.
    pub is_watching: bool,
    /// The protected paths that are the user's.
    pub known: BTreeSet<String>,
    /// Those that commands made and that run nothing, such as a new worktree's. No mount holds them, so
    /// that a command can remove them again.
    pub made: BTreeSet<String>,
    /// The text of each configuration among those, to go back to.
    pub plain: BTreeMap<String, String>,
    /// The sandbox's stamp from before the latest sweep, if all its processes slept then and no command
    /// has entered since.
    pub asleep: Option<u64>,
    /// The empty folder that is there for Claude Code's settings while the project is watched.
    pub placeholder: Option<String>,
    /// What a link or git's configuration names, and was not there.
    pub missing: BTreeSet<String>,
    /// The folders that could not be listed.
    pub closed: BTreeSet<String>,
    /// What the latest checkpoint could not save.
    pub unsaved: Vec<String>,
    /// The dependency, cache and build folders that it skipped.
    pub skipped: BTreeSet<String>,
    /// The secrets that the latest whole survey found.
    pub secrets: BTreeSet<String>,
    /// Files in build folders that commands wrote and that only have a secret's name, with their stamps.
    pub built: BTreeMap<String, u64>,
    pub staged: Staged,
    /// By the top of each working tree.
    pub indexes: BTreeMap<String, Index>,
    /// Lines that nobody has been told yet.
    pub notes: String,
    #[serde(skip)]
    stored: Vec<u8>,
}

/// What git's index says, which is slow to ask in a large repository.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Index {
    /// Of the index and the secrets.
    pub stamp: String,
    pub gitlinks: BTreeSet<String>,
    /// Each secret that is tracked, with its blob if the file differs from that.
    pub secrets: BTreeMap<String, Option<String>>,
    /// Those of them that it has as executable.
    pub executables: BTreeSet<String>,
}

/// The protected files in the index of the project's own repository.
#[derive(Default, Serialize, Deserialize)]
pub struct Staged {
    /// Of the index and the protected paths.
    pub stamp: String,
    /// The mode and the blob, by the path from the top.
    pub entries: BTreeMap<String, (String, String)>,
}

impl Record {
    /// One that is damaged or of another version reads as empty.
    pub fn read(bytes: &[u8]) -> Self {
        let record =
            serde_json::from_slice::<Self>(bytes).ok().filter(|record| record.version == VERSION);
        Self { version: VERSION, stored: bytes.to_vec(), ..record.unwrap_or_default() }
    }

    /// Its bytes, unless those are already stored.
    pub fn changed(&mut self) -> Option<Vec<u8>> {
        let bytes = serde_json::to_vec(self).ok().filter(|bytes| *bytes != self.stored)?;
        self.stored.clone_from(&bytes);
        Some(bytes)
    }

    pub fn note(&mut self, text: &str) {
        self.notes += &format!("holdshort: {}\n", visible(text));
    }
}
