//! Looking at a project's ignored files, a level at a time. The evaluator says what to enter and read.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::file::{CHUNK_BYTES, stream};
use super::folder::{Folder, Kind, Stamp, path_of};
use super::parallel;
use crate::cancel::Cancel;
use crate::engine::Engine;
use crate::engine::wit::errors::{ErrorKind, Problem};
use crate::engine::wit::queries::FileKind;
use crate::engine::wit::snapshots::SnapshotEffect;
use crate::engine::wit::snapshots::{Handling, Sifted, Sighting, Spent, Times};
use crate::hash::Sha256;

const OWNER_EXECUTE: u32 = 0o100;

/// The inner error is the evaluator's refusal.
pub fn walk(
    engine: &mut Engine,
    effect: &SnapshotEffect,
    roots: Vec<Vec<u8>>,
    cancel: &Cancel,
) -> Result<Result<Vec<Sifted>, Vec<Problem>>> {
    let top = Path::new(&effect.target);
    let (mut seen, mut spent) = (Vec::new(), Spent { paths: 0, bytes: 0 });
    let mut level = roots;
    while !level.is_empty() {
        if cancel.is_cancelled() {
            let (cause, fix) = ("cancelled".to_owned(), "run it again".to_owned());
            let subject = effect.target.clone();
            return Ok(Err(vec![Problem { kind: ErrorKind::Cancelled, subject, cause, fix }]));
        }
        let sightings = Vec::from_iter(level.drain(..).map(|path| sight(top, path)));
        let sifting = match engine
            .snapshots(|it, store| it.call_sift_ignored(store, effect, spent, &sightings))?
        {
            Ok(sifting) => sifting,
            Err(refusal) => return Ok(Err(refusal)),
        };
        spent = sifting.spent;
        for (sighting, handling) in sightings.into_iter().zip(sifting.handlings) {
            let room = (sifting.room as usize).saturating_sub(level.len());
            if handling == Handling::Enter && room > 0 {
                let folder = Folder::open(&full_path(top, &sighting.path));
                let names = folder.and_then(|folder| folder.sorted_names(room)).unwrap_or_default();
                let child =
                    |name: OsString| [&sighting.path, &b"/"[..], name.as_encoded_bytes()].concat();
                level.extend(names.into_iter().map(child));
            }
            seen.push(Sifted { sighting, handling });
        }
    }
    let read = seen.iter_mut().filter(|sifted| sifted.handling == Handling::Read);
    parallel::for_each(
        Vec::from_iter(read).into_iter(),
        || vec![0; CHUNK_BYTES],
        |buffer, Sifted { sighting, .. }| sighting.digest = digest(top, sighting, buffer),
    );
    Ok(Ok(seen))
}

fn sight(top: &Path, path: Vec<u8>) -> Sighting {
    let stamp = Folder::CURRENT.look(&full_path(top, &path)).ok();
    let kind = stamp.map_or(FileKind::Missing, |stamp| match stamp.kind {
        Kind::File if stamp.mode & OWNER_EXECUTE != 0 => FileKind::Executable,
        Kind::File => FileKind::File,
        Kind::Directory => FileKind::Directory,
        Kind::Link => FileKind::Link,
        Kind::Special => FileKind::Special,
    });
    let size = stamp.map_or(0, |stamp| stamp.size);
    let times = stamp.map_or(Times { modified: 0, changed: 0 }, Stamp::times);
    Sighting { path, kind, size, times, digest: None }
}

/// Nothing if it cannot be read, or is no longer as it was sighted.
fn digest(top: &Path, sighting: &Sighting, buffer: &mut [u8]) -> Option<String> {
    let path = full_path(top, &sighting.path);
    let stamp = Folder::CURRENT.look(&path).ok().filter(|stamp| stamp.size == sighting.size)?;
    let mut digest = Sha256::new();
    if stamp.kind == Kind::Link {
        digest.update(&Folder::CURRENT.link_target(&path).ok()?);
    } else {
        let update = |chunk: &[u8]| {
            digest.update(chunk);
            Ok(())
        };
        stream(&Folder::CURRENT, &path, stamp.require_file().ok()?, buffer, update).ok()?;
    }
    Some(digest.hex())
}

fn full_path(top: &Path, below: &[u8]) -> PathBuf {
    top.join(path_of(below))
}
