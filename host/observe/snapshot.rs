//! Two passes over a project's inputs: one for the digests, and one to see that they still hold.
//!
//! With a digest cache, a stamp that it relies on stands for the file's bytes in both.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;

use anyhow::Result;

use super::digests::DigestCache;
use super::file::{CHUNK_BYTES, stream};
use super::folder::{Folder, Stamp, on_disk, split};
use super::parallel;
use super::progress::Progress;
use super::walk::{Found, Walk, look_below, walk};
use crate::cancel::Cancel;
use crate::engine::Engine;
use crate::engine::wit::snapshots::Times;
use crate::engine::wit::tree::{Content, Node, Scope, Snapshot};
use crate::engine::wit::types::ReadFailure;
use crate::hash::{self, Fingerprint, Sha256};

/// A job is small enough to share the work evenly, and large enough to reuse an open folder.
const JOB_FILES: usize = 64;
const JOB_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Digest,
    Verify,
}

pub struct Observed {
    pub snapshot: Snapshot,
    /// One for each entry.
    pub times: Vec<Times>,
    /// As [`Walk::stamps`], if nothing was touched meanwhile.
    pub stamps: Option<u128>,
}

/// A cancelled snapshot is incomplete, so the evaluator refuses it.
pub fn snapshot(engine: &mut Engine, scope: &Scope, reader: &Reader<'_>) -> Result<Observed> {
    let list = || Ok((walk(engine, reader.target, scope, reader.cancel, reader.progress)?, ()));
    Ok(reader.both_passes(list, scope.max_listed as usize, None::<fn(&()) -> bool>)?.0)
}

impl Observed {
    fn of(walk: Walk, changed: Vec<String>) -> Self {
        let stamps = walk.stamps.filter(|_| !walk.failed);
        let no_times = Times { modified: 0, changed: 0 };
        let times = walk.found.iter().map(|it| it.stamp.map_or(no_times, Stamp::times)).collect();
        let entries = walk.found.into_iter().map(|found| found.entry).collect();
        Self { snapshot: Snapshot { entries, changed }, times, stamps }
    }
}

/// A walk goes on past a name that is not UTF-8 only if it is excluded.
fn is_excluded(node: &Node) -> bool {
    matches!(node, Node::Skipped | Node::ForeignName(_))
}

fn differences(first: &Walk, second: &Walk, second_pass: Pass) -> Vec<String> {
    fn compared(
        walk: &Walk,
        pass: Pass,
    ) -> impl Iterator<Item = (&str, (Option<&Node>, bool, u128))> {
        walk.found.iter().filter(|found| !is_excluded(&found.entry.node)).map(move |found| {
            let state = match &found.entry.node {
                Node::File(file) if pass == Pass::Verify => {
                    (None, file.executable, found.fingerprint)
                }
                other => (Some(other), false, 0),
            };
            (found.entry.path.as_str(), state)
        })
    }
    let compared = |walk| compared(walk, second_pass);
    if compared(first).eq(compared(second)) {
        return Vec::new();
    }
    let mut unmatched: BTreeMap<_, _> = compared(first).collect();
    let changed = compared(second).filter(|(path, state)| unmatched.remove(path) != Some(*state));
    let mut paths: Vec<_> = changed.map(|(path, _)| path.to_owned()).collect();
    paths.extend(unmatched.into_keys().map(str::to_owned));
    paths
}

pub struct Reader<'a> {
    pub target: &'a Folder,
    pub cancel: &'a Cancel,
    pub progress: &'a Progress,
    pub digests: &'a DigestCache,
}

/// One thread's buffer, and the folder that it last read in.
struct ThreadState<'a> {
    buffer: Vec<u8>,
    open: LastFolder,
    advance: &'a (dyn Fn(usize) + Sync),
}

struct LastFolder(Option<(String, Folder)>);

impl LastFolder {
    fn folder(&mut self, target: &Folder, path: &str) -> Result<&Folder, ReadFailure> {
        self.0.take_if(|(open, _)| open != path);
        let (_, folder) = match &mut self.0 {
            Some(open) => open,
            closed => closed.insert((path.to_owned(), target.descend(on_disk(path))?)),
        };
        Ok(folder)
    }
}

