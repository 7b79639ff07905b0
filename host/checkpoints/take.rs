//! Taking a checkpoint: survey the tree, and then store, under the lock, whatever the store lacks.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::OnceLock;
use std::thread;

use anyhow::{Context, Result};

use super::objects::{self, Objects, Writer};
use super::survey::{Item, Rules, Survey};
use super::tree::{join, system_path};
use super::{Store, list};
use crate::engine::wit::checkpoints::{
    Bounds, EntryKind, ListedCheckpoint, Omission, SavedRepository, TakeRequest, Taken,
};
use crate::engine::wit::types::ReadFailure;
use crate::hash::{self, Digest, Sha256};
use crate::observe::{CHUNK_BYTES, DigestCache, Folder, Stamp, parallel, probe};
use crate::state;

const JOB_FILES: usize = 128;
const ID_BYTES: usize = 5;

pub fn take(store: &Store<'_>, request: &TakeRequest) -> Result<Taken> {
    // The state folder must exist before the survey can tell whether it lies in the project.
    state::make_folder_of(store.lock)?;
    let rules = Rules::new(request, store.cancel);
    let is_partial = !request.only.is_empty();
    let open_cache = || match is_partial {
        true => DigestCache::default(),
        false => DigestCache::open(&store.folder.join("digests")),
    };
    let (files, meanwhile) = thread::scope(|scope| {
        let witness = || Vec::from_iter(request.witnesses.iter().map(|run| rules.witness(run)));
        let other = thread::Builder::new().spawn_scoped(scope, move || (open_cache(), witness()));
        (Survey::of_project(&rules), other.ok().and_then(|thread| thread.join().ok()))
    });
    let (digests, witnessed) = meanwhile.unwrap_or_else(|| (open_cache(), Vec::new()));
    let mut files = files?;
    let histories = request.history.map(|bounds| histories(store, request, &files, bounds));

    let _lock = store.lock()?;
    let objects = Objects::open(store.folder)?;
    let writer = objects.writer()?;
    let top = save(store, &mut files, &writer, &digests)?;
    digests.save();
    let mut repositories = Vec::new();
    if let Some(histories) = histories {
        let digests = DigestCache::open(&store.folder.join("git-digests"));
        for (git_folder, mut survey) in histories {
            let tree = hash::hex(&save(store, &mut survey, &writer, &digests)?);
            repositories.extend(is_whole(&survey).then_some(SavedRepository { git_folder, tree }));
        }
        digests.save();
    }
    let mut bytes = writer.finish()?;
    let mut tree = hash::hex(&top);
    // These files are about to be destroyed, so a copy that the store had is not taken on trust.
    if is_partial && has_damaged_copy(store, &objects, &files, top)? {
        objects.forget_damaged()?;
        let objects = Objects::open(store.folder)?;
        let writer = objects.writer()?;
        tree = hash::hex(&save(store, &mut files, &writer, &digests)?);
        bytes = writer.finish()?;
    }

    let at_ms = probe::now_ms();
    let label = request.label.clone().unwrap_or_default();
    let unique = Sha256::of(format!("{tree} {at_ms} {} {label}", std::process::id()).as_bytes());
    let id = hash::hex(unique.split_at(ID_BYTES).0);
    let checkpoint = ListedCheckpoint { id, at_ms, label, tree, repositories, witnessed };
    let count = if request.label.is_some() { list::append(store.folder, &checkpoint)? } else { 0 };
    if is_partial {
        objects.sync()?;
        list::sync(store.folder)?;
    }
    Ok(Taken { checkpoint, omissions: omissions(&files), count: count as u32, bytes })
}

fn has_damaged_copy(
    store: &Store<'_>,
    objects: &Objects,
    survey: &Survey,
    top: Digest,
) -> Result<bool> {
    let saved = survey.items().map(|(_, item)| item.entry).filter(|entry| entry.is_saved());
    for digest in saved.map(|entry| entry.digest).chain([top]) {
        store.go_on()?;
        if objects.size_of(&digest).is_some()
            && let Err(error) = objects.copy(&digest, &mut io::sink())
            && !objects.has_damage()
        {
            return Err(error);
        }
    }
    Ok(objects.has_damage())
}

/// Each git folder that fits into what those before it have left of the bounds.
fn histories(
    store: &Store<'_>,
    request: &TakeRequest,
    files: &Survey,
    mut room: Bounds,
) -> Vec<(String, Survey)> {
    let mut folders = request.git_folders.clone();
    for (listing, item) in files.items().filter(|(_, item)| item.entry.kind == EntryKind::GitFolder)
    {
        let below = String::from_utf8(join(&listing.path, item.name.as_encoded_bytes()));
        let folder =
            below.map(|below| format!("{}/{below}", request.project.trim_end_matches('/')));
        folders.extend(folder.ok().filter(|folder| !request.git_folders.contains(folder)));
    }
    let fitting = |folder: String| {
        let survey = Survey::of_git_folder(Path::new(&folder), &room, store.cancel).ok();
        let survey = survey.filter(is_whole)?;
        room.total_bytes -= survey.items().map(|(_, item)| item.entry.size).sum::<u64>();
        room.paths -= survey.items().count() as u32;
        Some((folder, survey))
    };
    folders.into_iter().filter_map(fitting).collect()
}

/// A daemon's socket is no part of the history.
fn is_whole(survey: &Survey) -> bool {
    survey.items().all(|(_, item)| item.entry.is_saved() || item.entry.kind == EntryKind::Special)
}

