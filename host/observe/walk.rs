//! Listing a project's inputs a level at a time. The evaluator says what to enter.

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use twox_hash::XxHash3_128;

use super::digests::DigestCache;
use super::folder::{Folder, Kind, Stamp, on_disk, split};
use super::parallel;
use super::progress::Progress;
use crate::cancel::Cancel;
use crate::engine::Engine;
use crate::engine::wit::sources::Listed;
use crate::engine::wit::tree::{Content, Entry, File, Node, Scope, Step, Tally};
use crate::engine::wit::types::ReadFailure;
use crate::hash::Fingerprint;

const OWNER_EXECUTE: u32 = 0o100;
/// A level's paths and link targets can run to gigabytes, so they are made and judged in batches.
const BATCH_BYTES: usize = 8 << 20;
const JOB_PATHS: usize = 256;

/// An entry, with what is needed to read it.
pub struct Found {
    pub entry: Entry,
    /// Only for a file that is to be read.
    pub stamp: Option<Stamp>,
    /// Of a file's content, or of a directory's names.
    pub fingerprint: u128,
}

pub struct Walk {
    /// Level by level, then by folder and name, so that two walks of one tree are equal.
    pub found: Vec<Found>,
    /// The walk was stopped, or something could not be listed or read.
    pub failed: bool,
    /// For listed paths whose stamps can all be relied on, what [`stamps_of`] gave for them.
    pub stamps: Option<u128>,
}

type Looked = (Entry, Option<Stamp>);
type Child = (OsString, Result<Stamp, ReadFailure>);

pub fn walk(
    engine: &mut Engine,
    target: &Folder,
    scope: &Scope,
    cancel: &Cancel,
    progress: &Progress,
) -> Result<Walk> {
    let mut walk = Walk { found: Vec::new(), failed: false, stamps: None };
    let mut tally =
        Tally { entries: 0, excluded: 0, file_bytes: 0, path_bytes: 0, matching_work: 0 };
    let mut entered = Vec::new();
    let mut level: Box<dyn Iterator<Item = Looked>> =
        Box::new(scope.roots.iter().map(|root| look_at(target, root)));
    loop {
        let (mut batch, stamps) = next_batch(&mut level);
        if batch.is_empty() {
            if entered.is_empty() {
                return Ok(walk);
            }
            let listings = walk.list(target, &entered, scope.max_listed as usize + 1, progress);
            entered.clear();
            level = Box::new(listings.into_iter().flat_map(|(parent, children)| {
                children.into_iter().map(move |it| child(target, &parent, it))
            }));
            continue;
        }
        if cancel.is_cancelled() {
            // Left as they are, unlisted directories would pass for empty ones.
            batch.iter_mut().for_each(|entry| entry.node = Node::Failed(ReadFailure::Other));
            return Ok(walk.stopped_at(batch));
        }
        let selection = engine.tree(|it, store| it.call_select(store, scope, tally, &batch))?;
        let Some(selection) = selection else { return Ok(walk.stopped_at(batch)) };
        tally = selection.tally;
        for ((mut entry, stamp), step) in batch.into_iter().zip(stamps).zip(selection.steps) {
            match step {
                Step::Enter => entered.push(walk.found.len()),
                Step::Skip => entry.node = Node::Skipped,
                Step::Read | Step::Keep => {}
            }
            let stamp = stamp.filter(|_| step == Step::Read);
            walk.found.push(Found { entry, stamp, fingerprint: 0 });
        }
    }
}

/// Looks at each listed path, on all cores. It is `failed` if the files are too large to read.
pub fn look_at_all(target: &Folder, listed: Listed, digests: &DigestCache) -> Walk {
    let unseen = |path| Entry { path, node: Node::Failed(ReadFailure::Other) };
    let mut found: Vec<_> =
        listed.paths.into_iter().map(|path| Found::unread(unseen(path))).collect();
    let are_reliable = AtomicBool::new(digests.is_on());
    let stamps = look_at_each(
        target,
        &mut found,
        |found| &found.entry.path,
        |found, stamp| {
            found.settle(target, stamp);
            let is_absent = |failure| matches!(failure, ReadFailure::NotFound | ReadFailure::Link);
            if !stamp.map_or_else(is_absent, |stamp| digests.relies_on(stamp)) {
                are_reliable.store(false, Ordering::Relaxed);
            }
        },
    );
    let sizes = || found.iter().filter_map(|found| Some(found.stamp?.size));
    let failed = sizes().any(|size| size > listed.max_file_bytes)
        || sizes().fold(0, u64::saturating_add) > listed.max_total_bytes;
    Walk { found, failed, stamps: are_reliable.into_inner().then_some(stamps) }
}

/// One number that stands for what is at each of these paths, by its stamp alone.
pub fn stamps_of(target: &Folder, paths: &mut [&str]) -> u128 {
    look_at_each(target, paths, |path| path, |_, _| {})
}

fn look_at_each<T: Send>(
    target: &Folder,
    items: &mut [T],
    path: impl Fn(&T) -> &str + Sync,
    take: impl Fn(&mut T, Result<Stamp, ReadFailure>) + Sync,
) -> u128 {
    let sum = Mutex::new(0_u128);
    parallel::for_each(items.chunks_mut(JOB_PATHS).enumerate(), Vec::new, |seen, (number, job)| {
        seen.clear();
        for siblings in job.chunk_by_mut(|one, next| split(path(one)).0 == split(path(next)).0) {
            let mut folder = None;
            for item in siblings {
                let (parent, name) = split(path(item));
                let folder = folder.get_or_insert_with(|| target.descend(on_disk(parent)));
                let folder = folder.as_ref().map_err(|failure| *failure);
                let stamp = folder.and_then(|folder| folder.look(&on_disk(name)));
                seen.push(stamp.map_or_else(|failure| [failure as u8; 40], Stamp::key));
                take(item, stamp);
            }
        }
        let of_job = XxHash3_128::oneshot_with_seed(number as u64, seen.as_flattened());
        let mut sum = sum.lock().unwrap_or_else(PoisonError::into_inner);
        *sum = sum.wrapping_add(of_job);
    });
    sum.into_inner().unwrap_or_else(PoisonError::into_inner)
}

