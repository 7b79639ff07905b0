//! From the entries at the paths that git listed to a plan's inputs.

use std::borrow::Cow;

use super::OddNames;
use super::listing::Listing;
use crate::base::error::Error;
use crate::checks::paths::{any_below, folders_above};
use crate::checks::plan::snapshot::{InputKind, Tree, by_path, input};
use crate::checks::plan::walk::{Walk, inconsistent, is_stub};
use crate::checks::policy::Policy;
use crate::wit::sources::Source;
use crate::wit::tree::{Entry, Node};
use crate::wit::types::ReadFailure;

/// Git's part of the facts. It is judged first: a host looks at nothing if it is refused.
pub struct Listed<'a>(Listing<'a>);

impl<'a> Listed<'a> {
    pub fn of(policy: &Policy, source: &'a Source, odd_names: OddNames) -> Result<Self, Error> {
        Ok(Self(Listing::of(policy, source, odd_names)?))
    }

    pub fn admit(self, policy: &Policy, entries: &'a [Entry]) -> Result<Tree<'a>, Error> {
        let (Listing { paths, excluded }, entries) = (self.0, by_path(entries));
        if !entries.iter().map(|(_, entry)| entry.path.as_str()).eq(paths.iter().map(|it| &**it)) {
            return Err(inconsistent("inputs", "not the paths that git lists"));
        }
        let scope = policy.scope();
        let mut walk = Walk::new(&scope);
        let (mut present, mut behind_links) = (Vec::with_capacity(entries.len()), Vec::new());
        // A bound that was passed leaves the files unread, so all are counted first.
        for &(origin, entry) in &entries {
            match entry.node {
                Node::Directory | Node::Failed(ReadFailure::NotFound) => {}
                _ if is_stub(entry) => {}
                Node::Failed(ReadFailure::Link) => behind_links.push(&entry.path),
                Node::Failed(ReadFailure::Directory) => {
                    require_listed_below(&entry.path, [&paths, &excluded])?;
                }
                _ => {
                    walk.admit_listed(entry)?;
                    present.push((origin, entry));
                }
            }
        }
        let mut tree = Tree { excluded, ..Tree::default() };
        for (origin, entry) in present {
            tree.push(origin, input(policy.format, entry)?);
        }
        let is_link = |path| tree.find(path).is_some_and(|it| it.kind == InputKind::Symlink);
        // A check would still find the file there, so something must show that the folder changed.
        match behind_links.into_iter().find(|path| !folders_above(path).any(is_link)) {
            Some(path) => Err(Error::new(
                path,
                "git tracks it, and a folder above it is now a symbolic link that is no input",
                "restore the folder, or `git add` the link",
            )),
            None => Ok(tree),
        }
    }
}

/// A tracked file that has become a folder is absent, if git lists what the folder holds.
fn require_listed_below(folder: &str, lists: [&[Cow<'_, str>]; 2]) -> Result<(), Error> {
    if lists.into_iter().any(|list| any_below(list, folder, |path| path)) {
        return Ok(());
    }
    Err(Error::new(
        folder,
        "git does not list what this folder holds",
        "if it is a submodule, empty it and run `git submodule update --init`; \
         if it was a file, `git rm --cached` it",
    ))
}
