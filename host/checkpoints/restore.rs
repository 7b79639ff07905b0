//! Writing saved files back.
//!
//! What must go is removed first, the deepest first. Folders and files are then made from the top down,
//! and the folders get their modes last. A file is written beside its place and renamed, so a kill
//! leaves each file whole: as it was, or as it was saved.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::objects::{self, Objects};
use super::place::Place;
use super::tree::{self, split, system_path};
use super::{Store, compare, list};
use crate::engine::wit::checkpoints::{
    Change, CompareRequest, Entry, EntryKind, ExtractRequest, PathFailure, RestoreRequest,
};
use crate::engine::wit::types::ReadFailure;
use crate::hash::Sha256;
use crate::observe::{CHUNK_BYTES, Folder, Kind};
use crate::state;

const OWNER_ALL: u16 = 0o700;
const CHANGED: &str = "it changed meanwhile";

struct Restorer<'a> {
    objects: &'a Objects,
    top: Folder,
    /// The modes that folders are to have at the end.
    modes: BTreeMap<Vec<u8>, u16>,
    draft: OsString,
    buffer: Vec<u8>,
}

pub fn restore(store: &Store<'_>, request: &RestoreRequest) -> Result<Vec<PathFailure>> {
    {
        let _lock = store.lock()?;
        let objects = Objects::open(store.folder)?;
        let writer = objects.writer()?;
        request.contents.iter().try_for_each(|content| writer.add(content).map(drop))?;
        writer.finish()?;
        // A power cut must not take both a file and its only copy.
        objects.sync()?;
        list::sync(store.folder)?;
    }
    std::fs::create_dir_all(&request.folder)?;
    store.reading(|objects| {
        Restorer::new(objects, request.folder.as_ref())?.apply(store, &request.changes)
    })
}

pub fn extract(store: &Store<'_>, request: &ExtractRequest) -> Result<Vec<PathFailure>> {
    let folder = Path::new(&request.folder);
    state::make_folder_of(&folder.join("any"))?;
    store.reading(|objects| {
        let restorer = Restorer::new(objects, folder)?;
        for path in &request.paths {
            if restorer.top.descend(system_path(split(path).0)).is_ok() {
                state::remove(&folder.join(system_path(path)))?;
            }
        }
        let all = CompareRequest {
            before: None,
            after: request.tree.clone(),
            within: request.paths.clone(),
        };
        let mut changes = compare::compare(objects, &all)?;
        let is_saved = |kind| matches!(kind, EntryKind::File | EntryKind::Link | EntryKind::Folder);
        changes.retain(|change| change.after.as_ref().is_some_and(|entry| is_saved(entry.kind)));
        restorer.apply(store, &changes)
    })
}

fn is_folder(entry: Option<&Entry>) -> bool {
    entry.is_some_and(|entry| entry.kind == EntryKind::Folder)
}

/// A rename replaces a file or a link with either, and nothing else.
fn must_go_first(change: &Change) -> bool {
    let [before, after] = [change.before.as_ref(), change.after.as_ref()];
    before.is_some() && (after.is_none() || is_folder(before) != is_folder(after))
}

impl<'a> Restorer<'a> {
    fn new(objects: &'a Objects, top_path: &Path) -> Result<Self> {
        let top = Folder::open(top_path).ok().context("its folder could not be opened")?;
        let draft = format!(".holdshort-undo-{:x}", RandomState::new().hash_one(())).into();
        let buffer = vec![0; CHUNK_BYTES];
        Ok(Self { objects, top, modes: BTreeMap::new(), draft, buffer })
    }

    fn apply(mut self, store: &Store<'_>, changes: &[Change]) -> Result<Vec<PathFailure>> {
        let mut failures = BTreeMap::new();
        let is_wanted = |_: &&Change| !store.cancel.is_cancelled();
        for change in changes.iter().rev().filter(|change| must_go_first(change)).filter(is_wanted)
        {
            failures.extend(self.remove(change).err().map(|error| (change.path.clone(), error)));
        }
        for change in changes.iter().filter(is_wanted) {
            if let Some(wanted) = &change.after
                && !failures.contains_key(&change.path)
            {
                let present = change.before.as_ref().filter(|_| !must_go_first(change));
                let made = self.make(&change.path, present, wanted);
                failures.extend(made.err().map(|error| (change.path.clone(), error)));
            }
        }
        for (path, mode) in std::mem::take(&mut self.modes).into_iter().rev() {
            let set = self.open(&path).and_then(|place| Ok(place.set_mode(mode)?));
            failures.extend(set.err().map(|error| (path, error)));
        }
        store.go_on()?;
        let failure = |(path, error)| PathFailure { path, cause: format!("{error:#}") };
        Ok(failures.into_iter().map(failure).collect())
    }

