//! One project's store of checkpoints.
//!
//! A checkpoint is a tree of objects, each known by its SHA-256: a file's bytes, a link's target, or a
//! folder's entries. Checkpoints therefore share whatever did not change. The store's folder holds
//! `index` and `data.N` for the objects, `list` for the checkpoints, and the digest caches.

mod collect;
mod compare;
mod ignored;
mod list;
mod objects;
mod place;
mod restore;
mod survey;
mod take;
mod tree;

use std::fs::File;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use self::objects::Objects;
use crate::cancel::Cancel;
use crate::engine::wit::checkpoints::{CheckpointEffect, StoreReply, StoreRequest};
use crate::state;

const LOCK_RETRY: Duration = Duration::from_millis(3);

struct Store<'a> {
    folder: &'a Path,
    lock: &'a Path,
    max_wait: Duration,
    cancel: &'a Cancel,
}

pub fn perform(effect: &CheckpointEffect, cancel: &Cancel) -> Result<StoreReply> {
    let store = &Store {
        folder: effect.store.as_ref(),
        lock: effect.lock.as_ref(),
        max_wait: Duration::from_millis(effect.max_wait_ms.into()),
        cancel,
    };
    Ok(match &effect.request {
        StoreRequest::Take(request) => StoreReply::Taken(take::take(store, request)?),
        StoreRequest::ListAll => StoreReply::Listed(list::listing(store.folder)?),
        StoreRequest::Compare(request) => {
            StoreReply::Changes(store.reading(|objects| compare::compare(objects, request))?)
        }
        StoreRequest::Read(digests) => StoreReply::Contents(store.reading(|objects| {
            digests.iter().map(|digest| objects.read(&tree::digest(digest)?)).collect()
        })?),
        StoreRequest::Restore(request) => StoreReply::Failures(restore::restore(store, request)?),
        StoreRequest::Extract(request) => StoreReply::Failures(restore::extract(store, request)?),
        StoreRequest::Collect(request) => StoreReply::Listed(collect::collect(store, request)?),
    })
}

impl Store<'_> {
    fn lock(&self) -> Result<File> {
        let started = Instant::now();
        loop {
            if let Some(lock) = state::lock(self.lock, false, self.cancel)? {
                return Ok(lock);
            }
            self.go_on()?;
            ensure!(started.elapsed() < self.max_wait, "another process keeps the store locked");
            thread::sleep(LOCK_RETRY);
        }
    }

    fn go_on(&self) -> Result<()> {
        ensure!(!self.cancel.is_cancelled(), "cancelled");
        Ok(())
    }

    /// A reader needs the lock only to open the store, since no object is ever moved within a file.
    fn reading<T>(&self, work: impl FnOnce(&Objects) -> Result<T>) -> Result<T> {
        let objects = self.lock().and_then(|_lock| Objects::open(self.folder))?;
        let result = work(&objects);
        if objects.has_damage() {
            let _ = self.lock().and_then(|_lock| objects.forget_damaged());
        }
        result
    }
}
