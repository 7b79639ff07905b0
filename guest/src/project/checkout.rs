//! A git working tree, and how it is tied to the others of its repository.

use crate::base::path::{self, RealPath, join};
use crate::io::folders;
use crate::io::queries::{Fact, NoFact, Queries};
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

const MAX_POINTER_BYTES: u32 = 8 << 10;

#[derive(Clone)]
pub struct Checkout {
    pub top: RealPath,
    /// The git folder that all worktrees of the repository share.
    pub common: RealPath,
    /// For a linked worktree, the main one's top.
    pub main: Option<RealPath>,
}

impl Checkout {
    /// The working tree that holds the real path `folder`, if any.
    pub fn around(queries: &Queries<'_>, platform: Platform, folder: &str) -> Fact<Option<Self>> {
        let Some(top) = folders::working_tree_top(queries, folder)? else { return Ok(None) };
        Self::at(queries, platform, top).map(Some)
    }

    pub fn at(queries: &Queries<'_>, platform: Platform, top: &str) -> Fact<Self> {
        let alone = |common: &str| Self {
            top: RealPath::new(top),
            common: RealPath::new(common),
            main: None,
        };
        let dot_git = queries.resolve(&join(top, ".git"))?;
        if dot_git.kind == FileKind::Directory {
            return Ok(alone(&dot_git.path));
        }
        let Some(own) = pointer(queries, platform, top, ".git", "gitdir: ")? else {
            return Ok(alone(&dot_git.path));
        };
        let common = pointer(queries, platform, own, "commondir", "");
        let back = pointer(queries, platform, own, "gitdir", "");
        let (Some(common), Some(back)) = (common?, back?) else { return Ok(alone(own)) };
        // Any folder can claim to be a worktree. The repository must say so too.
        let is_listed =
            back == join(top, ".git") && path::parent(own) == Some(&join(common, "worktrees"));
        let main = path::parent(common).filter(|main| is_listed && join(main, ".git") == common);
        Ok(Self { main: main.map(RealPath::new), ..alone(common) })
    }

    /// The top of the linked worktree whose own git folder is `own`, if it still points back.
    pub fn linked<'a>(
        queries: &Queries<'a>,
        platform: Platform,
        own: &str,
    ) -> Fact<Option<&'a str>> {
        let dot_git = pointer(queries, platform, own, "gitdir", "")?;
        let Some(top) = dot_git.and_then(path::parent) else { return Ok(None) };
        Ok((pointer(queries, platform, top, ".git", "gitdir: ")? == Some(own)).then_some(top))
    }

    /// Where `path`, which lies in this working tree, would lie in the main one.
    pub fn in_main(&self, path: &str) -> Option<String> {
        let (main, below) = (self.main.as_ref()?, path::below(&self.top, path)?);
        Some(if below.is_empty() { main.to_string() } else { join(main, below) })
    }
}

/// Where the path leads that the file `name` in `folder` holds after `prefix`.
pub fn pointer<'a>(
    queries: &Queries<'a>,
    platform: Platform,
    folder: &str,
    name: &str,
    prefix: &str,
) -> Fact<Option<&'a str>> {
    let bytes = match queries.read(&join(folder, name), MAX_POINTER_BYTES) {
        Err(NoFact::Failed(_)) => return Ok(None),
        read => read?.bytes().unwrap_or_default(),
    };
    let path = str::from_utf8(bytes).ok().and_then(|it| it.strip_prefix(prefix));
    let Some(path) = path.map(|it| it.trim_end_matches(['\n', '\r'])) else { return Ok(None) };
    Ok(Some(&queries.resolve(&path::absolute(platform, folder, path))?.path))
}
