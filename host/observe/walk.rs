//! Listing a project's inputs a level at a time. The evaluator says what to enter.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::folder::{Folder, Kind, Stamp, split};
use super::parallel;
use super::progress::Progress;
use crate::cancel::Cancel;
use crate::sandbox::Sandbox;
use crate::sandbox::wit::tree::{Content, Entry, File, Node, Scope, Step, Tally};
use crate::sandbox::wit::types::ReadFailure;

const OWNER_EXECUTE: u32 = 0o100;

/// An entry, with what is needed to read it.
pub struct Found {
    pub entry: Entry,
    /// Only for a file that is to be read.
    pub stamp: Option<Stamp>,
    pub fingerprint: u128,
}

pub struct Walk {
    /// Level by level, then by folder and name, so that two walks of one tree are equal.
    pub found: Vec<Found>,
    /// The evaluator stopped the walk, or something could not be listed or read.
    pub failed: bool,
}

type Looked = (Entry, Option<Stamp>);

pub fn walk(
    sandbox: &mut Sandbox,
    target: &Folder,
    scope: &Scope,
    cancel: &Cancel,
    progress: &Progress,
) -> Result<Walk> {
    let mut walk = Walk { found: Vec::new(), failed: false };
    let mut tally =
        Tally { entries: 0, excluded: 0, file_bytes: 0, path_bytes: 0, matching_work: 0 };
    let (mut level, mut stamps): (Vec<_>, Vec<_>) =
        scope.roots.iter().map(|root| look_at(target, root)).unzip();
    while !level.is_empty() {
        let selection = sandbox.tree(|it, store| it.call_select(store, scope, tally, &level))?;
        let Some(selection) = selection.filter(|_| !cancel.is_cancelled()) else {
            walk.found.extend(level.into_iter().map(|entry| Found {
                entry,
                stamp: None,
                fingerprint: 0,
            }));
            return Ok(Walk { failed: true, ..walk });
        };
        tally = selection.tally;
        let mut entered = Vec::new();
        for ((mut entry, stamp), step) in level.into_iter().zip(stamps).zip(selection.steps) {
            match step {
                Step::Enter => entered.push(walk.found.len()),
                Step::Skip => entry.node = Node::Skipped,
                Step::Read | Step::Keep => {}
            }
            walk.found.push(Found {
                entry,
                stamp: stamp.filter(|_| step == Step::Read),
                fingerprint: 0,
            });
        }
        let most = scope.max_listed as usize + 1;
        (level, stamps) = walk.list(target, &entered, most, progress).into_iter().flatten().unzip();
    }
    Ok(walk)
}

impl Walk {
    /// The children of each of these entries. Listing ends once `most` entries are known.
    fn list(
        &mut self,
        target: &Folder,
        entered: &[usize],
        most: usize,
        progress: &Progress,
    ) -> Vec<Vec<Looked>> {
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
        let listed = entered.iter().zip(listings).map(|(&index, listing)| {
            listing.unwrap_or_else(|failure| {
                if let Some(found) = self.found.get_mut(index) {
                    found.entry.node = Node::Failed(failure);
                }
                self.failed = true;
                Vec::new()
            })
        });
        listed.collect()
    }
}

fn children(target: &Folder, path: &str, most: usize) -> Result<Vec<Looked>, ReadFailure> {
    let folder = target.descend(path)?;
    let mut names = folder.names(most)?;
    names.sort_unstable();
    let looked = names.into_iter().map(|name| match name.to_str() {
        Some(name) => {
            let child = if path == "." { name.to_owned() } else { [path, "/", name].concat() };
            looked(child, node(&folder, name))
        }
        None => (
            Entry { path: path.to_owned(), node: Node::ForeignName(name.into_encoded_bytes()) },
            None,
        ),
    });
    Ok(looked.collect())
}

/// What is at `path`, following no link in any part of it.
pub fn look_below(target: &Folder, path: &str) -> Entry {
    look_at(target, path).0
}

fn look_at(target: &Folder, path: &str) -> Looked {
    let (folder, name) = split(path);
    looked(path.to_owned(), target.descend(folder).and_then(|folder| node(&folder, name)))
}

fn looked(path: String, seen: Result<(Node, Stamp), ReadFailure>) -> Looked {
    match seen {
        Ok((node, stamp)) => (Entry { path, node }, Some(stamp)),
        Err(failure) => (Entry { path, node: Node::Failed(failure) }, None),
    }
}

fn node(folder: &Folder, name: &str) -> Result<(Node, Stamp), ReadFailure> {
    let stamp = folder.look(name.as_ref())?;
    let node = match stamp.kind {
        Kind::Directory => Node::Directory,
        Kind::Link => Node::Link(folder.link_target(name.as_ref())?),
        Kind::Special => Node::Special,
        Kind::File => Node::File(File {
            size: stamp.size,
            executable: stamp.mode & OWNER_EXECUTE != 0,
            content: Content::Unread,
        }),
    };
    Ok((node, stamp))
}
