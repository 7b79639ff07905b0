//! Forgetting checkpoints, and dropping the objects that no other checkpoint holds.

use std::collections::HashSet;

use anyhow::Result;

use super::objects::Objects;
use super::{Store, list, tree};
use crate::engine::wit::checkpoints::{CollectRequest, EntryKind, ListedCheckpoint, StoreListing};
use crate::hash::Digest;
use crate::state;

/// All live objects are copied to drop any, so that waits until one part in so many is dead.
const DEAD_SHARE: u64 = 4;

#[derive(Default)]
struct Live {
    objects: HashSet<Digest>,
    /// Apart from the objects, since an empty file and an empty folder are the same object.
    entered: HashSet<Digest>,
    bytes: u64,
}

pub fn collect(store: &Store<'_>, request: &CollectRequest) -> Result<StoreListing> {
    let _lock = store.lock()?;
    let objects = Objects::open(store.folder)?;
    let mut checkpoints = list::listing(store.folder)?.checkpoints;
    let mut forgotten =
        HashSet::<&String>::from_iter(request.forget.iter().chain(&request.if_room));
    let mut live = Live::default();
    for checkpoint in checkpoints.iter().filter(|checkpoint| !forgotten.contains(&checkpoint.id)) {
        store.go_on()?;
        live.add(&objects, checkpoint);
    }
    for id in &request.if_room {
        let Some(checkpoint) = checkpoints.iter().find(|known| known.id == *id) else { continue };
        store.go_on()?;
        let bytes_before = live.bytes;
        let added = live.add(&objects, checkpoint);
        if live.bytes > request.max_bytes.max(bytes_before) {
            added.iter().for_each(|digest| _ = live.objects.remove(digest));
            live.bytes = bytes_before;
            break;
        }
        forgotten.remove(id);
    }
    checkpoints.retain(|checkpoint| !forgotten.contains(&checkpoint.id));
    if checkpoints.is_empty() {
        drop(objects);
        state::remove(store.folder)?;
    } else {
        list::replace(store.folder, &checkpoints)?;
        let dead = objects.bytes().saturating_sub(live.bytes);
        let is_needed = objects.bytes() > request.max_bytes && live.bytes <= request.max_bytes;
        if is_needed || dead * DEAD_SHARE > objects.bytes() {
            objects.keep_only(&live.objects, store.cancel)?;
        }
    }
    Ok(list::listing(store.folder)?)
}

impl Live {
    /// Returns the objects that were not live before. A damaged folder holds nothing that can be reached.
    fn add(&mut self, objects: &Objects, checkpoint: &ListedCheckpoint) -> Vec<Digest> {
        let tops =
            checkpoint.repositories.iter().map(|saved| &saved.tree).chain([&checkpoint.tree]);
        let mut folders = Vec::from_iter(tops.filter_map(|top| tree::digest(top).ok()));
        let mut added = Vec::new();
        while let Some(folder) = folders.pop() {
            if !self.entered.insert(folder) {
                continue;
            }
            let entries = tree::entries(objects, &folder).unwrap_or_default();
            let saved = entries.iter().map(|(_, entry)| entry).filter(|entry| entry.is_saved());
            let inner = saved.clone().filter(|entry| entry.kind == EntryKind::Folder);
            folders.extend(inner.map(|entry| entry.digest));
            for digest in saved.map(|entry| entry.digest).chain([folder]) {
                if self.objects.insert(digest) {
                    self.bytes += objects.size_of(&digest).unwrap_or_default();
                    added.push(digest);
                }
            }
        }
        added
    }
}