    fn remove(&mut self, change: &Change) -> Result<()> {
        let (folder, name) = split(&change.path);
        let name = &*system_path(name);
        let place = self.writable(folder)?;
        if is_folder(change.before.as_ref()) {
            place.remove_folder(name)?;
            self.modes.remove(&change.path);
        } else if self.require_copy(&place, name, change.before.as_ref())? {
            place.remove_file(name)?;
        }
        Ok(())
    }

    fn make(&mut self, path: &[u8], present: Option<&Entry>, wanted: &Entry) -> Result<()> {
        let (folder, name) = split(path);
        let name = &*system_path(name);
        let place = self.writable(folder)?;
        if wanted.kind == EntryKind::Folder {
            match place.make_folder(name, OWNER_ALL) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => drop(self.open(path)?),
                made => made?,
            }
            self.modes.insert(path.to_vec(), wanted.mode);
            return Ok(());
        }
        let draft = self.draft.clone();
        let draft = Path::new(&draft);
        let placed = self.write(&place, draft, name, wanted).and_then(|file| {
            self.require_copy(&place, name, present)?;
            file.map_or(Ok(()), |file| place.give_name(&file, draft))?;
            Ok(place.rename(draft, name)?)
        });
        placed.inspect_err(|_| drop(place.remove_file(draft)))
    }

    fn write(
        &self,
        place: &Place,
        draft: &Path,
        name: &Path,
        wanted: &Entry,
    ) -> Result<Option<File>> {
        let digest = &tree::digest(&wanted.digest)?;
        if wanted.kind == EntryKind::Link {
            place.make_link(draft, &self.objects.read(digest)?)?;
            return Ok(None);
        }
        let mut file = place.create(draft)?;
        self.objects.copy(digest, &mut file)?;
        place.finish(&file, name, wanted.mode)?;
        Ok(Some(file))
    }

    /// Fails unless the store can bring back what has this name now. Returns whether anything has.
    fn require_copy(
        &mut self,
        place: &Place,
        name: &Path,
        expected: Option<&Entry>,
    ) -> Result<bool> {
        let folder = place.folder();
        let stamp = match folder.look(name) {
            Err(ReadFailure::NotFound) => return Ok(false),
            looked => looked.ok().context("it could not be looked at")?,
        };
        let expected = tree::digest(&expected.context("something else is there now")?.digest)?;
        self.objects.copy(&expected, &mut io::sink()).context("what is there now is not saved")?;
        let unread = |_| anyhow!("it could not be read");
        let found = match stamp.kind {
            Kind::Link => Sha256::of(&folder.link_target(name).map_err(unread)?),
            Kind::File => {
                let mut file = folder.open_file(name).map_err(unread)?;
                objects::hash(&mut file, &mut self.buffer, &mut io::sink())??.0
            }
            Kind::Directory | Kind::Special => bail!(CHANGED),
        };
        ensure!(found == expected && folder.look(name) == Ok(stamp), CHANGED);
        Ok(true)
    }

    fn open(&self, path: &[u8]) -> Result<Place> {
        match self.top.descend(system_path(path)) {
            Ok(folder) => Ok(Place::new(folder)),
            Err(ReadFailure::Link) => bail!("a symbolic link is in the way"),
            Err(_) => bail!("its folder could not be opened"),
        }
    }

    /// Opens a folder, after making it if need be. If it is read-only, that is lifted until the end.
    fn writable(&mut self, path: &[u8]) -> Result<Place> {
        let place = match self.open(path) {
            Err(error) if !path.is_empty() => {
                let (above, name) = split(path);
                self.writable(above)?.make_folder(&system_path(name), 0o777).map_err(|_| error)?;
                self.open(path)?
            }
            opened => opened?,
        };
        if let Some(mode) = place.mode().filter(|mode| mode & OWNER_ALL != OWNER_ALL)
            && place.set_mode(mode | OWNER_ALL).is_ok()
        {
            self.modes.entry(path.to_vec()).or_insert(mode);
        }
        Ok(place)
    }
}
