//! What the string's own parts do to paths. The host's facts are from before any of them ran.

use super::Place;
use crate::base::path::{self, below};
use crate::commands::work::Work;
use crate::protected::fold;
use crate::wit::queries::FileKind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum How {
    /// It may now exist, as a plain file or folder.
    Written,
    Removed,
    /// It may now be anything, a link too.
    Replaced,
    /// Anything below it may have been replaced.
    Refilled,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Change {
    invocation: usize,
    how: How,
    path: String,
    key: String,
}

impl Change {
    pub fn new(invocation: usize, how: How, path: &str) -> Self {
        Self { invocation, how, path: path.to_owned(), key: key(path) }
    }
}

/// The changes that may come before one invocation, or beside it.
#[derive(Clone, Copy)]
pub struct PriorWrites<'a> {
    pub changes: &'a [Change],
    pub invocation: usize,
    pub follows: usize,
    pub repeats: bool,
    pub work: &'a Work,
}

impl<'a> PriorWrites<'a> {
    /// Whether the path may no longer lead where it did.
    pub fn may_have_moved(self, place: &Place<'_>) -> bool {
        let mut changes = self.all().filter(|change| change.how != How::Written).peekable();
        if changes.peek().is_none() {
            return false;
        }
        let (path, links) =
            (key(&place.path), Vec::from_iter(place.links.iter().map(|link| key(link))));
        // With `..`, or a link's own text, it may pass through folders that neither list shows.
        // A link such as macOS's /tmp is the system's, and has no such detour.
        let is_system = |link: &String| path::parent(link).and_then(path::parent).is_none();
        let detours = place.climbs || !place.links.iter().all(is_system);
        changes.any(|change| {
            self.work.spend(4 * links.len());
            links.iter().any(|link| below(&change.key, link).is_some())
                || match (change.how, below(&change.key, &path)) {
                    (How::Removed, _) => false,
                    (How::Refilled, Some("")) | (_, None) => detours,
                    (_, Some(_)) => true,
                }
        })
    }

    /// Whether what is at the path, if anything, may have changed.
    pub fn may_have_touched(self, path: &str) -> bool {
        let path = key(path);
        self.all().any(|change| {
            below(&change.key, &path).is_some() || below(&path, &change.key).is_some()
        })
    }

    /// Whether a folder may have come to be where none is, or ceased to be one.
    pub fn may_have_changed_kind(self, place: &Place<'_>) -> bool {
        if place.kind != FileKind::Directory {
            return self.may_have_touched(&place.path);
        }
        let path = key(&place.path);
        self.all().any(|change| change.how != How::Written && below(&change.key, &path).is_some())
    }

    /// Whether a link may have come to lie below the folder.
    pub fn may_have_linked_below(self, folder: &str) -> bool {
        let folder = key(folder);
        let mut links =
            self.all().filter(|change| matches!(change.how, How::Replaced | How::Refilled));
        links.any(|change| below(&folder, &change.key).is_some())
    }

    /// The names that may have been added to the folder.
    pub fn added_to(self, folder: &str) -> Vec<&'a str> {
        let (depth, folder) = (folder.trim_end_matches('/').split('/').count(), key(folder));
        let inside = self
            .all()
            .filter(|change| change.how != How::Removed && below(&folder, &change.key).is_some());
        inside.filter_map(|change| change.path.split('/').nth(depth)).collect()
    }

    /// Whether the folder may hold names that nothing here tells.
    pub fn may_have_refilled(self, folder: &str) -> bool {
        let folder = key(folder);
        self.all()
            .any(|change| change.how == How::Refilled && below(&change.key, &folder).is_some())
    }

    fn all(self) -> impl Iterator<Item = &'a Change> {
        let affordable =
            self.changes.iter().take_while(|change| self.work.spend(4 + change.key.len() / 8));
        affordable.filter(move |change| {
            if change.invocation == self.invocation {
                self.repeats
            } else {
                change.invocation < self.follows
            }
        })
    }
}

/// The same for any two spellings that a file system may take for one. Unicode has several for a
/// letter with an accent, so all names with one count as the same.
fn key(path: &str) -> String {
    let path = fold(path);
    if path.is_ascii() {
        return path.into_owned();
    }
    Vec::from_iter(path.split('/').map(|name| if name.is_ascii() { name } else { "\u{fffd}" }))
        .join("/")
}
