//! What git ignores in one working tree.

use std::collections::{BTreeSet, HashSet};

use super::tree::{join, split};
use crate::engine::wit::sources::GitRun;

/// So that git's arguments fit on every platform.
const MAX_PATHSPECS: usize = 50;

pub struct Ignored {
    paths: HashSet<Vec<u8>>,
    /// Git also prints a folder that merely holds nothing but ignored paths, and then prints those too.
    holders: HashSet<Vec<u8>>,
}

impl Ignored {
    /// From what git printed in the working tree at `top`.
    pub fn of(top: &[u8], printed: &[u8]) -> Self {
        let names = printed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        let paths: HashSet<_> =
            names.map(|name| join(top, name.strip_suffix(b"/").unwrap_or(name))).collect();
        let holders = paths.iter().map(|path| split(path).0.to_vec()).collect();
        Self { paths, holders }
    }

    pub fn contains(&self, path: &[u8]) -> bool {
        self.paths.contains(path)
    }

    /// Whether it ignores each of these names in `folder`, but for what only keeps the folder in git.
    pub fn has_all<'n>(&self, folder: &[u8], mut names: impl Iterator<Item = &'n [u8]>) -> bool {
        let is_a_keeper = |name: &[u8]| name.starts_with(b".") || name.starts_with(b"README");
        names.all(|name| is_a_keeper(name) || self.contains(&join(folder, name)))
    }

    /// Whether this folder is ignored for itself, and not along with all around it or for what it holds.
    /// It may also ignore itself, as Meson's `build` does.
    pub fn is_named(&self, folder: &[u8]) -> bool {
        let ignores_itself = self.contains(&join(folder, b".gitignore"));
        self.contains(folder)
            && (ignores_itself || !self.holders.contains(folder) && !self.contains(split(folder).0))
    }
}

/// The listing, for just the first names of `paths`. Git fails on a path inside an ignored folder.
pub fn narrowed(listing: &GitRun, paths: &[Vec<u8>]) -> GitRun {
    let pathspec = |path: &Vec<u8>| {
        let first = path.split(|byte| *byte == b'/').next().filter(|name| !name.is_empty())?;
        Some(format!(":(literal){}", str::from_utf8(first).ok()?))
    };
    let pathspecs: Option<BTreeSet<_>> = paths.iter().map(pathspec).collect();
    let mut run = listing.clone();
    run.args.extend(pathspecs.filter(|all| all.len() <= MAX_PATHSPECS).unwrap_or_default());
    run
}
