//! What to do with each ignored path of one level.

use std::collections::BTreeMap;

use super::{MAX_PATHS, read_policy};
use crate::base::error::Error;
use crate::checks::exclude::Matcher;
use crate::checks::paths::is_private;
use crate::checks::policy::Policy;
use crate::checks::watch;
use crate::left_out::{self, Reason, last_name};
use crate::wit::queries::FileKind;
use crate::wit::snapshots::SnapshotEffect;
use crate::wit::snapshots::{Handling, Sifting, Sighting, Spent};

/// Within these bounds a file is known by its bytes, the shallowest first. Past them it is known by
/// its size and times.
const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_READ_BYTES: u64 = 32 << 20;
const MAX_READ_PATHS: u32 = 5_000;

pub fn sift(
    effect: &SnapshotEffect,
    mut spent: Spent,
    level: &[Sighting],
) -> Result<Sifting, Error> {
    let policy = read_policy(effect)?;
    let watched = watch::patterns(&policy);
    let rules = Rules {
        watched: Matcher::new(&watched),
        excluded: Matcher::new(policy.exclude.as_deref().unwrap_or_default()),
        spared: policy.confine.keep.iter().chain(&effect.own_folder).collect(),
        // The folders above the first level are not ignored.
        marked: level.iter().filter(|_| spent.paths > 0).filter_map(marked_folder).collect(),
        policy: &policy,
    };
    let mut handle = |sighting: &Sighting| {
        spent.paths = spent.paths.saturating_add(1);
        rules.handling(sighting).unwrap_or_else(|| {
            let is_read = sighting.size <= MAX_FILE_BYTES
                && spent.paths <= MAX_READ_PATHS
                && spent.bytes + sighting.size <= MAX_READ_BYTES;
            spent.bytes += if is_read { sighting.size } else { 0 };
            if is_read { Handling::Read } else { Handling::Stamp }
        })
    };
    let handlings = level.iter().map(&mut handle).collect();
    Ok(Sifting { handlings, room: (MAX_PATHS + 1).saturating_sub(spent.paths), spent })
}

/// A `.env` or one like it. `init` excludes those so that no plan reads them, and a check still does.
pub(super) fn is_secret(policy: &Policy, path: &[u8]) -> bool {
    str::from_utf8(last_name(path))
        .is_ok_and(|name| is_private(policy.format, name) && !name.eq_ignore_ascii_case(".git"))
}

struct Rules<'a> {
    policy: &'a Policy,
    watched: Matcher<'a>,
    excluded: Matcher<'a>,
    spared: Vec<&'a String>,
    marked: BTreeMap<&'a [u8], Reason>,
}

impl Rules<'_> {
    /// Nothing for a file or link that evidence depends on.
    fn handling(&self, Sighting { path, kind, .. }: &Sighting) -> Option<Handling> {
        let is_folder = *kind == FileKind::Directory;
        let is_within = |folder: &&String| {
            let rest = path.strip_prefix(folder.as_bytes());
            rest.is_some_and(|rest| rest.first().is_none_or(|byte| *byte == b'/'))
        };
        let is_watched = || !is_folder && matches!(self.watched.find(path, &mut 0), Ok(Some(_)));
        if self.spared.iter().any(is_within) || is_watched() {
            return Some(Handling::Spare);
        }
        let reason = (self.marked.get(folder_of(path)).copied())
            .or_else(|| left_out::why(path, is_folder))
            .or_else(|| left_out::why(path, true).filter(|_| *kind == FileKind::Link));
        let is_excluded = || {
            matches!(self.excluded.covering(path, &mut 0), Ok(Some(_)))
                && (is_folder || !is_secret(self.policy, path))
        };
        match (reason, kind) {
            (Some(Reason::Dependencies), _) => Some(Handling::Spare),
            (Some(_), _) | (_, FileKind::Missing | FileKind::Special) => Some(Handling::Skip),
            _ if is_excluded() => Some(Handling::Exclude),
            _ => is_folder.then_some(Handling::Enter),
        }
    }
}

fn marked_folder(Sighting { path, kind, .. }: &Sighting) -> Option<(&[u8], Reason)> {
    // Another worktree is another copy of the project.
    let is_worktree = last_name(path) == b".git" && *kind == FileKind::File;
    let reason = left_out::marks_its_folder(path).or(is_worktree.then_some(Reason::Litter))?;
    Some((folder_of(path), reason))
}

fn folder_of(path: &[u8]) -> &[u8] {
    path.get(..path.len() - last_name(path).len()).unwrap_or_default()
}
