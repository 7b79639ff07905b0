//! From the entries that a host found to a plan's inputs and their digest.

use std::borrow::Cow;

use serde::Serialize;

use super::walk::{Walk, inconsistent, too_many};
use crate::checks::format::{Format, LIFTED};
use crate::checks::paths;
use crate::checks::policy::Policy;
use crate::digest::Digest;
use crate::escape::visible_bytes;
use crate::json::{Word, words};
use crate::refusal::Refusal;
use crate::wit::tree::{Content, Entry, Node, Snapshot, Step};
use crate::wit::types::ReadFailure;

words!(
    pub enum InputKind {
        File = "file",
        Executable = "executable",
        Directory = "directory",
        Symlink = "symlink",
    }
);

#[derive(Serialize, PartialEq, Eq)]
pub struct Input<'a> {
    pub path: Cow<'a, str>,
    pub kind: InputKind,
    pub digest: Option<Digest>,
}

/// Both in bytewise order of the whole path.
pub struct Tree<'a> {
    pub inputs: Vec<Input<'a>>,
    pub excluded: Vec<Cow<'a, str>>,
}

pub fn source_digest(format: Format, inputs: &[Input<'_>]) -> Digest {
    let fields = inputs.iter().flat_map(|input| {
        let digest = input.digest.as_ref().map_or(&[][..], Digest::as_bytes);
        [input.path.as_bytes(), input.kind.word().as_bytes(), digest]
    });
    Digest::frame(format.domains().inputs, fields)
}

pub fn admit<'a>(policy: &Policy, snapshot: &'a Snapshot) -> Result<Tree<'a>, Refusal> {
    let scope = policy.scope();
    // A listing this long was cut short wherever the host chose, so nothing else in it counts.
    if snapshot.entries.len() > scope.max_listed() as usize {
        let refusal = too_many(policy.format.bounds().entries.into(), "entries");
        return Err(match policy.format.lifted_by() {
            Some(wider) => refusal.and(&format!("{LIFTED}, up to {}", wider.bounds().entries)),
            None => refusal,
        });
    }
    let mut entries: Vec<&Entry> = snapshot.entries.iter().collect();
    entries.sort_by_key(|entry| &entry.path);

    // A walk that was stopped leaves files unread, so its cause is looked for first.
    let mut walk = Walk::new(&scope);
    let mut tree = Tree { inputs: Vec::with_capacity(entries.len()), excluded: Vec::new() };
    let mut steps = Vec::with_capacity(entries.len());
    for entry in &entries {
        let step = walk.admit(entry)?;
        match entry.node {
            // It was admitted, so it is excluded.
            Node::ForeignName(_) => tree.excluded.push(visible_bytes(&entry.full_path()).into()),
            _ => steps.push(step),
        }
    }
    entries.retain(|entry| !matches!(entry.node, Node::ForeignName(_)));
    check_shape(&scope.roots, &entries, &steps)?;

    for (entry, step) in entries.into_iter().zip(steps) {
        match step {
            Step::Skip => tree.excluded.push(entry.path.as_str().into()),
            _ => tree.inputs.push(input(policy.format, entry)?),
        }
    }
    tree.excluded.sort();
    let listed =
        |path: &&String| tree.inputs.binary_search_by_key(&path.as_str(), |it| &it.path).is_ok();
    if let Some(missing) = policy.inputs.iter().find(|input| !listed(input)) {
        return Err(Refusal::unread(missing, ReadFailure::NotFound));
    }
    match snapshot.changed.iter().min() {
        Some(path) => Err(changed(path)),
        None => Ok(tree),
    }
}

pub fn changed(path: &str) -> Refusal {
    Refusal::new(path, "changed during the snapshot", ReadFailure::Changed.fix())
}

/// Each path stands once, and is a root or a child of an entered directory.
fn check_shape(roots: &[String], entries: &[&Entry], steps: &[Step]) -> Result<(), Refusal> {
    let entered = |path: &str| {
        let found = entries.binary_search_by_key(&path, |entry| &entry.path);
        found.is_ok_and(|index| steps.get(index) == Some(&Step::Enter))
    };
    let (mut previous, mut known_parent) = (None, None);
    for path in entries.iter().map(|entry| entry.path.as_str()) {
        if previous.replace(path) == Some(path) {
            return Err(inconsistent(path, "listed twice"));
        }
        let parent = paths::parent(path);
        if known_parent == Some(parent) || entered(parent) && path != paths::ROOT {
            known_parent = Some(parent);
        } else if !roots.iter().any(|root| root == path) {
            return Err(inconsistent(path, "not in a directory of the inputs"));
        }
    }
    Ok(())
}

fn input(format: Format, entry: &Entry) -> Result<Input<'_>, Refusal> {
    let path = entry.path.as_str();
    let (kind, digest) = match &entry.node {
        Node::File(file) => {
            let digest = match &file.content {
                Content::Bytes(bytes) if bytes.len() as u64 == file.size => Some(Digest::of(bytes)),
                Content::Digest(hex) => Digest::from_hex(hex),
                Content::Bytes(_) | Content::Unread => None,
            };
            let digest =
                digest.ok_or_else(|| inconsistent(path, "no digest, nor bytes of its size"))?;
            let executable = format.features().execute_bit && file.executable;
            (if executable { InputKind::Executable } else { InputKind::File }, Some(digest))
        }
        Node::Link(target) => (InputKind::Symlink, Some(Digest::of(target))),
        _ => (InputKind::Directory, None),
    };
    Ok(Input { path: path.into(), kind, digest })
}
