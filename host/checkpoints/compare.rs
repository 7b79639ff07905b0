//! What differs between two trees. A folder with the same digest in both is not read.

use std::collections::BTreeMap;

use anyhow::Result;

use super::objects::Objects;
use super::tree::{self, Entry, Selection};
use crate::engine::wit::checkpoints::{Change, CompareRequest, EntryKind};
use crate::hash::Digest;

struct Comparison<'a> {
    objects: &'a Objects,
    within: Selection<'a>,
    changes: Vec<Change>,
}

pub fn compare(objects: &Objects, request: &CompareRequest) -> Result<Vec<Change>> {
    let before = request.before.as_deref().map(tree::digest).transpose()?;
    let within = Selection::new(&request.within);
    let mut comparison = Comparison { objects, within, changes: Vec::new() };
    comparison.folders(&[], before, Some(tree::digest(&request.after)?))?;
    Ok(comparison.changes)
}

impl Comparison<'_> {
    fn folders(
        &mut self,
        path: &[u8],
        before: Option<Digest>,
        after: Option<Digest>,
    ) -> Result<()> {
        if before == after {
            return Ok(());
        }
        let entries = |folder: Option<Digest>| {
            folder.map_or(Ok(Vec::new()), |folder| tree::entries(self.objects, &folder))
        };
        let before = entries(before)?.into_iter().map(|(name, entry)| (name, [Some(entry), None]));
        let mut pairs = BTreeMap::from_iter(before);
        for (name, entry) in entries(after)? {
            pairs.entry(name).or_default()[1] = Some(entry);
        }
        for (name, pair) in pairs.into_iter().filter(|(_, [before, after])| before != after) {
            let path = tree::join(path, &name);
            if self.within.meets(&path) {
                self.entries(path, pair)?;
            }
        }
        Ok(())
    }

    fn entries(&mut self, path: Vec<u8>, pair: [Option<Entry>; 2]) -> Result<()> {
        let [before, after] = pair;
        if before.map(own_state) != after.map(own_state) {
            let [before, after] = pair.map(|entry| entry.map(Into::into));
            self.changes.push(Change { path: path.clone(), before, after });
        }
        if pair.iter().flatten().all(Entry::is_saved) {
            let folders = pair.map(|entry| entry.filter(|entry| entry.kind == EntryKind::Folder));
            let [before, after] = folders.map(|folder| folder.map(|folder| folder.digest));
            self.folders(&path, before, after)?;
        }
        Ok(())
    }
}

/// A path has not changed just because git now ignores it, nor a folder because of what it holds.
fn own_state(entry: Entry) -> (EntryKind, u16, Option<Digest>) {
    (entry.kind, entry.mode, (entry.kind != EntryKind::Folder).then_some(entry.digest))
}
