//! From the entries that a host found to a plan's inputs and their digest.

use std::borrow::Cow;

use serde::Serialize;

use super::walk::{Walk, inconsistent, is_stub, too_many};
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::base::escape::visible_bytes;
use crate::checks::format::{Format, LIFTED};
use crate::checks::paths;
use crate::checks::policy::{Check, Policy, Source};
use crate::json::{Keyword, words};
use crate::wit::tree::{Content, Entry, Node, Step};
use crate::wit::types::ReadFailure;

words!(
    pub enum InputKind {
        File = "file",
        Executable = "executable",
        Directory = "directory",
        Symlink = "symlink",
    }
);

impl InputKind {
    pub fn of_file(format: Format, executable: bool) -> Self {
        if format.features().execute_bit && executable { Self::Executable } else { Self::File }
    }
}

#[derive(Serialize, PartialEq, Eq)]
pub struct Input<'a> {
    pub path: Cow<'a, str>,
    pub kind: InputKind,
    pub digest: Option<Digest>,
}

/// In bytewise order of the whole path.
#[derive(Default)]
pub struct Tree<'a> {
    pub inputs: Vec<Input<'a>>,
    /// The index of each input's entry. A commit has none.
    pub origins: Vec<usize>,
    pub excluded: Vec<Cow<'a, str>>,
}

impl<'a> Tree<'a> {
    pub fn push(&mut self, origin: usize, input: Input<'a>) {
        self.origins.push(origin);
        self.inputs.push(input);
    }

    pub fn find(&self, path: &str) -> Option<&Input<'a>> {
        self.inputs.get(self.inputs.binary_search_by_key(&path, |input| &input.path).ok()?)
    }
}

pub fn source_digest(format: Format, inputs: &[Input<'_>]) -> Digest {
    let fields = inputs.iter().flat_map(|input| {
        let digest = input.digest.as_ref().map_or(&[][..], Digest::as_bytes);
        [input.path.as_bytes(), input.kind.word().as_bytes(), digest]
    });
    Digest::frame(format.domains().inputs, fields)
}

/// The inputs that a walk found.
pub fn admit<'a>(policy: &Policy, entries: &'a [Entry]) -> Result<Tree<'a>, Error> {
    let scope = policy.scope();
    // A listing this long was cut short wherever the host chose, so nothing else in it counts.
    if entries.len() > scope.max_listed() as usize {
        let error = too_many(policy.format.bounds().entries.into(), "entries");
        return Err(match policy.format.lifted_by() {
            Some(wider) => error.and(&format!("{LIFTED}, up to {}", wider.bounds().entries)),
            None => error,
        });
    }
    let mut entries = by_path(entries);

    // A walk that was stopped leaves files unread, so its cause is looked for first.
    let mut walk = Walk::new(&scope);
    let (mut tree, mut steps) = (Tree::default(), Vec::with_capacity(entries.len()));
    for (_, entry) in &entries {
        let step = walk.admit(entry)?;
        match entry.node {
            // It was admitted, so it is excluded.
            Node::ForeignName(_) => tree.excluded.push(visible_bytes(&entry.full_path()).into()),
            _ => steps.push(step),
        }
    }
    entries.retain(|(_, entry)| !matches!(entry.node, Node::ForeignName(_)));
    check_shape(&scope.roots, &entries, &steps)?;

    for ((origin, entry), step) in entries.into_iter().zip(steps) {
        match step {
            Step::Skip => tree.excluded.push(entry.path.as_str().into()),
            _ if is_stub(entry) => {}
            _ => tree.push(origin, input(policy.format, entry)?),
        }
    }
    tree.excluded.sort();
    Ok(tree)
}

/// Each entry with its index.
pub fn by_path(entries: &[Entry]) -> Vec<(usize, &Entry)> {
    let mut sorted: Vec<_> = entries.iter().enumerate().collect();
    sorted.sort_by_key(|(_, entry)| &entry.path);
    sorted
}

/// A misspelt input would leave a check with nothing to go stale on.
pub fn require_inputs(policy: &Policy, checks: &[Check], tree: &Tree<'_>) -> Result<(), Error> {
    let is_missing = |input: &&String| {
        tree.find(input).is_none() && !paths::any_below(&tree.inputs, input, |found| &found.path)
    };
    if let Some(input) = policy.inputs.iter().find(is_missing) {
        return Err(match policy.source {
            Source::Files => Error::unread(input, ReadFailure::NotFound),
            Source::Git => Error::new(
                input,
                "this input matches no file that git tracks or would add",
                "correct it; a file that git ignores belongs under \"watch\"",
            ),
        });
    }
    for check in checks {
        if let Some(input) = check.inputs.iter().flatten().find(is_missing) {
            return Err(check.unmatched_input(input));
        }
    }
    Ok(())
}

pub fn changed(path: &str) -> Error {
    Error::new(path, "changed during the snapshot", ReadFailure::Changed.fix())
}

/// Each path stands once, and is a root or a child of an entered directory.
fn check_shape(roots: &[String], entries: &[(usize, &Entry)], steps: &[Step]) -> Result<(), Error> {
    let entered = |path: &str| {
        let found = entries.binary_search_by_key(&path, |(_, entry)| &entry.path);
        found.is_ok_and(|index| steps.get(index) == Some(&Step::Enter))
    };
    let (mut previous, mut known_parent) = (None, None);
    for path in entries.iter().map(|(_, entry)| entry.path.as_str()) {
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

pub fn input(format: Format, entry: &Entry) -> Result<Input<'_>, Error> {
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
            (InputKind::of_file(format, file.executable), Some(digest))
        }
        Node::Link(target) => (InputKind::Symlink, Some(Digest::of(target))),
        _ => (InputKind::Directory, None),
    };
    Ok(Input { path: path.into(), kind, digest })
}
