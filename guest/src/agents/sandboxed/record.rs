//! What the sandbox remembers of a project between commands. Every path is real.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::escape::visible;

const VERSION: u8 = 1;

#[derive(Default, Serialize, Deserialize)]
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
    /// What a link or git's configuration names, and was not there.
    pub missing: BTreeSet<String>,
    /// The folders that could not be listed.
    pub closed: BTreeSet<String>,
    /// What the latest checkpoint could not save.
    pub unsaved: Vec<String>,
    /// By the top of each working tree.
    pub indexes: BTreeMap<String, Index>,
    /// Lines that nobody has been told yet.
    pub notes: String,
    #[serde(skip)]
    stored: Vec<u8>,
}

/// What git's index says, which is slow to ask in a large repository.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Index {
    /// Of the index and the secrets.
    pub stamp: String,
    pub gitlinks: BTreeSet<String>,
    /// Each secret that is tracked, with its blob if the file differs from that.
    pub secrets: BTreeMap<String, Option<String>>,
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
