//! What an ecosystem proposes checks with: a folder to read, and a test of whether a script can be
//! a check. Paths count from the project's top, whose own path is empty.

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
    pub fn upwards(&self) -> impl Iterator<Item = Self> {
        above(self.name).map(|name| Self { name, ..*self })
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

const WATCHING: &str = "--watch --watchAll --watch=true --watchAll=true --watch-all --ui watch nodemon \
    watchexec entr ptw pytest-watch cargo-watch";
const RUNS_ONCE: &str = "--watch=false --no-watch --single-run --singleRun";
const REWRITING: &str = "--fix --write --apply --update-snapshots --updateSnapshot";

/// Why a task with these commands would not end, not pass, or pass whatever the code does.
pub fn unfit(commands: &str) -> Option<&'static str> {
    let commands = Vec::from_iter(commands.split(['\n', '&', '|', ';']).filter_map(|command| {
        let words = command.split([' ', '\t', '"', '\'', '@']).filter(|word| !word.is_empty());
        Some(Vec::from_iter(words.take_while(|word| !word.starts_with('#'))))
            .filter(|words| !words.is_empty())
    }));
    let has = |words: &[&str], any: &str| words.iter().any(|word| is_in(any, word));
    let watches = |words: &Vec<&str>| {
        let follows = |first: &str, second: &str| {
            words
                .windows(2)
                .any(|pair| matches!(pair, [a, b] if is_in(first, a) && is_in(second, b)))
        };
        let by_default = follows("ng", "test") || follows("karma", "start");
        (has(words, WATCHING) || by_default)
            && !has(words, RUNS_ONCE)
            && !follows(WATCHING, "false")
            || follows("cypress", "open")
            || follows("vitest", "dev")
            || has(words, "tsc mocha vitest ava") && has(words, "-w")
    };
    if commands
        .iter()
        .all(|words| words.first().is_some_and(|program| is_in("echo exit true false :", program)))
    {
        Some("it runs no test")
    } else if commands.iter().any(watches) {
        Some("it would not end by itself")
    } else if commands.iter().any(|words| has(words, REWRITING)) {
        Some("it rewrites the files that it checks")
    } else if commands
        .iter()
        .any(|words| words.first().is_some_and(|program| is_in("docker docker-compose", program)))
    {
        Some("a confined check cannot reach Docker")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::unfit;

    #[test]
    fn a_script_must_end_test_something_and_leave_the_files_alone() {
        assert_eq!(unfit("tsc && jest --watch=false"), None);
        assert_eq!(unfit("echo 'no test' && exit 1"), Some("it runs no test"));
        assert_eq!(unfit("tsc -w"), Some("it would not end by itself"));
        assert_eq!(unfit("eslint --fix ."), Some("it rewrites the files that it checks"));
    }
}
