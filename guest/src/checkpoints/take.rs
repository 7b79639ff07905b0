//! Taking a checkpoint: what it skips, its bounds, and what it could not save.

use std::collections::{BTreeMap, BTreeSet};

use super::record::{Checkpoint, GitState, Label, Stored, Why};
use super::{Checkpoints, folders_above};
use crate::base::error::{Error, Result};
use crate::base::path;
use crate::io::git;
use crate::io::session::Session;
use crate::wit::checkpoints::{Bounds, EntryKind, Omission, StoreReply, StoreRequest, TakeRequest};
use crate::{json, left_out};

/// For a tracked or untracked file.
pub const MAX_FILE_BYTES: u64 = 128 << 20;
pub const MAX_IGNORED_FILE_BYTES: u64 = 16 << 20;
const USUAL: Bounds = Bounds { file_bytes: MAX_FILE_BYTES, total_bytes: 1 << 30, paths: 500_000 };
const IGNORED: Bounds =
    Bounds { file_bytes: MAX_IGNORED_FILE_BYTES, total_bytes: 256 << 20, paths: 50_000 };
const HISTORY: Bounds = Bounds { file_bytes: 2 << 30, total_bytes: 2 << 30, paths: 200_000 };

/// How much a checkpoint holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Tracked, untracked and ignored files, other than dependency, cache and build folders.
    Files,
    /// Those, and every git folder: the repository's, even outside a linked worktree, and nested ones.
    FilesAndHistory,
    /// Only the files at or below these paths.
    Only(Vec<String>),
}

#[derive(Default)]
pub(super) struct Options {
    /// With none, it is not listed.
    pub label: Option<Label>,
    pub never_skip: Vec<Vec<u8>>,
    /// For the history, besides those that are found.
    pub git_folders: BTreeSet<String>,
    /// Whether to note where `HEAD` and the index are.
    pub notes_git: bool,
}

pub struct Taken {
    pub checkpoint: Checkpoint,
    /// Every path that is not saved, with the reason.
    pub omissions: Vec<Omission>,
    /// Whether the repository's git folder is saved, or there is none. A linked worktree's lies
    /// outside the project, and so is never among [`Self::unsaved`].
    pub has_history: bool,
}

impl Checkpoints {
    /// Saves the project as it is now. An unchanged tree costs a few runs of git, one `stat` for each
    /// path and one line in the store. Any number of processes may do this at once.
    pub async fn take(&self, session: &Session, label: Label, extent: Extent) -> Result<Taken> {
        let is_whole = !matches!(extent, Extent::Only(_));
        let notes_git = is_whole && label.why != Why::Stop && self.git_folder.is_some();
        let options = Options { label: Some(label), notes_git, ..Options::default() };
        self.take_with(session, extent, options).await
    }

    /// The project as it is now, for comparing at once. It is not listed, and cannot be pinned.
    pub async fn look(&self, session: &Session) -> Result<Taken> {
        self.take_with(session, Extent::Files, Options::default()).await
    }

    pub(super) async fn take_with(
        &self,
        session: &Session,
        extent: Extent,
        Options { label, never_skip, mut git_folders, notes_git }: Options,
    ) -> Result<Taken> {
        git_folders.extend(self.git_folder.iter().map(ToString::to_string));
        let witnesses = GitState::WITNESSES.into_iter().filter(|_| notes_git).map(git::hardened);
        let history = (extent == Extent::FilesAndHistory).then_some(HISTORY);
        let only = if let Extent::Only(paths) = extent { paths } else { Vec::new() };
        let why = label.as_ref().map(|label| label.why);
        let request = TakeRequest {
            project: self.root.to_string(),
            only: only.iter().map(|path| path.as_bytes().to_vec()).collect(),
            label: label.map(|label| json::line(&Stored { label, only })),
            list_ignored: git::hardened(&git::LIST_IGNORED),
            skip_if_ignored: left_out::disposable_if_ignored(),
            skip_outside_git: left_out::disposable_anywhere(),
            never_skip,
            state_folder: self.store.state.path(".."),
            usual: USUAL,
            ignored: IGNORED,
            history,
            git_folders: git_folders.into_iter().collect(),
            witnesses: witnesses.collect(),
        };
        let request = StoreRequest::Take(request);
        let mut reply = self.store.ask(session, request.clone()).await;
        // Expired checkpoints may be what fills the disk.
        if reply.is_err() && why.is_some() && self.store.prune_all(session).await {
            reply = self.store.ask(session, request).await;
            if reply.is_err() {
                // What it had written by then is of no use.
                self.store.prune_all(session).await;
            }
        }
        let StoreReply::Taken(taken) = reply? else { return Err(Error::protocol()) };
        let checkpoint = Checkpoint::from(taken.checkpoint);
        if let Some(why) = why {
            self.store.prune_if_due(session, why, taken.count, taken.bytes).await;
        }
        let holds =
            |folder: &str| checkpoint.repositories.iter().any(|saved| saved.git_folder == folder);
        let mut omissions = taken.omissions;
        omissions.retain(|omission| {
            let below = str::from_utf8(&omission.path);
            omission.kind != EntryKind::GitFolder
                || !below.is_ok_and(|below| holds(&path::join(&self.root, below)))
        });
        let has_history = self.git_folder.as_ref().is_none_or(|folder| holds(folder));
        Ok(Taken { checkpoint, omissions, has_history })
    }
}

impl Taken {
    /// The dependency, cache and build folders, which need no saving.
    pub fn skipped(&self) -> impl Iterator<Item = &[u8]> {
        let skipped = self.omissions.iter().filter(|omission| omission.kind == EntryKind::Skipped);
        skipped.map(|omission| omission.path.as_slice())
    }

    /// What `undo` could not bring back: files that are too large or past the total, folders that
    /// were not listed, what cannot be read, sockets, and each `.git` folder that is not saved.
    pub fn unsaved(&self) -> impl Iterator<Item = &Omission> {
        self.omissions.iter().filter(|omission| omission.kind != EntryKind::Skipped)
    }

    /// At most `most` paths that cover all of [`Self::unsaved`]. While there are too many, the
    /// deepest folder that holds a large share of them stands for those. The empty path is the top.
    pub fn unsaved_within(&self, most: usize) -> Vec<&[u8]> {
        let mut paths =
            BTreeSet::from_iter(self.unsaved().map(|omission| omission.path.as_slice()));
        while paths.len() > most.max(1) {
            let mut counts = BTreeMap::<&[u8], usize>::new();
            for folder in paths.iter().flat_map(|path| folders_above(path)) {
                *counts.entry(folder).or_default() += 1;
            }
            let largest = counts.values().copied().max().unwrap_or_default();
            let crowded = counts.into_iter().filter(|(_, count)| *count > (largest / 2).max(1));
            let folder = crowded.map(|(folder, _)| folder).max_by_key(|folder| folder.len());
            let folder = folder.unwrap_or_default();
            paths.retain(|path| !super::contains(folder, path));
            paths.insert(folder);
        }
        paths.into_iter().collect()
    }

    /// Whether any change to a file that git does not ignore shows in the tree's digest. That fails
    /// only where a folder was not listed, for the bound on paths or for want of access.
    pub fn sees_every_change(&self) -> bool {
        let is_blind = |kind| matches!(kind, EntryKind::Crowded | EntryKind::Unreadable);
        !self.omissions.iter().any(|omission| !omission.is_ignored && is_blind(omission.kind))
    }
}
