//! Two passes over a project's inputs: one for the digests, and one to see that they still hold.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;

use super::file::{CHUNK_BYTES, stream};
use super::folder::{Folder, Stamp, split};
use super::hash::{Fingerprint, Sha256};
use super::parallel;
use super::progress::Progress;
use super::walk::{Found, Walk, walk};
use crate::cancel::Cancel;
use crate::sandbox::Sandbox;
use crate::sandbox::wit::tree::{Content, Node, Scope, Snapshot};
use crate::sandbox::wit::types::ReadFailure;

/// A job is small enough to share the work evenly, and large enough to reuse an open folder.
const JOB_FILES: usize = 64;
const JOB_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Digest,
    Verify,
}

/// A cancelled snapshot is incomplete, so the evaluator refuses it.
pub fn snapshot(
    sandbox: &mut Sandbox,
    target: &Folder,
    scope: &Scope,
    cancel: &Cancel,
    progress: &Progress,
) -> Result<Snapshot> {
    let reader = Reader { target, cancel, progress, seed: RandomState::new().hash_one(()) };
    both_passes(|pass| Ok(reader.read(walk(sandbox, target, scope, cancel, progress)?, pass)))
}

fn both_passes(mut observe: impl FnMut(Pass) -> Result<Walk>) -> Result<Snapshot> {
    let handed_over = |walk: Walk, changed: Vec<String>| Snapshot {
        entries: walk.found.into_iter().map(|found| found.entry).collect(),
        changed,
    };
    let first = observe(Pass::Digest)?;
    if first.failed {
        return Ok(handed_over(first, Vec::new()));
    }
    let second = observe(Pass::Verify)?;
    if second.failed {
        return Ok(handed_over(second, Vec::new()));
    }
    let changed = differences(&first, &second);
    Ok(handed_over(first, changed))
}

fn differences(first: &Walk, second: &Walk) -> Vec<String> {
    fn compared(walk: &Walk) -> impl Iterator<Item = (&str, (Option<&Node>, bool, u128))> {
        walk.found.iter().filter(|found| found.entry.node != Node::Skipped).map(|found| {
            let state = match &found.entry.node {
                Node::File(file) => (None, file.executable, found.fingerprint),
                other => (Some(other), false, 0),
            };
            (found.entry.path.as_str(), state)
        })
    }
    if compared(first).eq(compared(second)) {
        return Vec::new();
    }
    let mut unmatched: BTreeMap<_, _> = compared(first).collect();
    let changed = compared(second).filter(|(path, state)| unmatched.remove(path) != Some(*state));
    let mut paths: Vec<_> = changed.map(|(path, _)| path.to_owned()).collect();
    paths.extend(unmatched.into_keys().map(str::to_owned));
    paths
}

struct Reader<'a> {
    target: &'a Folder,
    cancel: &'a Cancel,
    progress: &'a Progress,
    seed: u64,
}

/// One thread's buffer, and the folder that it last read in.
struct Desk {
    buffer: Vec<u8>,
    open: Option<(String, Folder)>,
}

impl Reader<'_> {
    fn read(&self, mut walk: Walk, pass: Pass) -> Walk {
        if walk.failed {
            return walk;
        }
        let total: u64 = walk.found.iter().map(size).sum();
        let done = AtomicU64::new(0);
        let verb = if pass == Pass::Digest { "hashing" } else { "verifying" };
        let advance = |bytes: usize| {
            let done = done.fetch_add(bytes as u64, Ordering::Relaxed);
            self.progress
                .show(|| format!("{verb}: {} of {} MB", done / 1_000_000, total / 1_000_000));
        };
        let desk = || Desk { buffer: vec![0; CHUNK_BYTES], open: None };
        parallel::for_each(jobs(&mut walk.found).into_iter(), desk, |desk, job| {
            for found in job {
                let Some(stamp) = found.stamp else { continue };
                if let Err(failure) = self.read_file(desk, found, stamp, pass, advance) {
                    found.entry.node = Node::Failed(failure);
                }
            }
        });
        walk.failed = walk.found.iter().any(|found| matches!(found.entry.node, Node::Failed(_)));
        walk
    }

    fn read_file(
        &self,
        desk: &mut Desk,
        found: &mut Found,
        stamp: Stamp,
        pass: Pass,
        advance: impl Fn(usize),
    ) -> Result<(), ReadFailure> {
        let go_on = || if self.cancel.is_cancelled() { Err(ReadFailure::Other) } else { Ok(()) };
        go_on()?;
        let (parent, name) = split(&found.entry.path);
        desk.open.take_if(|(path, _)| path != parent);
        let (_, folder) = match &mut desk.open {
            Some(open) => open,
            closed => closed.insert((parent.to_owned(), self.target.descend(parent)?)),
        };
        let mut digest = (pass == Pass::Digest).then(Sha256::new);
        let mut fingerprint = Fingerprint::new(self.seed);
        stream(folder, name.as_ref(), stamp, &mut desk.buffer, |chunk| {
            if let Some(digest) = &mut digest {
                digest.update(chunk);
            }
            fingerprint.update(chunk);
            advance(chunk.len());
            go_on()
        })?;
        found.fingerprint = fingerprint.finish();
        if let (Node::File(file), Some(digest)) = (&mut found.entry.node, digest) {
            file.content = Content::Digest(digest.hex());
        }
        Ok(())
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
