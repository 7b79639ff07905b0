//! Which files an undo changes, and which it must leave alone.

use std::collections::BTreeSet;

use crate::base::error::{Error, Result};
use crate::base::escape::visible_bytes;
use crate::base::path;
use crate::checkpoints::{Change, Entry, EntryKind, contains, folders_above};
use crate::left_out::{self, Reason};
use crate::sandbox::placeholders::CLAUDES;
use crate::wit::types::Platform;

/// SQLite applies these to the database beside them, which is corrupted if they are of another time.
const JOURNALS: [&[u8]; 3] = [b"-wal", b"-shm", b"-journal"];

#[derive(Default)]
pub struct FilePlan {
    /// From the present to the target. Every entry in them is saved.
    pub changes: Vec<Change>,
    pub left: Vec<Left>,
    /// Folders that the target holds and the present has skipped.
    pub skipped: Vec<Vec<u8>>,
}

/// A path that stays different from the target.
pub struct Left {
    pub path: Vec<u8>,
    /// Of the side that is not saved.
    pub kind: EntryKind,
    pub case: Case,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    /// The target has no copy of it.
    Lost,
    /// It is new, and there is no copy of it.
    New,
    /// The target has a copy, but there is none of what is in its place.
    Blocked,
}

impl FilePlan {
    /// `changes` lead from the present to the target, within `paths`.
    pub fn of(changes: Vec<Change>, paths: &[Vec<u8>]) -> Self {
        let mut plan = Self::default();
        // The folders that hold something which stays, and those that hold something which is made.
        let (mut occupied, mut needed) = (BTreeSet::new(), BTreeSet::new());
        // What a folder holds comes first this way.
        for change in changes.into_iter().rev() {
            let [present, wanted] = [&change.before, &change.after].map(Option::as_ref);
            let unsaved = |entry: Option<&Entry>| {
                entry.filter(|entry| !entry.is_saved()).map(|entry| entry.kind)
            };
            let is_folder =
                |entry: Option<&Entry>| entry.is_some_and(|entry| entry.kind == EntryKind::Folder);
            let mut leave =
                |kind, case| plan.left.push(Left { path: change.path.clone(), kind, case });
            let is_made = match (unsaved(present), unsaved(wanted)) {
                _ if !is_selected(&change.path, paths) => {
                    needed.contains(&change.path) && !is_folder(present)
                }
                (_, Some(EntryKind::NotAsked | EntryKind::Special)) => false,
                (_, Some(EntryKind::Skipped | EntryKind::GitFolder)) if present.is_some() => false,
                (_, Some(kind)) => {
                    leave(kind, Case::Lost);
                    false
                }
                (Some(kind), None) => {
                    leave(kind, if wanted.is_some() { Case::Blocked } else { Case::New });
                    if kind == EntryKind::Skipped && wanted.is_some() {
                        plan.skipped.push(change.path.clone());
                    }
                    false
                }
                (None, None) if occupied.contains(&change.path) && !is_folder(wanted) => {
                    if wanted.is_some() {
                        leave(EntryKind::Folder, Case::Blocked);
                    }
                    false
                }
                (None, None) => true,
            };
            let above = || folders_above(&change.path).map(<[u8]>::to_vec);
            match is_made {
                true if wanted.is_some() && !paths.is_empty() => needed.extend(above()),
                false if present.is_some() => occupied.extend(above()),
                _ => {}
            }
            plan.changes.extend(is_made.then_some(change));
        }
        plan.changes.reverse();
        plan.left.reverse();
        plan
    }

    pub fn is_blocked(&self) -> bool {
        self.left.iter().any(|left| left.case == Case::Blocked)
    }

    /// Whether the user should hear of a file that cannot be brought back, even if nothing else differs.
    pub fn has_lost_any(&self) -> bool {
        self.left.iter().any(|left| left.case != Case::New && left.kind != EntryKind::Skipped)
    }
}

/// The path, and those that must go back with it if it is a database or its journal.
pub fn with_journals(path: &[u8]) -> Vec<Vec<u8>> {
    let database = JOURNALS.iter().find_map(|end| path.strip_suffix(*end)).unwrap_or(path);
    let journals = JOURNALS.iter().map(|end| [database, *end].concat());
    journals.chain([database.to_vec()]).collect()
}

/// Leaves out the empty folder that comes and goes with the sandbox.
pub fn without_placeholder(mut changes: Vec<Change>) -> Vec<Change> {
    let folder = CLAUDES.as_bytes();
    let is_only_the_folder = |change: &Change| {
        change.path == folder && change.entries().all(|entry| entry.kind == EntryKind::Folder)
    };
    if changes.iter().filter(|change| contains(folder, &change.path)).all(is_only_the_folder) {
        changes.retain(|change| change.path != folder);
    }
    changes
}

fn is_selected(path: &[u8], paths: &[Vec<u8>]) -> bool {
    paths.is_empty() || paths.iter().any(|selected| contains(selected, path))
}

/// Whether a change makes a turn count. A cache that appears does not, nor a log that a server
/// writes, nor a write to a file that is saved on neither side.
pub fn is_work(change: &Change, paths: &[Vec<u8>]) -> bool {
    let is_noise = |entry: &Entry| {
        matches!(
            entry.kind,
            EntryKind::Skipped | EntryKind::NotAsked | EntryKind::Special | EntryKind::GitFolder
        )
    };
    let is_written_litter = paths.is_empty()
        && change.is_ignored()
        && change.after.is_some()
        && matches!(left_out::why(&change.path, false), Some(Reason::Litter | Reason::Cache));
    let is_only_touched =
        paths.is_empty() && change.entries().filter(|entry| !entry.is_saved()).count() == 2;
    is_selected(&change.path, paths)
        && !change.entries().all(is_noise)
        && !is_written_litter
        && !is_only_touched
}

/// A path that the user gave in the real folder `here`, as a checkpoint spells it.
pub fn from_root(platform: Platform, root: &str, here: &str, given: &[u8]) -> Result<Vec<u8>> {
    let text = path::with_slashes(platform, &String::from_utf8_lossy(given));
    let bytes = if platform == Platform::Windows { text.as_bytes() } else { given };
    let start = if path::is_absolute(platform, &text) { "" } else { here };
    let is_slash = |byte: &u8| *byte == b'/';
    let mut names = Vec::new();
    for name in start.as_bytes().split(is_slash).chain(bytes.split(is_slash)) {
        match name {
            b"" | b"." => {}
            b".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    let top = Vec::from_iter(root.as_bytes().split(is_slash).filter(|name| !name.is_empty()));
    let below = names.strip_prefix(top.as_slice()).filter(|_| !given.is_empty());
    below.map(|below| below.join(&b'/')).ok_or_else(|| {
        Error::new(
            visible_bytes(given),
            "not a path in the project",
            format!("name one below {root}"),
        )
    })
}
