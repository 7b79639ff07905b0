//! What is known of a checkpoint apart from its files.

use serde::{Deserialize, Serialize};

use crate::wit::checkpoints::{ListedCheckpoint, SavedRepository};

/// Why a checkpoint was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Why {
    /// A turn begins. `undo` goes back to one of these.
    Turn,
    /// A command is about to run.
    #[default]
    Command,
    /// An agent would stop. It tells what the turn changed from what the user changed afterwards.
    Stop,
    /// `undo` is about to change files.
    Undo,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub why: Why,
    /// As `holdshort hook` takes it. It is empty for what the user runs by hand.
    pub agent: String,
    /// The agent's id for its session. It is empty where that is not known.
    pub session: String,
}

#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    /// What the user types after `holdshort undo`.
    pub id: String,
    /// The digest of all its files, ignored ones included, with their paths and modes.
    pub tree: String,
    /// Since 1970.
    pub at_ms: u64,
    pub label: Label,
    /// If it holds only some paths, those.
    pub only: Vec<String>,
    /// The git folders that it holds.
    pub repositories: Vec<SavedRepository>,
    pub(super) git: Option<GitState>,
}

/// Enough to tell whether `HEAD` or the index has moved.
#[derive(Clone, Debug)]
pub(super) struct GitState {
    /// Its commit and its ref, a line each. It is empty before the first commit.
    pub head: String,
    /// Stands for the entries. The file itself changes whenever git refreshes their times.
    pub index: String,
}

impl GitState {
    /// The runs of git that print the two.
    pub const WITNESSES: [&[&str]; 2] =
        [&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"], &["ls-files", "-z", "--stage"]];
}

/// What the host keeps as a checkpoint's label.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Stored {
    pub label: Label,
    pub only: Vec<String>,
}

impl From<ListedCheckpoint> for Checkpoint {
    fn from(listed: ListedCheckpoint) -> Self {
        let ListedCheckpoint { id, at_ms, label, tree, repositories, witnessed } = listed;
        let Stored { label, only } = serde_json::from_str(&label).unwrap_or_default();
        let git =
            witnessed.try_into().ok().map(|[head, index]: [String; 2]| GitState { head, index });
        Self { id, tree, at_ms, label, only, repositories, git }
    }
}
