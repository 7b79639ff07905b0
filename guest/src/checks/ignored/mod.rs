//! Files that are no inputs, that a check can read all the same, and that a clone lacks.
//!
//! Git names where they start. The host looks at them a level at a time, and [`sift`] says what to do
//! with each. [`add`] then makes a listing of them, in the same form as that of the inputs.

mod sift;

use std::collections::{BTreeMap, BTreeSet};

pub use self::sift::sift;
use super::git::records;
use super::paths::{self, ROOT, with_folders_above};
use super::plan::git::runs::{self, REPAIR};
use super::plan::snapshot::{Input, InputKind};
use super::policy::{self, Policy};
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::base::escape::visible_bytes;
use crate::checks::listing::{self, Stamp, items};
use crate::io::git::LIST_IGNORED;
use crate::left_out;
use crate::wit::queries::FileKind;
use crate::wit::snapshots::SnapshotEffect;
use crate::wit::snapshots::{Handling, InputSnapshot, Sifted, Sighting};
use crate::wit::sources::{GitAnswer, GitRun, Source};

/// Past this many files and folders, nothing is known of the ignored files.
pub const MAX_PATHS: u32 = 100_000;

/// One for each repository that the inputs came from.
pub fn git_runs(policy: &Policy, source: &Source) -> Vec<GitRun> {
    let folders = match source {
        Source::Git(_) if policy.source == policy::Source::Files => vec![ROOT],
        Source::Git(answers) => {
            let is_top = |place: &&GitAnswer| {
                place.topic == "place" && (place.folder == ROOT || place.is_top().unwrap_or(false))
            };
            let is_listed = |place: &&GitAnswer| {
                answers.iter().any(|other| other.folder == place.folder && other.topic == "files")
            };
            answers.iter().filter(is_top).filter(is_listed).map(|place| &*place.folder).collect()
        }
        Source::Commit(_) | Source::Tracked(_) => Vec::new(),
    };
    folders.into_iter().map(|folder| runs::run(folder, "ignored", &LIST_IGNORED)).collect()
}

/// The outermost paths to look at. `excluded` is what the inputs' own rules left out.
pub fn roots(
    effect: &SnapshotEffect,
    listing: &[u8],
    excluded: &[String],
    answers: &[GitAnswer],
) -> Result<Vec<Vec<u8>>, Error> {
    let policy = read_policy(effect)?;
    let is_walked = policy.source == policy::Source::Files;
    let mut ignored = BTreeSet::new();
    for answer in answers {
        let printed = match answer.printed(REPAIR) {
            // Scope `files` needs no repository.
            Err(_) if is_walked => continue,
            printed => printed?,
        };
        let folder =
            if answer.folder == ROOT { String::new() } else { format!("{}/", answer.folder) };
        let names = records(printed).ok_or_else(|| answer.unreadable())?;
        let names = names.map(|name| name.strip_suffix(b"/").unwrap_or(name));
        ignored.extend(
            names.filter(|name| *name != b".").map(|name| [folder.as_bytes(), name].concat()),
        );
    }
    // A walk also excludes files that git tracks, which a clone has.
    let is_lacking = |path: &&String| {
        !is_walked
            || sift::is_secret(&policy, path.as_bytes())
            || with_folders_above(path.as_bytes()).any(|above| ignored.contains(above))
    };
    let excluded = Vec::from_iter(excluded.iter().filter(is_lacking));
    ignored.extend(excluded.into_iter().map(|path| path.as_bytes().to_vec()));

    let inputs = Vec::from_iter(items(listing).map(|item| item.path));
    let has_inputs = |path: &[u8]| {
        str::from_utf8(path).is_ok_and(|path| {
            inputs.binary_search(&path).is_ok() || paths::any_below(&inputs, path, |input| input)
        })
    };
    ignored.retain(|path| !has_inputs(path));
    // A folder with source in it is no cache, whatever its name.
    let is_outermost = |path: &&Vec<u8>| {
        let mut above = with_folders_above(path).filter(|above| above.len() < path.len());
        !above.any(|folder| {
            ignored.contains(folder) || left_out::why(folder, true).is_some() && !has_inputs(folder)
        })
    };
    Ok(ignored.iter().filter(is_outermost).cloned().collect())
}

