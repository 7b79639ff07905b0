//! Listing a tree for a checkpoint, a level at a time and on all cores, without reading any file.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use anyhow::{Result, bail, ensure};

use super::ignored::{self, Ignored};
use super::objects::locked;
use super::place::file_mode;
use super::tree::{Entry, Selection, join, split, system_path};
use crate::cancel::Cancel;
use crate::engine::wit::checkpoints::{Bounds, EntryKind, FolderNames, TakeRequest};
use crate::engine::wit::sources::GitRun;
use crate::engine::wit::types::ReadFailure;
use crate::hash::{self, Sha256};
use crate::observe::git::Git;
use crate::observe::{Folder, Kind, Stamp, parallel};

const DOT_GIT: &str = ".git";
/// The bounds are applied between batches, so that the same tree is always cut at the same place.
const BATCH_FOLDERS: usize = 512;
const MAX_WITNESSED_BYTES: usize = 200;
const MAX_DEPTH: usize = 256;

pub struct Item {
    pub name: OsString,
    pub entry: Entry,
    pub stamp: Option<Stamp>,
}

pub struct Listing {
    pub path: Vec<u8>,
    /// Where its own item is: which listing, and which of that listing's items.
    pub parent: Option<(usize, usize)>,
    pub items: Vec<Item>,
}

pub struct Survey {
    pub top: Folder,
    /// The top comes first, and each folder after its parent.
    pub listings: Vec<Listing>,
}

/// What applies to a project's files, and not to a git folder's.
pub struct Rules<'a> {
    request: &'a TakeRequest,
    only: Selection<'a>,
    state_folder: Option<Vec<u8>>,
    git: OnceLock<Option<Git<'a>>>,
    ignored_at_top: OnceLock<Option<Arc<Ignored>>>,
    /// The folders that were read while git was working that out.
    read_ahead: Mutex<HashMap<Vec<u8>, Names>>,
    cancel: &'a Cancel,
}

/// What a folder holds. The error is what a name counts as, if it was not looked at.
type Names = Vec<(OsString, Result<Stamp, EntryKind>)>;

/// A folder that is yet to be listed.
#[derive(Default)]
struct Pending {
    path: Vec<u8>,
    parent: Option<(usize, usize)>,
    /// What the nearest working tree ignores, from the project's top. Nothing without git's answer.
    ignored: Option<Arc<Ignored>>,
    is_ignored_here: bool,
    /// By that working tree, or by one around it.
    is_ignored: bool,
    /// Git ignores all that lies beside it, as with `data/*`, so no rule need have named it.
    is_among_ignored: bool,
}

struct Listed {
    items: Vec<Item>,
    /// Each with the place of its item.
    folders: Vec<(usize, Pending)>,
}

impl Survey {
    pub fn of_project(rules: &Rules<'_>) -> Result<Self> {
        let TakeRequest { project, usual, ignored, .. } = rules.request;
        Self::walk(project.as_ref(), Some(rules), [usual, ignored], rules.cancel)
    }

    pub fn of_git_folder(path: &Path, bounds: &Bounds, cancel: &Cancel) -> Result<Self> {
        Self::walk(path, None, [bounds; 2], cancel)
    }