impl Reader<'_> {
    /// `list` finds the entries, and returns what guided it. `still_holds` asks that guide again.
    pub(super) fn both_passes<Guide: Sync>(
        &self,
        mut list: impl FnMut() -> Result<(Walk, Guide)>,
        max_listed: usize,
        still_holds: Option<impl Fn(&Guide) -> bool + Sync>,
    ) -> Result<(Observed, Guide)> {
        let mut observe = |pass| list().map(|(walk, guide)| (self.read(walk, pass), guide));
        let (mut first, guide) = observe(Pass::Digest)?;
        let is_done = first.failed
            || thread::scope(|scope| {
                let asking = still_holds.as_ref().map(|still_holds| {
                    thread::Builder::new().spawn_scoped(scope, || still_holds(&guide))
                });
                self.finds_untouched(&mut first, max_listed)
                    && asking.is_none_or(|it| it.is_ok_and(|it| it.join().unwrap_or(false)))
            });
        if is_done {
            return Ok((Observed::of(first, Vec::new()), guide));
        }
        // Only a new walk can tell a change from a touch, or from a new path that is excluded.
        // A file that the cache spared has no fingerprint to compare.
        let pass = if self.digests.is_on() { Pass::Digest } else { Pass::Verify };
        let (second, second_guide) = observe(pass)?;
        first.stamps = None;
        if second.failed {
            return Ok((Observed::of(second, Vec::new()), second_guide));
        }
        let changed = differences(&first, &second, pass);
        // A touch counts for whoever compares times.
        let latest = second.found.iter().filter_map(|found| found.stamp);
        let stamps = first.found.iter_mut().filter_map(|found| found.stamp.as_mut());
        stamps.zip(latest).for_each(|(stamp, latest)| *stamp = latest);
        Ok((Observed::of(first, changed), guide))
    }

    fn read(&self, mut walk: Walk, pass: Pass) -> Walk {
        if walk.failed {
            return walk;
        }
        self.visit(&mut walk, pass, |state, found| {
            let Some(stamp) = found.stamp else { return };
            let mut digest = self.digests.get(stamp);
            if digest.is_none() {
                let may_learn = self.digests.may_learn(stamp, || {
                    let (parent, name) = split(&found.entry.path);
                    state.open.folder(self.target, parent).ok()?.open_file(&on_disk(name)).ok()
                });
                let mut hasher = (pass == Pass::Digest).then(Sha256::new);
                match self.read_file(state, &found.entry.path, stamp, hasher.as_mut()) {
                    Ok(fingerprint) => found.fingerprint = fingerprint,
                    Err(failure) => return found.entry.node = Node::Failed(failure),
                }
                digest = hasher.map(Sha256::finish);
                digest.filter(|_| may_learn).inspect(|digest| self.digests.learn(stamp, *digest));
            }
            if let (Node::File(file), Some(digest)) = (&mut found.entry.node, digest) {
                file.content = Content::Digest(hash::hex(&digest));
            }
        });
        walk.failed = walk
            .found
            .iter()
            .any(|found| found.stamp.is_some() && matches!(found.entry.node, Node::Failed(_)));
        walk
    }

    /// The usual second pass: every name, link and byte again, with no need to ask what to enter.
    fn finds_untouched(&self, walk: &mut Walk, max_listed: usize) -> bool {
        let untouched = AtomicBool::new(true);
        self.visit(walk, Pass::Verify, |state, found| {
            if untouched.load(Ordering::Relaxed) && !self.is_untouched(state, found, max_listed) {
                untouched.store(false, Ordering::Relaxed);
            }
        });
        untouched.into_inner()
    }

    fn is_untouched(&self, state: &mut ThreadState<'_>, found: &Found, max_listed: usize) -> bool {
        let path = &found.entry.path;
        let fingerprint = match (&found.entry.node, found.stamp) {
            (node, _) if is_excluded(node) => return true,
            (Node::Directory, _) => {
                let names = self
                    .target
                    .descend(on_disk(path))
                    .and_then(|it| it.sorted_names(max_listed + 1));
                names.map(|names| Fingerprint::of_names(names.iter()))
            }
            (_, Some(stamp)) if self.digests.relies_on(stamp) => {
                let (parent, name) = split(path);
                let folder = state.open.folder(self.target, parent);
                return folder.and_then(|folder| folder.look(&on_disk(name))) == Ok(stamp);
            }
            (_, Some(stamp)) => self.read_file(state, path, stamp, None),
            (_, None) => return look_below(self.target, path) == found.entry,
        };
        fingerprint == Ok(found.fingerprint)
    }

    /// Hands out every entry, on all cores.
    fn visit(
        &self,
        walk: &mut Walk,
        pass: Pass,
        each: impl Fn(&mut ThreadState<'_>, &mut Found) + Sync,
    ) {
        let total: u64 = walk.found.iter().map(size).sum();
        let done = AtomicU64::new(0);
        let verb = if pass == Pass::Digest { "hashing" } else { "verifying" };
        let advance = &|bytes: usize| {
            let done = done.fetch_add(bytes as u64, Ordering::Relaxed);
            self.progress
                .show(|| format!("{verb}: {} of {} MB", done / 1_000_000, total / 1_000_000));
        };
        let state =
            || ThreadState { buffer: vec![0; CHUNK_BYTES], open: LastFolder(None), advance };
        parallel::for_each(jobs(&mut walk.found).into_iter(), state, |state, job| {
            job.iter_mut().for_each(|found| each(state, found));
        });
    }

    /// Returns the file's fingerprint.
    fn read_file(
        &self,
        state: &mut ThreadState<'_>,
        path: &str,
        stamp: Stamp,
        mut digest: Option<&mut Sha256>,
    ) -> Result<u128, ReadFailure> {
        let go_on = || if self.cancel.is_cancelled() { Err(ReadFailure::Other) } else { Ok(()) };
        go_on()?;
        let (parent, name) = split(path);
        let folder = state.open.folder(self.target, parent)?;
        let mut fingerprint = Fingerprint::new();
        stream(folder, &on_disk(name), stamp, &mut state.buffer, |chunk| {
            if let Some(digest) = &mut digest {
                digest.update(chunk);
            }
            fingerprint.update(chunk);
            (state.advance)(chunk.len());
            go_on()
        })?;
        Ok(fingerprint.finish())
    }
}

fn size(found: &Found) -> u64 {
    found.stamp.map_or(0, |stamp| stamp.size)
}

fn jobs(mut found: &mut [Found]) -> Vec<&mut [Found]> {
    let mut jobs = Vec::new();
    while !found.is_empty() {
        let mut bytes = 0;
        let has_room = |next: &&Found| {
            let before = bytes;
            bytes += size(next);
            before < JOB_BYTES
        };
        let count = found.iter().take(JOB_FILES).take_while(has_room).count();
        let (job, rest) = found.split_at_mut(count);
        jobs.push(job);
        found = rest;
    }
    jobs
}

#[cfg(test)]
mod tests;