/// Completes a snapshot. `now_ms` stands for what could not be looked at, which may have changed.
pub fn add(mut snapshot: InputSnapshot, seen: &[Sifted], now_ms: u64) -> InputSnapshot {
    let counted = seen.iter().filter_map(|sifted| Some((input(sifted)?, stamp(&sifted.sighting))));
    let mut counted = Vec::from_iter(counted);
    counted.sort_by(|(one, _), (other, _)| one.path.cmp(&other.path));
    let (inputs, stamps): (Vec<_>, Vec<_>) = counted.into_iter().unzip();
    snapshot.ignored = listing::encode(&inputs, stamps.into_iter());
    snapshot.crowded = (seen.len() > MAX_PATHS as usize).then(|| most_crowded(seen));
    snapshot.lacking = lacking(seen, snapshot.crowded.is_some());
    snapshot.digests.push(match snapshot.crowded {
        Some(_) => now_ms.to_string(),
        None => listing::manifest_digest(items(&snapshot.ignored).filter(|item| item.is_read()))
            .to_string(),
    });
    snapshot
}

fn read_policy(effect: &SnapshotEffect) -> Result<Policy, Error> {
    policy::read(&effect.policy).map_err(|fault| Error::rejected(&effect.config, &fault))
}

fn input(Sifted { sighting, handling }: &Sifted) -> Option<Input<'static>> {
    let kind = match (handling, sighting.kind) {
        (Handling::Enter | Handling::Spare | Handling::Skip, _) => return None,
        (_, FileKind::Directory) => InputKind::Directory,
        (_, FileKind::Link) => InputKind::Symlink,
        (_, FileKind::Executable) => InputKind::Executable,
        _ => InputKind::File,
    };
    // No write leaves a file's change time as it was.
    let Stamp { size, modified, changed } = stamp(sighting);
    let by_stamp = || Digest::of(format!("unread {size} {modified} {changed}").as_bytes());
    let digest = (*handling != Handling::Exclude)
        .then(|| sighting.digest.as_deref().and_then(Digest::from_hex).unwrap_or_else(by_stamp));
    let path =
        str::from_utf8(&sighting.path).map_or_else(|_| visible_bytes(&sighting.path), Into::into);
    Some(Input { path: path.into(), kind, digest })
}

fn stamp(sighting: &Sighting) -> Stamp {
    Stamp {
        size: sighting.size,
        modified: sighting.times.modified,
        changed: sighting.times.changed,
    }
}

/// The outermost paths that hold nothing which a clean run needs. After a walk that was cut short, a
/// folder may hold anything, so it goes whole.
fn lacking(seen: &[Sifted], is_cut_short: bool) -> Vec<u8> {
    let spared = seen.iter().filter(|sifted| sifted.handling == Handling::Spare && !is_cut_short);
    let needed =
        BTreeSet::from_iter(spared.flat_map(|sifted| with_folders_above(&sifted.sighting.path)));
    let (mut hidden, mut paths) = (BTreeSet::new(), Vec::new());
    // A folder is seen before what it holds.
    for Sifted { sighting: Sighting { path, .. }, handling } in seen {
        if !matches!(handling, Handling::Spare | Handling::Skip)
            && !needed.contains(path.as_slice())
            && !with_folders_above(path).any(|above| hidden.contains(above))
        {
            hidden.insert(path.as_slice());
            paths.extend(path.iter().chain(&[0]));
        }
    }
    paths
}

fn most_crowded(seen: &[Sifted]) -> String {
    let entered = seen.iter().filter(|sifted| sifted.handling == Handling::Enter);
    let entered = BTreeSet::from_iter(entered.map(|sifted| sifted.sighting.path.as_slice()));
    let mut counts = BTreeMap::<&[u8], usize>::new();
    for Sifted { sighting, .. } in seen {
        let root = with_folders_above(&sighting.path).find(|above| entered.contains(above));
        *counts.entry(root.unwrap_or(ROOT.as_bytes())).or_default() += 1;
    }
    let most = counts.into_iter().max_by_key(|(_, count)| *count);
    most.map(|(root, _)| visible_bytes(root)).unwrap_or_default()
}