    /// The second of `bounds` is for ignored paths.
    fn walk(
        path: &Path,
        rules: Option<&Rules<'_>>,
        bounds: [&Bounds; 2],
        cancel: &Cancel,
    ) -> Result<Self> {
        let Ok(top) = Folder::open(path) else { bail!("its folder could not be opened") };
        rules.inspect(|rules| rules.read_ahead_of_git(&top));
        let mut survey = Self { top, listings: Vec::new() };
        let [mut usual_room, mut ignored_room] = bounds.map(|bounds| bounds.paths as usize);
        let mut level = vec![Pending::default()];
        for depth in 0..=MAX_DEPTH {
            for batch in std::mem::take(&mut level).chunks(BATCH_FOLDERS) {
                ensure!(!cancel.is_cancelled(), "cancelled");
                let mut results = Vec::from_iter(batch.iter().map(|_| Err(EntryKind::Crowded)));
                parallel::for_each(
                    batch.iter().zip(&mut results),
                    || (),
                    |(), (pending, result)| {
                        let room = if pending.is_ignored { ignored_room } else { usual_room };
                        let room = if depth < MAX_DEPTH { room } else { 0 };
                        *result = list(&survey.top, pending, rules, room);
                    },
                );
                for (pending, result) in batch.iter().zip(results) {
                    let room = if pending.is_ignored { &mut ignored_room } else { &mut usual_room };
                    let fitting = result.and_then(|listed| {
                        *room = room.checked_sub(listed.items.len()).ok_or(EntryKind::Crowded)?;
                        Ok(listed)
                    });
                    survey.add(pending, fitting, &mut level)?;
                }
            }
        }
        for (is_ignored, bounds) in [false, true].into_iter().zip(bounds) {
            survey.fit(is_ignored, bounds);
        }
        Ok(survey)
    }

    fn add(
        &mut self,
        pending: &Pending,
        listed: Result<Listed, EntryKind>,
        next_level: &mut Vec<Pending>,
    ) -> Result<()> {
        match (listed, self.item(pending.parent)) {
            (Ok(Listed { items, folders }), _) => {
                let listing = self.listings.len();
                let placed = |(item, folder)| Pending { parent: Some((listing, item)), ..folder };
                next_level.extend(folders.into_iter().map(placed));
                self.listings.push(Listing {
                    path: pending.path.clone(),
                    parent: pending.parent,
                    items,
                });
            }
            (Err(kind), Some(item)) => item.entry = Entry::bare(kind, item.entry.is_ignored),
            (Err(EntryKind::Crowded), None) => bail!("its folder holds too many names"),
            (Err(_), None) => bail!("its folder could not be listed"),
        }
        Ok(())
    }

    pub fn item(&mut self, place: Option<(usize, usize)>) -> Option<&mut Item> {
        let (listing, item) = place?;
        self.listings.get_mut(listing)?.items.get_mut(item)
    }

    pub fn items(&self) -> impl Iterator<Item = (&Listing, &Item)> {
        self.listings
            .iter()
            .flat_map(|listing| listing.items.iter().map(move |item| (listing, item)))
    }

    /// Leaves out the largest files, until the others are within the bounds.
    fn fit(&mut self, is_ignored: bool, bounds: &Bounds) {
        let items = self.listings.iter_mut().flat_map(|listing| &mut listing.items);
        let is_counted =
            |entry: &Entry| entry.kind == EntryKind::File && entry.is_ignored == is_ignored;
        let mut files = Vec::from_iter(items.filter(|item| is_counted(&item.entry)));
        let total = files.iter().map(|file| file.entry.size).fold(0, u64::saturating_add);
        if total > bounds.total_bytes {
            files.sort_by_key(|file| file.entry.size);
        }
        let mut room = bounds.total_bytes;
        for file in files {
            match room.checked_sub(file.entry.size) {
                _ if file.entry.size > bounds.file_bytes => file.leave_out(EntryKind::TooLarge),
                None => file.leave_out(EntryKind::PastTotal),
                Some(left) => room = left,
            }
        }
    }
}

impl Item {
    /// Its stamp then stands for its bytes, so that a change to it still shows.
    pub fn leave_out(&mut self, kind: EntryKind) {
        self.entry.kind = kind;
        self.entry.digest = self.stamp.map(|stamp| Sha256::of(&stamp.key())).unwrap_or_default();
    }
}

