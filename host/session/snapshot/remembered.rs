//! The last snapshot of a working tree's inputs, kept with all that it was made from.
//!
//! The evaluator is a pure function of git's answers and the listed files. If git answers the same and
//! each path has the stamp that it had, the snapshot is the same, and neither a file nor the list of them
//! needs to be gone through again. Stamps count only where the digest cache would rely on them.

use std::path::Path;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use crate::engine::wit::snapshots::{FirstSnapshot, InputSnapshot, SnapshotCache};
use crate::engine::wit::sources::{GitAnswer, GitExit, GitOutcome, GitRun};
use crate::engine::wit::types::Document;
use crate::observe::{self, Folder, Runner, Settled};
use crate::state;

const KIND: &[u8] = b"holdshort-snapshot-1\n";

/// The small parts. The paths and the listing follow it as they are.
#[derive(Serialize, Deserialize)]
struct Summary {
    key: String,
    stamps: u128,
    answers: u128,
    runs: Vec<Run>,
    ignored_runs: Vec<Run>,
    digests: Vec<String>,
    excluded: Vec<String>,
    path_bytes: usize,
}

/// A run for a working tree has no input.
#[derive(Serialize, Deserialize)]
struct Run {
    folder: String,
    topic: String,
    args: Vec<String>,
    variables: Vec<(String, String)>,
    max_bytes: u32,
    timeout_ms: u32,
}

/// The snapshot, if it still holds, with the answers to its own runs.
pub fn recall(
    cache: &SnapshotCache,
    target: &Folder,
    git: &Runner<'_>,
) -> Option<(FirstSnapshot, Vec<GitAnswer>)> {
    let mut bytes = state::read_sealed(cache.snapshot.as_ref(), KIND)?;
    let (summary, rest) = bytes.split_at(bytes.iter().position(|byte| *byte == 0)?);
    let summary: Summary = serde_json::from_slice(summary).ok()?;
    let (paths, listing) = rest.get(1..)?.split_at_checked(summary.path_bytes)?;
    let mut paths = Vec::from_iter(str::from_utf8(paths).ok()?.split_terminator('\0'));
    if summary.key != cache.key || observe::stamps_of(target, &mut paths) != summary.stamps {
        return None;
    }
    let count = summary.runs.len();
    let mut runs =
        Vec::from_iter(summary.runs.into_iter().chain(summary.ignored_runs).map(GitRun::from));
    let mut answers = git.answers(&runs);
    let ignored = answers.split_off(count.min(answers.len()));
    if fingerprint(&answers)? != summary.answers {
        return None;
    }
    bytes.drain(..bytes.len() - listing.len());
    let snapshot = InputSnapshot {
        digests: summary.digests,
        listing: bytes,
        ignored: Vec::new(),
        lacking: Vec::new(),
        crowded: None,
    };
    Some((
        FirstSnapshot { snapshot, runs: runs.split_off(count), excluded: summary.excluded },
        ignored,
    ))
}

/// A failure only costs time.
pub fn remember(
    cache: &SnapshotCache,
    settled: &Settled,
    answers: &[GitAnswer],
    first: &FirstSnapshot,
) -> Option<()> {
    let summary = Summary {
        key: cache.key.clone(),
        stamps: settled.stamps,
        answers: fingerprint(answers)?,
        runs: settled.runs.iter().cloned().map(Run::from).collect(),
        ignored_runs: first.runs.iter().cloned().map(Run::from).collect(),
        digests: first.snapshot.digests.clone(),
        excluded: first.excluded.clone(),
        path_bytes: settled.paths.len(),
    };
    let summary = serde_json::to_vec(&summary).ok()?;
    let parts = [&summary, &b"\0"[..], settled.paths.as_bytes(), &first.snapshot.listing];
    state::store_sealed(Path::new(&cache.snapshot), KIND, parts.concat()).ok()
}

/// Nothing if git gave no whole answer.
fn fingerprint(answers: &[GitAnswer]) -> Option<u128> {
    let mut each = Vec::new();
    for answer in answers {
        let (status, out, err): (_, &[u8], &str) = match &answer.outcome {
            GitOutcome::Exited(GitExit { status, out: Document::Bytes(out), err }) => {
                ([0, *status], out, err)
            }
            GitOutcome::NoFolder(failure) => ([1, *failure as u8], &[], ""),
            _ => return None,
        };
        let parts = [&status, out, err.as_bytes()];
        each.extend(parts.map(|part| XxHash3_128::oneshot(part).to_le_bytes()));
    }
    Some(XxHash3_128::oneshot(each.as_flattened()))
}

impl From<GitRun> for Run {
    fn from(GitRun { folder, topic, args, variables, max_bytes, timeout_ms, .. }: GitRun) -> Self {
        Self { folder, topic, args, variables, max_bytes, timeout_ms }
    }
}

impl From<Run> for GitRun {
    fn from(Run { folder, topic, args, variables, max_bytes, timeout_ms }: Run) -> Self {
        Self {
            folder,
            topic,
            args,
            variables,
            max_bytes,
            timeout_ms,
            input: Vec::new(),
            scratch_index: false,
            hash_objects: false,
        }
    }
}
