//! What git's answer says about the paths below the target. No rule of git's is restated here.

use std::borrow::Cow;

use crate::base::error::{Error, ErrorKind};
use crate::wit::git::{GitAnswer, GitFailure, Listing, Repository};

/// Relative to the target, with no `/` at its end. It need not be UTF-8.
pub type GitPath<'a> = Cow<'a, [u8]>;

/// Each list is in bytewise order, and reaches through submodules and nested repositories.
#[derive(Default)]
pub struct GitPaths<'a> {
    /// Files and links in an index. They may be missing from the disk.
    pub tracked: Vec<GitPath<'a>>,
    /// Files and links that are neither tracked nor ignored.
    pub untracked: Vec<GitPath<'a>>,
    /// Folders that git names and that were not listed, such as a submodule that is not checked
    /// out. Nothing is known of what they hold.
    pub unlisted: Vec<GitPath<'a>>,
    /// Further working trees of the same repository.
    pub worktrees: Vec<GitPath<'a>>,
    /// Git lists a folder that it ignores, and nothing in it. It also lists one that holds only
    /// ignored paths, and then those too.
    pub ignored: Vec<GitPath<'a>>,
}

/// The listing, or nothing if no repository covers the target: there is none, or the one around
/// the target ignores all of it.
pub fn listing(answer: &GitAnswer) -> Result<Option<&Listing>, Error> {
    match answer {
        GitAnswer::NoRepository => Ok(None),
        GitAnswer::NoProgram => Err(Error::new(
            "git",
            "the project has a .git, and PATH has no git program outside it",
            "install git, which alone can say what is tracked",
        )
        .of_kind(ErrorKind::MissingTool)),
        GitAnswer::Failed(GitFailure { folder, cause }) => Err(Error::new(
            format_args!("git, in ./{folder}"),
            cause,
            "make `git ls-files` work in that folder",
        )),
        GitAnswer::Listed(listing) => {
            let has_files = listing.repositories.iter().any(|it| !it.files.is_empty());
            Ok((listing.is_top || has_files).then_some(listing))
        }
    }
}

impl<'a> GitPaths<'a> {
    pub fn of(listing: &'a Listing) -> Result<Self, Error> {
        let bare = |folder: &'a str| GitPath::from(folder.trim_end_matches('/').as_bytes());
        let worktrees = listing.worktrees.iter().map(|it| bare(it)).collect();
        let mut paths = Self { worktrees, ..Self::default() };
        for repository in &listing.repositories {
            paths.add(repository).ok_or_else(|| {
                let subject = format_args!("git, in ./{}", repository.folder);
                Error::new(subject, "its list of files is malformed", "check the git on PATH")
            })?;
        }
        let Self { tracked, untracked, unlisted, worktrees, ignored } = &mut paths;
        let mut known = Vec::from_iter(listing.repositories.iter().map(|it| bare(&it.folder)));
        known.extend_from_slice(worktrees);
        known.sort();
        unlisted.retain(|folder| known.binary_search(folder).is_err());
        for list in [tracked, untracked, unlisted, worktrees, ignored] {
            // A file in conflict has an entry for each side.
            list.sort();
            list.dedup();
        }
        Ok(paths)
    }

    fn add(&mut self, repository: &'a Repository) -> Option<()> {
        let full = |path: &'a [u8]| -> GitPath<'a> {
            let path = path.strip_suffix(b"/").unwrap_or(path);
            match repository.folder.as_bytes() {
                [] => path.into(),
                folder => [folder, path].concat().into(),
            }
        };
        for record in records(&repository.files)? {
            let Listed { name, is_tracked, is_repository } = Listed::of(record)?;
            let list = match (is_repository, is_tracked) {
                (true, _) => &mut self.unlisted,
                (false, true) => &mut self.tracked,
                (false, false) => &mut self.untracked,
            };
            list.push(full(name));
        }
        self.ignored.extend(records(&repository.ignored)?.filter(|it| *it != b"./").map(full));
        Some(())
    }
}

/// A record of `git ls-files -z -t --stage --others`.
pub struct Listed<'a> {
    pub name: &'a [u8],
    pub is_tracked: bool,
    /// A submodule or a nested repository, which git does not enter.
    pub is_repository: bool,
}

impl<'a> Listed<'a> {
    pub fn of(record: &'a [u8]) -> Option<Self> {
        let (name, is_tracked, is_repository) = match record {
            [b'?', b' ', folder @ .., b'/'] => (folder, false, true),
            [b'?', b' ', path @ ..] => (path, false, false),
            // The mode, the object and the stage, then a tab and the path.
            [_, b' ', entry @ ..] => {
                let path = entry.splitn(2, |byte| *byte == b'\t').nth(1)?;
                (path, true, entry.starts_with(b"160000 "))
            }
            _ => return None,
        };
        Some(Self { name, is_tracked, is_repository })
    }
}

/// Nothing if the last record was cut short.
pub fn records(bytes: &[u8]) -> Option<impl Iterator<Item = &[u8]>> {
    // An attribute's value may be empty.
    let ended = bytes.split_inclusive(|byte| *byte == 0);
    let records = ended.filter_map(|record| Some(record.split_last()?.1));
    bytes.last().is_none_or(|byte| *byte == 0).then_some(records)
}
