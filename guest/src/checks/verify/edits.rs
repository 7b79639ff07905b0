//! What differs between a checkpoint and the working tree, as far as the checks can tell.

use std::collections::BTreeSet;

use super::check_set::CheckSet;
use crate::base::escape::visible_bytes;
use crate::base::path;
use crate::checkpoints::{Change, EntryKind};
use crate::checks::exclude::Matcher;
use crate::checks::listing::{Item, items};
use crate::checks::paths::{self, folders_above, is_within};
use crate::checks::watch;
use crate::io::session::Session;
use crate::left_out;
use crate::protected::is_secret_name;

#[derive(Clone)]
pub struct Edit {
    /// From the checks' folder, as a listing has it. The change's own path counts from the root.
    pub path: String,
    pub change: Change,
    /// The tree that has it as it was before.
    pub tree: String,
}

impl Edit {
    /// Nothing for a change outside the checks' folder.
    pub fn of(set: &CheckSet, tree: &str, change: Change) -> Option<Self> {
        let whole = match str::from_utf8(&change.path) {
            Ok(path) => path.to_owned(),
            Err(_) => visible_bytes(&change.path),
        };
        let whole = path::join(&set.project.root, &whole);
        let path = path::below(&set.project.checks_dir, &whole).filter(|path| !path.is_empty())?;
        Some(Self { path: path.to_owned(), change, tree: tree.to_owned() })
    }

    pub fn is_new_folder(&self) -> bool {
        let is_folder = self.change.after.as_ref().is_some_and(|now| now.kind == EntryKind::Folder);
        is_folder && self.change.before.is_none()
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }
}

/// The edits of files that evidence depends on. What cannot be told is among them.
pub async fn concerning(session: &Session, set: &CheckSet, edits: &[Edit]) -> Vec<Edit> {
    let policy = &set.policy;
    let patterns = watch::patterns(policy);
    let watched = Matcher::new(&patterns);
    let is_watched = |edit: &Edit| !matches!(watched.covering(&edit.path, &mut 0), Ok(None));
    let excluded = Matcher::new(policy.exclude.as_deref().unwrap_or_default());
    let is_left_out = |edit: &Edit| {
        let path = edit.path.as_str();
        let is_excluded = matches!(excluded.covering(path, &mut 0), Ok(Some(_)));
        is_excluded && !is_secret_name(path)
            || policy.confine.keep.iter().any(|kept| is_within(path, kept))
            || left_out::why(path.as_bytes(), false).is_some()
            || folders_above(path).any(|folder| left_out::why(folder.as_bytes(), true).is_some())
    };
    let files = Vec::from_iter(edits.iter().filter(|edit| edit.change.is_of_file()));
    if files.is_empty() {
        return Vec::new();
    }
    // A worktree has a file by this name, and its own checks.
    let gone = files.iter().filter(|edit| edit.name() == ".git" && edit.change.after.is_none());
    let gone = Vec::from_iter(gone.map(|edit| paths::parent(&edit.path)));
    let is_plausible = |edit: &Edit| {
        let is_a_worktrees =
            gone.iter().any(|top| *top != paths::ROOT && is_within(&edit.path, top));
        !(is_a_worktrees || edit.change.is_ignored() && is_left_out(edit))
    };
    let snapshot = set.snapshot(session).await.ok().filter(|snapshot| snapshot.crowded.is_none());
    let listed = snapshot.as_ref().map(|snapshot| {
        let ignored = items(&snapshot.ignored).filter(Item::is_read);
        BTreeSet::from_iter(items(&snapshot.listing).chain(ignored).map(|item| item.path))
    });
    let concerns = |edit: &&Edit| match (&listed, &edit.change.before, &edit.change.after) {
        _ if is_watched(edit) => true,
        (Some(listed), ..) if listed.contains(edit.path.as_str()) => true,
        // It is there, and no check depends on it. It may have been an input until it was ignored.
        (Some(_), before, Some(now)) if matches!(now.kind, EntryKind::File | EntryKind::Link) => {
            now.is_ignored && before.as_ref().is_some_and(|before| !before.is_ignored)
        }
        _ => is_plausible(edit),
    };
    files.into_iter().filter(concerns).cloned().collect()
}
