//! What an ecosystem proposes checks with: a folder to read, and a list to add to. Paths count from
//! the project's top, whose own path is empty.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::base::path::join;
use crate::document::diagnostic::text_of;
use crate::document::foreign::LIMITS;
use crate::io::queries::Queries;
use crate::project::Project;
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

/// A check to propose.
pub struct ProposedCheck {
    /// Below the top, which is empty.
    pub folder: String,
    /// Such as `test`.
    pub purpose: &'static str,
    pub argv: Vec<String>,
    /// Folders in `folder` that make its next run faster.
    pub keep: &'static [&'static str],
    /// Patterns, from `folder` unless they start with `**`, for what else it writes or installs.
    pub generated: &'static [&'static str],
    pub env: &'static [(&'static str, &'static str)],
}

#[derive(Default)]
pub struct Proposals {
    pub checks: Vec<ProposedCheck>,
    /// What the user should know, such as why a script was left out.
    pub notes: Vec<String>,
    /// The folder and purpose of each script that some check runs.
    pub scripts: BTreeSet<(String, &'static str)>,
}

impl ProposedCheck {
    pub fn test(folder: &Folder<'_, '_>, command: &str) -> Self {
        let argv = command.split(' ').map(str::to_owned).collect();
        Self {
            folder: folder.name.to_owned(),
            purpose: "test",
            argv,
            keep: &[],
            generated: &[],
            env: &[],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Folder<'t, 'q> {
    /// Below the top, which is empty.
    pub name: &'t str,
    /// The project's manifests, and the other files that an ecosystem asked to have surveyed.
    pub files: &'t BTreeSet<String>,
    pub queries: &'t Queries<'q>,
    pub project: &'t Project,
    pub platform: Platform,
}

impl<'t, 'q> Folder<'t, 'q> {
    /// Another folder of the same project.
    pub fn at<'n>(&self, name: &'n str) -> Folder<'n, 'q>
    where
        't: 'n,
    {
        Folder { name, ..*self }
    }

    /// Whether it has this manifest, and git does not ignore it.
    pub fn has(&self, name: &str) -> bool {
        self.files.contains(&below(self.name, name))
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// Whether there is such a file or folder, ignored or not.
    pub fn holds(&self, name: &str) -> bool {
        self.queries.resolve(&self.path(name)).is_ok_and(|found| found.kind != FileKind::Missing)
    }

    pub fn read(&self, name: &str) -> Option<Cow<'q, str>> {
        self.queries.read(&self.path(name), LIMITS.bytes).ok().map(text_of)
    }

    fn path(&self, name: &str) -> String {
        self.project.path(&below(self.name, name))
    }

    /// Itself, and then each folder up to the top.
    pub fn upwards(&self) -> impl Iterator<Item = Self> + use<'t, 'q> {
        let folder = *self;
        above(self.name).map(move |name| Self { name, ..folder })
    }

    /// The surveyed files with a wanted name for which this is the nearest folder with one of
    /// `manifests`. Their paths count from it.
    pub fn own_files(&self, manifests: &[&str], is_wanted: fn(&str) -> bool) -> Vec<&'t str> {
        let start = below(self.name, "");
        let files = self.files.range(start.clone()..).take_while(|path| path.starts_with(&start));
        let is_own = |path: &&'t String| {
            let (name, file) = split(path);
            let owner = || Self { name, ..*self }.upwards().find(|above| above.has_any(manifests));
            is_wanted(file) && owner().is_some_and(|owner| owner.name == self.name)
        };
        files.filter(is_own).filter_map(|path| path.strip_prefix(&start)).collect()
    }
}

/// Whether `word` is one of `words`, which are separated by spaces.
pub fn is_in(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// A path's folder and its name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn below(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { join(folder, name) }
}

/// The folder, and each above it up to the top.
pub fn above(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |path| (!path.is_empty()).then(|| split(path).0))
}