impl Found {
    fn unread(entry: Entry) -> Self {
        Self { entry, stamp: None, fingerprint: 0 }
    }

    /// Takes what is at a listed path.
    fn settle(&mut self, target: &Folder, stamp: Result<Stamp, ReadFailure>) {
        let path = &self.entry.path;
        let node = stamp.and_then(|stamp| match stamp.kind {
            Kind::Directory if !target.descend(on_disk(path))?.sorted_names(1)?.is_empty() => {
                Err(ReadFailure::Directory)
            }
            _ => node(target, path, stamp),
        });
        self.entry.node = node.unwrap_or_else(Node::Failed);
        self.stamp = stamp.ok().filter(|stamp| stamp.kind == Kind::File);
        self.fingerprint = Fingerprint::of_names([].iter());
    }
}

fn next_batch(level: impl Iterator<Item = Looked>) -> (Vec<Entry>, Vec<Option<Stamp>>) {
    let (mut batch, mut stamps, mut bytes) = (Vec::new(), Vec::new(), 0);
    for (entry, stamp) in level {
        bytes += entry.path.len() + if let Node::Link(to) = &entry.node { to.len() } else { 0 };
        batch.push(entry);
        stamps.push(stamp);
        if bytes >= BATCH_BYTES {
            break;
        }
    }
    (batch, stamps)
}

impl Walk {
    fn stopped_at(mut self, batch: Vec<Entry>) -> Self {
        self.found.extend(batch.into_iter().map(Found::unread));
        Self { failed: true, ..self }
    }

    /// The path and the children of each of these entries. Listing ends once `most` are known.
    fn list(
        &mut self,
        target: &Folder,
        entered: &[usize],
        most: usize,
        progress: &Progress,
    ) -> Vec<(String, Vec<Child>)> {
        let known = AtomicUsize::new(self.found.len());
        let mut listings: Vec<_> = entered.iter().map(|_| Ok(Vec::new())).collect();
        parallel::for_each(
            entered.iter().zip(&mut listings),
            || (),
            |(), (&index, listing)| {
                let Some(found) = self.found.get(index) else { return };
                let so_far = known.load(Ordering::Relaxed);
                progress.show(|| format!("listing: {so_far} entries"));
                *listing = children(target, &found.entry.path, most.saturating_sub(so_far));
                known.fetch_add(listing.as_ref().map_or(0, Vec::len), Ordering::Relaxed);
            },
        );
        let listed = entered.iter().zip(listings).filter_map(|(&index, listing)| {
            let Found { entry, fingerprint, .. } = self.found.get_mut(index)?;
            let children = listing.inspect_err(|failure| {
                entry.node = Node::Failed(*failure);
                self.failed = true;
            });
            let children = children.ok()?;
            *fingerprint = Fingerprint::of_names(children.iter().map(|(name, _)| name));
            Some((entry.path.clone(), children))
        });
        listed.collect()
    }
}

fn children(target: &Folder, path: &str, most: usize) -> Result<Vec<Child>, ReadFailure> {
    let folder = target.descend(path)?;
    let stamped = folder.sorted_names(most)?.into_iter().map(|name| {
        let stamp = folder.look(name.as_ref());
        (name, stamp)
    });
    Ok(stamped.collect())
}

fn child(target: &Folder, parent: &str, (name, stamp): Child) -> Looked {
    match name.into_string() {
        Ok(name) if parent == "." => looked(target, name, stamp),
        Ok(name) => looked(target, [parent, "/", &name].concat(), stamp),
        Err(name) => {
            let node = Node::ForeignName(name.into_encoded_bytes());
            (Entry { path: parent.to_owned(), node }, None)
        }
    }
}

/// What is at `path`, following no link in any part of it.
pub fn look_below(target: &Folder, path: &str) -> Entry {
    look_at(target, path).0
}

fn look_at(target: &Folder, path: &str) -> Looked {
    let (folder, name) = split(path);
    looked(
        target,
        path.to_owned(),
        target.descend(on_disk(folder)).and_then(|folder| folder.look(&on_disk(name))),
    )
}

fn looked(target: &Folder, path: String, stamp: Result<Stamp, ReadFailure>) -> Looked {
    let node = stamp.and_then(|stamp| node(target, &path, stamp)).unwrap_or_else(Node::Failed);
    (Entry { path, node }, stamp.ok())
}

fn node(target: &Folder, path: &str, stamp: Stamp) -> Result<Node, ReadFailure> {
    Ok(match stamp.kind {
        Kind::Directory => Node::Directory,
        Kind::Link => {
            let (folder, name) = split(path);
            Node::Link(target.descend(on_disk(folder))?.link_target(&on_disk(name))?)
        }
        Kind::Special => Node::Special,
        Kind::File => Node::File(File {
            size: stamp.size,
            executable: stamp.mode & OWNER_EXECUTE != 0,
            content: Content::Unread,
        }),
    })
}