fn omissions(survey: &Survey) -> Vec<Omission> {
    let is_omitted = |item: &Item| !item.entry.is_saved() && item.entry.kind != EntryKind::NotAsked;
    let omitted = survey.items().filter(|(_, item)| is_omitted(item));
    omitted
        .map(|(listing, item)| Omission {
            path: join(&listing.path, item.name.as_encoded_bytes()),
            kind: item.entry.kind,
            is_ignored: item.entry.is_ignored,
        })
        .collect()
}

/// Stores the files and then the folders, and returns the top folder's digest.
fn save(
    store: &Store<'_>,
    survey: &mut Survey,
    writer: &Writer<'_>,
    digests: &DigestCache,
) -> Result<Digest> {
    let failure = OnceLock::new();
    let jobs = survey.listings.iter_mut().flat_map(|listing| {
        let path = listing.path.as_slice();
        listing.items.chunks_mut(JOB_FILES).map(move |items| (path, items))
    });
    let top = &survey.top;
    parallel::for_each(
        Vec::from_iter(jobs).into_iter(),
        || vec![0; CHUNK_BYTES],
        |buffer, (path, items)| {
            let mut saver = Saver { top, path, folder: None, writer, digests, buffer };
            for item in items {
                if failure.get().is_none()
                    && !store.cancel.is_cancelled()
                    && let Err(error) = saver.save(item)
                {
                    let _ = failure.set(error);
                }
            }
        },
    );
    store.go_on()?;
    failure.into_inner().map_or(Ok(()), Err)?;

    let mut top = None;
    let mut object = Vec::new();
    for at in (0..survey.listings.len()).rev() {
        let Some(listing) = survey.listings.get(at) else { continue };
        object.clear();
        for item in listing.items.iter().filter(|item| !is_gone(item)) {
            item.entry.encode(item.name.as_encoded_bytes(), &mut object);
        }
        let digest = writer.add(&object)?;
        match survey.item(listing.parent) {
            Some(item) => item.entry.digest = digest,
            None => top = Some(digest),
        }
    }
    top.context("its folder was not listed")
}

/// It was removed between the survey and the read.
fn is_gone(item: &Item) -> bool {
    item.entry.is_saved() && item.stamp.is_none()
}

/// Saves files of one folder, which is opened only if one of them has to be read.
struct Saver<'a, 'o> {
    top: &'a Folder,
    path: &'a [u8],
    folder: Option<Result<Folder, ReadFailure>>,
    writer: &'a Writer<'o>,
    digests: &'a DigestCache,
    buffer: &'a mut [u8],
}

impl Saver<'_, '_> {
    /// The error is the store's. A file that cannot be read is only left out.
    fn save(&mut self, item: &mut Item) -> io::Result<()> {
        let (EntryKind::File | EntryKind::Link, Some(stamp)) = (item.entry.kind, item.stamp) else {
            return Ok(());
        };
        if let Some(digest) = self.digests.get(stamp).filter(|digest| self.writer.had(digest)) {
            item.entry.digest = digest;
            return Ok(());
        }
        let folder = self.folder.get_or_insert_with(|| self.top.descend(system_path(self.path)));
        let folder = folder.as_ref().map_err(|failure| *failure);
        let name = Path::new(&item.name);
        let saved = if item.entry.kind == EntryKind::Link {
            match folder.and_then(|folder| folder.link_target(name)) {
                Ok(target) => Ok((self.writer.add(&target)?, 0)),
                Err(failure) => Err(failure),
            }
        } else {
            match folder.and_then(|folder| folder.open_file(name)) {
                Ok(file) => self.save_file(file, stamp)?,
                Err(failure) => Err(failure),
            }
        };
        match saved {
            Ok((digest, size)) => (item.entry.digest, item.entry.size) = (digest, size),
            Err(ReadFailure::NotFound) => item.stamp = None,
            Err(_) => item.leave_out(EntryKind::Unreadable),
        }
        Ok(())
    }

    /// A file that is being written to is saved as it was read, which is the best copy to be had.
    fn save_file(
        &mut self,
        mut file: File,
        listed: Stamp,
    ) -> io::Result<Result<(Digest, u64), ReadFailure>> {
        let before = match Stamp::of(&file).and_then(Stamp::require_file) {
            Ok(stamp) => stamp,
            Err(failure) => return Ok(Err(failure)),
        };
        // It was held to the bounds at the size that it had then.
        if before.size > listed.size.saturating_mul(2).max(CHUNK_BYTES as u64) {
            return Ok(Err(ReadFailure::Changed));
        }
        let may_learn = self.digests.may_learn(before, || Some(&file));
        let whole = self.buffer.get_mut(..before.size as usize);
        let saved = match whole.and_then(|whole| file.read_exact(whole).ok().map(|()| whole)) {
            Some(content) => (self.writer.add(content)?, before.size),
            None => {
                file.rewind()?;
                let source = &mut (&file).take(before.size);
                let Ok(expected) = objects::hash(source, self.buffer, &mut io::sink())? else {
                    return Ok(Err(ReadFailure::Other));
                };
                file.rewind()?;
                self.writer.add_from(expected, &mut (&file).take(before.size), self.buffer)?
            }
        };
        if may_learn && Stamp::of(&file) == Ok(before) && saved.1 == before.size {
            self.digests.learn(before, saved.0);
        }
        Ok(Ok(saved))
    }
}
