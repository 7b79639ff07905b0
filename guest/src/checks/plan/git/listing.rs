//! From git's lists of a working tree to the paths that a host looks at.

use std::borrow::Cow;

use super::runs::{Git, Halt, REPAIR, limited, meets};
use super::{OddNames, path_of};
use crate::base::error::Error;
use crate::checks::exclude::Matcher;
use crate::checks::git::Listed;
use crate::checks::paths::{self, ROOT};
use crate::checks::plan::walk::{check_totals, no_tally, saved_size};
use crate::checks::policy::Policy;
use crate::checks::scope::Scope;
use crate::wit::sources::{GitAnswer, Source};
use crate::wit::tree::Tally;

const LIST_FILES: [&str; 7] =
    ["ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard"];
const COMMON_FOLDER: [&str; 3] = ["rev-parse", "--path-format=absolute", "--git-common-dir"];

/// Both in path order.
#[derive(Default)]
pub struct Listing<'a> {
    /// Each passes the path rule. One may be missing, or no file.
    pub paths: Vec<Cow<'a, str>>,
    /// What git does not ignore, and is left out all the same.
    pub excluded: Vec<Cow<'a, str>>,
}

impl<'a> Listing<'a> {
    pub fn of(policy: &Policy, source: &'a Source, odd_names: OddNames) -> Result<Self, Halt> {
        let scope = &policy.scope();
        let answers = if let Source::Git(answers) = source { answers.as_slice() } else { &[] };
        let mut lister = Lister {
            scope,
            odd_names: odd_names.under(policy),
            matcher: Matcher::new(&scope.exclude),
            git: Git::new(answers),
            tally: no_tally(),
            listing: Self::default(),
            repositories: Vec::new(),
        };
        match source {
            Source::Tracked(all) => {
                all.iter().try_for_each(|path| lister.add(ROOT, path.as_bytes(), true, false))?;
            }
            _ => lister.repositories.push((ROOT.into(), true)),
        }
        while let Some((folder, is_tracked)) = lister.repositories.pop() {
            lister.repository(folder, is_tracked)?;
        }
        lister.git.settle()?;
        Ok(lister.listing.ordered())
    }

    /// A path in conflict is listed once for each side.
    fn ordered(mut self) -> Self {
        self.excluded.sort();
        self.paths.sort();
        self.paths.dedup();
        self
    }
}

struct Lister<'a, 'p> {
    scope: &'p Scope,
    odd_names: OddNames,
    matcher: Matcher<'p>,
    git: Git<'a>,
    tally: Tally,
    listing: Listing<'a>,
    /// Those still to list, and whether the target's repository tracks each.
    repositories: Vec<(Cow<'a, str>, bool)>,
}

impl<'a> Lister<'a, '_> {
    fn repository(&mut self, folder: Cow<'a, str>, is_tracked: bool) -> Result<(), Error> {
        let place = self.git.place(&folder);
        if !is_tracked {
            let [own, outer] =
                [&*folder, ROOT].map(|it| self.git.ask(it, "repository", &COMMON_FOLDER));
            let (Some(place), Some(own), Some(outer)) = (place, own, outer) else { return Ok(()) };
            // Another worktree is another copy of the project, and no part of this one.
            if place.is_top()? && own.printed(REPAIR)? == outer.printed(REPAIR)? {
                return self.leave_out(folder);
            }
        }
        let files =
            self.git.ask(&folder, "files", &limited(&LIST_FILES, &folder, &self.scope.roots));
        let (Some(place), Some(files)) = (place, files) else { return Ok(()) };
        if place.is_top()? || folder == ROOT {
            self.files(files, is_tracked)
        } else {
            // A submodule that is not checked out. The host will say what is in its place.
            self.keep(folder)
        }
    }

    fn files(&mut self, answer: &'a GitAnswer, is_tracked: bool) -> Result<(), Error> {
        let folder = &answer.folder;
        for record in answer.records(REPAIR)? {
            let it = Listed::of(record).ok_or_else(|| answer.unreadable())?;
            self.add(folder, it.name, is_tracked && it.is_tracked, it.is_repository)?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        folder: &str,
        name: &'a [u8],
        is_tracked: bool,
        is_repository: bool,
    ) -> Result<(), Error> {
        let (path, format) = (path_of(folder, name), self.scope.format);
        if !meets(&self.scope.roots, &path) {
            return Ok(());
        }
        if !is_tracked
            && (path.split('/').any(|name| paths::is_private(format, name))
                || self.matcher.covering(&*path, &mut self.tally.matching_work)?.is_some())
        {
            return self.leave_out(path);
        }
        // Git is run in a repository's folder, by its name as it is.
        let odd_names = if is_repository { OddNames::Refused } else { self.odd_names };
        let path = odd_names.input(folder, name, path)?;
        odd_names.check(format, &path)?;
        if !is_repository {
            return self.keep(path);
        }
        if self.repositories.last().is_none_or(|(last, _)| *last != path) {
            self.git.enter(&path)?;
            self.repositories.push((path, is_tracked));
        }
        Ok(())
    }

    fn keep(&mut self, path: Cow<'a, str>) -> Result<(), Error> {
        self.tally.entries += 1;
        self.count(&path)?;
        self.listing.paths.push(path);
        Ok(())
    }

    fn leave_out(&mut self, path: Cow<'a, str>) -> Result<(), Error> {
        self.tally.excluded += 1;
        self.count(&path)?;
        self.listing.excluded.push(path);
        Ok(())
    }

    fn count(&mut self, path: &str) -> Result<(), Error> {
        self.tally.path_bytes += saved_size(path.as_bytes());
        check_totals(self.scope.format, &self.tally)
    }
}
