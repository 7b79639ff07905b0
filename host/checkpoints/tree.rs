//! A folder as an object: its entries in the order of their names.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result};

use super::objects::Objects;
use crate::engine::wit::checkpoints::{self as wit, EntryKind};
use crate::hash::{self, Digest};

/// A kind is stored as its place here, so add a new one at the end.
const KINDS: [EntryKind; 11] = [
    EntryKind::File,
    EntryKind::Link,
    EntryKind::Folder,
    EntryKind::Skipped,
    EntryKind::GitFolder,
    EntryKind::NotAsked,
    EntryKind::TooLarge,
    EntryKind::PastTotal,
    EntryKind::Crowded,
    EntryKind::Unreadable,
    EntryKind::Special,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub kind: EntryKind,
    pub is_ignored: bool,
    pub mode: u16,
    pub size: u64,
    pub digest: Digest,
}

impl Entry {
    pub fn bare(kind: EntryKind, is_ignored: bool) -> Self {
        Self { kind, is_ignored, mode: 0, size: 0, digest: Digest::default() }
    }

    pub fn is_saved(&self) -> bool {
        matches!(self.kind, EntryKind::File | EntryKind::Link | EntryKind::Folder)
    }

    pub fn encode(&self, name: &[u8], object: &mut Vec<u8>) {
        let kind = KINDS.iter().position(|kind| *kind == self.kind).unwrap_or_default();
        object.extend_from_slice(&[kind as u8, self.is_ignored.into()]);
        object.extend_from_slice(&self.mode.to_le_bytes());
        object.extend_from_slice(&self.size.to_le_bytes());
        object.extend_from_slice(&self.digest);
        object.extend_from_slice(name);
        object.push(0);
    }
}

impl From<Entry> for wit::Entry {
    fn from(Entry { kind, is_ignored, mode, size, digest }: Entry) -> Self {
        Self { kind, is_ignored, mode, size, digest: hash::hex(&digest) }
    }
}

pub fn entries(objects: &Objects, folder: &Digest) -> Result<Vec<(Vec<u8>, Entry)>> {
    let object = objects.read(folder)?;
    let mut rest = object.as_slice();
    let mut entries = Vec::new();
    while !rest.is_empty() {
        entries.push(decode(&mut rest).context("the store's copy of a folder is damaged")?);
    }
    Ok(entries)
}

fn decode(object: &mut &[u8]) -> Option<(Vec<u8>, Entry)> {
    let ([kind, is_ignored], rest) = object.split_first_chunk()?;
    let (mode, rest) = rest.split_first_chunk()?;
    let (size, rest) = rest.split_first_chunk()?;
    let (digest, rest) = rest.split_first_chunk()?;
    let (name, rest) = rest.split_at(rest.iter().position(|byte| *byte == 0)?);
    *object = rest.get(1..)?;
    let entry = Entry {
        kind: *KINDS.get(usize::from(*kind))?,
        is_ignored: *is_ignored != 0,
        mode: u16::from_le_bytes(*mode),
        size: u64::from_le_bytes(*size),
        digest: *digest,
    };
    Some((name.to_vec(), entry))
}

pub fn digest(hex: &str) -> Result<Digest> {
    hash::from_hex(hex).context("that is not a digest")
}

/// The top of a tree is the empty path.
pub fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.to_vec() } else { [folder, b"/", name].concat() }
}

pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let name = path.rsplit(|byte| *byte == b'/').next().unwrap_or(path);
    (path.split_at((path.len() - name.len()).saturating_sub(1)).0, name)
}

/// As the system takes it, from the tree's top.
pub fn system_path(path: &[u8]) -> Cow<'_, Path> {
    crate::observe::path_of(if path.is_empty() { b"." } else { path })
}

/// Some paths of a tree, with all that lies below them.
pub struct Selection<'a>(Vec<&'a [u8]>);

impl<'a> Selection<'a> {
    /// No paths select all.
    pub fn new(paths: &'a [Vec<u8>]) -> Self {
        let mut paths = Vec::from_iter(paths.iter().map(Vec::as_slice));
        paths.sort_unstable();
        Self(paths)
    }

    /// Whether `path` is selected, or is a folder above one that is.
    pub fn meets(&self, path: &[u8]) -> bool {
        if self.0.first().is_none_or(|first| first.is_empty()) {
            return true;
        }
        let mut upwards = std::iter::successors(Some(path), |path| {
            Some(split(path).0).filter(|folder| !folder.is_empty())
        });
        let inside = [path, b"/"].concat();
        let next = self.0.get(self.0.partition_point(|selected| **selected < *inside));
        next.is_some_and(|next| next.starts_with(&inside))
            || upwards.any(|path| self.0.binary_search(&path).is_ok())
    }
}