/// The error is what the folder counts as, if it is not listed.
fn list(
    top: &Folder,
    pending: &Pending,
    rules: Option<&Rules<'_>>,
    room: usize,
) -> Result<Listed, EntryKind> {
    let folder = top.descend(system_path(&pending.path)).map_err(|_| EntryKind::Unreadable)?;
    if rules.is_some_and(|rules| rules.skips(&folder, pending)) {
        return Err(EntryKind::Skipped);
    }
    let read = rules.and_then(|rules| locked(&rules.read_ahead).remove(&pending.path));
    let names = read.map_or_else(|| names_in(&folder, &pending.path, rules, room), Ok)?;
    if names.len() > room {
        return Err(EntryKind::Crowded);
    }
    let (ignored, is_ignored_here) = match rules {
        Some(rules) if names.iter().any(|(name, _)| name == DOT_GIT) => {
            (rules.ignored_in(&pending.path), false)
        }
        _ => (pending.ignored.clone(), pending.is_ignored_here),
    };
    let is_among_ignored = !pending.path.is_empty()
        && ignored.as_ref().is_some_and(|ignored| {
            ignored.has_all(&pending.path, names.iter().map(|(name, _)| name.as_encoded_bytes()))
        });
    let mut listed = Listed { items: Vec::with_capacity(names.len()), folders: Vec::new() };
    for (name, found) in names {
        let path = join(&pending.path, name.as_encoded_bytes());
        let is_ignored_here =
            is_ignored_here || ignored.as_ref().is_some_and(|ignored| ignored.contains(&path));
        let is_ignored = pending.is_ignored || is_ignored_here;
        let bare = |kind| Entry::bare(kind, is_ignored);
        let entry = found.map_or_else(bare, |stamp| match stamp.kind {
            Kind::File => {
                Entry { mode: file_mode(stamp), size: stamp.size, ..bare(EntryKind::File) }
            }
            Kind::Directory if rules.is_some() && name == DOT_GIT => bare(EntryKind::GitFolder),
            Kind::Directory => Entry { mode: stamp.mode as u16, ..bare(EntryKind::Folder) },
            Kind::Link => bare(EntryKind::Link),
            Kind::Special => bare(EntryKind::Special),
        });
        if entry.kind == EntryKind::Folder {
            let ignored = ignored.clone();
            let folder = Pending {
                path,
                parent: None,
                ignored,
                is_ignored_here,
                is_ignored,
                is_among_ignored,
            };
            listed.folders.push((listed.items.len(), folder));
        }
        listed.items.push(Item { name, entry, stamp: found.ok() });
    }
    Ok(listed)
}

fn names_in(
    folder: &Folder,
    path: &[u8],
    rules: Option<&Rules<'_>>,
    most: usize,
) -> Result<Names, EntryKind> {
    let names = folder.sorted_names(most + 1).map_err(|_| EntryKind::Unreadable)?;
    if names.len() > most {
        return Err(EntryKind::Crowded);
    }
    let only = rules.filter(|rules| !rules.request.only.is_empty()).map(|rules| &rules.only);
    let look = |name: OsString| {
        if only.is_some_and(|only| !only.meets(&join(path, name.as_encoded_bytes()))) {
            return Some((name, Err(EntryKind::NotAsked)));
        }
        match folder.look(name.as_ref()) {
            Err(ReadFailure::NotFound) => None,
            looked => Some((name, looked.map_err(|_| EntryKind::Unreadable))),
        }
    };
    Ok(names.into_iter().filter_map(look).collect())
}

impl FolderNames {
    fn fit(&self, folder: &Folder, path: &[u8]) -> bool {
        let (_, name) = split(path);
        self.names.iter().any(|known| name == known.as_bytes())
            || self.endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
            || self.markers.iter().any(|marker| folder.look(marker.as_ref()).is_ok())
    }
}

impl<'a> Rules<'a> {
    pub fn new(request: &'a TakeRequest, cancel: &'a Cancel) -> Self {
        let real = [&request.project, &request.state_folder].map(fs::canonicalize);
        let state_folder = match real {
            [Ok(project), Ok(state)] => state.strip_prefix(project).ok().map(|below| {
                below.iter().fold(Vec::new(), |path, name| join(&path, name.as_encoded_bytes()))
            }),
            _ => None,
        };
        let only = Selection::new(&request.only);
        let (git, ignored_at_top, read_ahead) = Default::default();
        Self { request, only, state_folder, git, ignored_at_top, read_ahead, cancel }
    }

