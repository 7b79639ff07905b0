//! Putting back the files that a launch must not change.
//!
//! No link is followed, on the way to a path or below it: the program may have planted one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use crate::engine::wit::confinement::{Guard, Undone};
use crate::replace::system;
use crate::state;

#[derive(PartialEq)]
enum Node {
    Folder(Permissions),
    File(Permissions, u64),
    Link(PathBuf),
    Special,
}

type Tree = BTreeMap<PathBuf, Node>;

pub struct Saved<'a> {
    guard: &'a Guard,
    tree: Tree,
    /// Of the files that could be read.
    contents: BTreeMap<PathBuf, Vec<u8>>,
}

impl<'a> Saved<'a> {
    pub fn of(guard: &'a Guard) -> io::Result<Self> {
        let tree = survey(guard);
        let (mut contents, mut bytes) = (BTreeMap::new(), 0_u64);
        for (path, node) in &tree {
            let Node::File(_, size) = node else { continue };
            bytes = bytes.saturating_add(*size);
            if bytes > guard.max_bytes {
                let cause = format!(
                    "with {}, hooks and settings take more than {} bytes",
                    path.display(),
                    guard.max_bytes
                );
                return Err(io::Error::other(cause));
            }
            contents.extend(fs::read(path).map(|content| (path.clone(), content)));
        }
        Ok(Self { guard, tree, contents })
    }

    /// Nothing if all is as it was.
    pub fn restore(&self) -> Option<Undone> {
        let mut changed = self.reopen_folders();
        let now = survey(self.guard);
        let paths = BTreeSet::from_iter(self.tree.keys().chain(now.keys()));
        let differing = Vec::from_iter(paths.into_iter().filter(|path| self.differs(path, &now)));
        let mut faults = Vec::new();
        let mut is_copied = false;
        // What a folder holds goes before the folder, and comes back after it.
        for path in differing.iter().rev() {
            let Some(node) = now.get(*path) else { continue };
            match self.take_away(path, node) {
                Ok(copied) => is_copied |= copied,
                Err(error) => faults.push(format!("{}: {error}", path.display())),
            }
        }
        for path in &differing {
            let Some(node) = self.tree.get(*path) else { continue };
            faults.extend(
                self.put_back(path, node).err().map(|it| format!("{}: {it}", path.display())),
            );
        }
        changed.extend(differing);
        (!changed.is_empty()).then(|| Undone {
            paths: changed.iter().map(|path| path.display().to_string()).collect(),
            copies: self.guard.copies.clone().filter(|_| is_copied),
            fault: faults.into_iter().next(),
        })
    }

    /// A folder that was closed would hide what it holds.
    fn reopen_folders(&self) -> Vec<&PathBuf> {
        let reopened = self.tree.iter().filter(|(path, before)| match (before, look(path)) {
            (Node::Folder(before), Some(Node::Folder(now))) => {
                *before != now
                    && obstacle(path).is_none()
                    && fs::set_permissions(path, before.clone()).is_ok()
            }
            _ => false,
        });
        reopened.map(|(path, _)| path).collect()
    }

    fn differs(&self, path: &Path, now: &Tree) -> bool {
        self.tree.get(path) != now.get(path)
            || self
                .contents
                .get(path)
                .is_some_and(|before| fs::read(path).ok().as_ref() != Some(before))
    }

    /// Says whether a copy was made. Nothing is removed that could not be copied.
    fn take_away(&self, path: &Path, node: &Node) -> io::Result<bool> {
        let copy = || {
            let folder = self.guard.copies.as_ref();
            let folder = folder.ok_or_else(|| io::Error::other("there is no folder for a copy"))?;
            let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
            io::Result::Ok(Path::new(folder).join(PathBuf::from_iter(names)))
        };
        match node {
            Node::Folder(_) => return fs::remove_dir(path).map(|()| false),
            Node::Special => return fs::remove_file(path).map(|()| false),
            Node::Link(target) => state::store(&copy()?, target.as_os_str().as_encoded_bytes())?,
            Node::File(..) => {
                // This makes the folders, which only their owner can enter.
                state::store(&copy()?, &[])?;
                fs::copy(path, copy()?)?;
            }
        }
        system::remove_file(path).map(|()| true)
    }

    fn put_back(&self, path: &Path, node: &Node) -> io::Result<()> {
        if obstacle(path).is_some() || look(path).is_some() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        path.parent().map(fs::create_dir_all).transpose()?;
        match (node, self.contents.get(path)) {
            (Node::Folder(permissions), _) => {
                fs::create_dir(path)?;
                fs::set_permissions(path, permissions.clone())
            }
            (Node::File(permissions, _), Some(content)) => {
                state::store(path, content)?;
                fs::set_permissions(path, permissions.clone())
            }
            #[cfg(unix)]
            (Node::Link(target), _) => std::os::unix::fs::symlink(target, path),
            _ => Err(io::Error::other("what was there cannot be made again")),
        }
    }
}

fn survey(guard: &Guard) -> Tree {
    let roots = guard.paths.iter().map(Path::new);
    let mut pending = Vec::from_iter(roots.map(|root| obstacle(root).unwrap_or(root).to_owned()));
    let mut tree = Tree::new();
    while let Some(path) = pending.pop() {
        let is_excepted = guard.except.iter().any(|except| path == Path::new(except));
        let Some(node) = look(&path).filter(|_| !is_excepted) else { continue };
        if matches!(node, Node::Folder(_)) {
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|it| it.path()));
        }
        tree.insert(path, node);
    }
    tree
}

/// The outermost thing on the way to `path` that is no folder.
fn obstacle(path: &Path) -> Option<&Path> {
    let is_obstacle = |above: &&Path| look(above).is_some_and(|it| !matches!(it, Node::Folder(_)));
    path.ancestors().skip(1).filter(is_obstacle).last()
}

fn look(path: &Path) -> Option<Node> {
    let found = fs::symlink_metadata(path).ok()?;
    Some(if found.is_symlink() {
        Node::Link(fs::read_link(path).ok()?)
    } else if found.is_dir() {
        Node::Folder(found.permissions())
    } else if found.is_file() {
        Node::File(found.permissions(), found.len())
    } else {
        Node::Special
    })
}