    /// Git walks the whole tree to tell what it ignores. Meanwhile this reads the folders that are
    /// listed whatever it says, so that the two walks do not run in turn.
    fn read_ahead_of_git(&self, top: &Folder) {
        if !self.request.only.is_empty() || top.look(DOT_GIT.as_ref()).is_err() {
            return;
        }
        let (count, most) = (AtomicUsize::new(0), self.request.usual.paths as usize);
        let read = |path: Vec<u8>, next_level: &Mutex<Vec<Vec<u8>>>| {
            let is_early = self.ignored_at_top.get().is_none();
            let room = most.checked_sub(count.load(Ordering::Relaxed)).filter(|_| is_early)?;
            let folder = top.descend(system_path(&path)).ok()?;
            if !path.is_empty() && self.request.skip_if_ignored.fit(&folder, &path) {
                return None;
            }
            let names = names_in(&folder, &path, None, room).ok()?;
            count.fetch_add(names.len(), Ordering::Relaxed);
            let inner = names.iter().filter(|(name, found)| {
                name != DOT_GIT && found.is_ok_and(|stamp| stamp.kind == Kind::Directory)
            });
            locked(next_level).extend(inner.map(|(name, _)| join(&path, name.as_encoded_bytes())));
            locked(&self.read_ahead).insert(path, names)
        };
        thread::scope(|scope| {
            let asking = thread::Builder::new().spawn_scoped(scope, || self.ignored_in(&[]));
            let next_level = Mutex::new(vec![Vec::new()]);
            while asking.is_ok() && !locked(&next_level).is_empty() {
                let level = std::mem::take(&mut *locked(&next_level));
                parallel::for_each(
                    level.into_iter(),
                    || (),
                    |(), path| _ = read(path, &next_level),
                );
            }
        });
    }

    fn skips(&self, folder: &Folder, pending: &Pending) -> bool {
        let path = &pending.path;
        let disposable = match &pending.ignored {
            _ if path.is_empty() => return false,
            _ if self.state_folder.as_ref() == Some(path) => return true,
            Some(ignored) if ignored.is_named(path) && !pending.is_among_ignored => {
                &self.request.skip_if_ignored
            }
            Some(_) if !pending.is_ignored_here => return false,
            // Nobody said that this very folder can be made again: `data/vendor` may hold invoices.
            _ => &self.request.skip_outside_git,
        };
        disposable.fit(folder, path)
            && folder.look(DOT_GIT.as_ref()).is_err()
            && !self.request.never_skip.contains(path)
    }

    /// What git ignores in the working tree that starts at `path`.
    fn ignored_in(&self, path: &[u8]) -> Option<Arc<Ignored>> {
        let ask = |run: &GitRun| Some(Arc::new(Ignored::of(path, &self.printed(path, run)?)));
        let TakeRequest { list_ignored, only, .. } = self.request;
        if !path.is_empty() {
            return ask(list_ignored);
        }
        self.ignored_at_top.get_or_init(|| ask(&ignored::narrowed(list_ignored, only))).clone()
    }

    pub fn witness(&self, run: &GitRun) -> String {
        let printed = self.printed(&[], run).unwrap_or_default();
        if printed.len() > MAX_WITNESSED_BYTES {
            return hash::hex(&Sha256::of(&printed));
        }
        String::from_utf8_lossy(&printed).into_owned()
    }

    fn printed(&self, path: &[u8], run: &GitRun) -> Option<Vec<u8>> {
        let project = Path::new(&self.request.project);
        let git = self.git.get_or_init(|| Git::find(project, self.cancel)).as_ref()?;
        let top =
            if path.is_empty() { project.to_owned() } else { project.join(system_path(path)) };
        git.printed(&top, &top, run.clone()).ok()
    }
}
