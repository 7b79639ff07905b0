//! Choosing the excludes of a new policy. None may remove a file that git tracks.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;

use super::documents::FORMAT;
use super::ignore_files::{Guess, Guesses};
use super::overlap::overlap;
use crate::base::escape::visible_bytes;
use crate::checks::exclude::{self, Matcher};
use crate::checks::git::{GitPath, GitPaths};
use crate::checks::paths::{self, with_folders_above};
use crate::checks::settings;
use crate::ecosystems::usual_excludes;
use crate::wit::tree::{Entry, Node};

pub const RUNS: &str = ".agentic/runs";
/// Without these no plan can succeed, stay current once a run is saved, or hold in another clone.
const ALWAYS: [&str; 3] = [RUNS, settings::DEFAULT_PATH, "**/.git"];
/// Often output, but sometimes source. Where there is a `.gitignore`, it knows which.
const USUAL_UNLESS_TOLD: [&str; 3] = ["build", "dist", "coverage"];
/// Every name that a plan refuses to read. Skipping these lets one walk find them all.
const PRIVATE: [&str; 3] = ["**/.[gG][iI][tT]", "**/.[eE][nN][vV]", "**/.[eE][nN][vV].*"];
/// Both leave room in the policy for private names, and for the user's own patterns.
const MAX_PROPOSED: usize = exclude::MAX_PATTERNS - 128;
const MAX_PROPOSED_BYTES: usize = 96 << 10;

pub struct Excludes<'a> {
    pub patterns: Vec<String>,
    /// What was not proposed, and why.
    pub passed_over: BTreeMap<String, String>,
    /// These files and the folders above them, apart from those that no plan reads.
    tracked: BTreeSet<&'a [u8]>,
    untracked: BTreeSet<&'a [u8]>,
    kept: &'a [String],
    work: u64,
}

/// What a pattern must leave in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spare {
    Tracked,
    /// A pattern that stands for git's word may remove nothing that git does not ignore.
    Unignored,
}

impl<'a> Excludes<'a> {
    pub fn new(git: &'a GitPaths<'a>, guesses: &'a Guesses, usual: Vec<&str>) -> Self {
        let readable = |files: &'a [GitPath<'a>]| {
            files.iter().filter(|path| !is_private(path)).flat_map(|path| with_folders_above(path))
        };
        let submodules = git.unlisted.iter().flat_map(|path| with_folders_above(path));
        let mut excludes = Self {
            patterns: ALWAYS.map(String::from).into(),
            passed_over: BTreeMap::new(),
            tracked: readable(&git.tracked).chain(submodules).collect(),
            untracked: readable(&git.untracked).collect(),
            kept: &guesses.kept,
            work: 0,
        };
        for glob in usual {
            excludes.propose(glob, Spare::Tracked);
        }
        for Guess { glob, narrower } in &guesses.ignored {
            if !excludes.propose(glob, Spare::Unignored)
                && let Some(narrower) = narrower
            {
                excludes.propose(narrower, Spare::Unignored);
            }
        }
        excludes.add_ignored(git);
        excludes
    }

    /// Names each worktree and ignored path that no pattern covers.
    fn add_ignored(&mut self, git: &GitPaths<'_>) {
        let earlier = self.patterns.clone();
        let matcher = Matcher::new(&earlier);
        let mut named = BTreeSet::new();
        for path in git
            .worktrees
            .iter()
            .chain(git.ignored.iter().filter(|path| is_wholly_ignored(git, path)))
        {
            let is_covered = with_folders_above(path).any(|above| named.contains(above))
                || !matches!(matcher.covering(path, &mut self.work), Ok(None));
            if !is_covered
                && self
                    .add(exclude::literal(path), |this, glob| this.removed(glob, Spare::Unignored))
            {
                named.insert(&**path);
            }
        }
    }

    /// Adds a pattern that reaches paths which do not exist yet.
    fn propose(&mut self, glob: &str, spare: Spare) -> bool {
        self.add(glob.to_owned(), |this, glob| {
            this.removed(glob, spare).or_else(|| {
                let kept = this.kept.iter().find(|kept| overrides(kept, glob))?;
                Some(format!("an ignore file's `!` line keeps {kept}"))
            })
        })
    }

    fn add(
        &mut self,
        glob: String,
        objection: impl FnOnce(&mut Self, &str) -> Option<String>,
    ) -> bool {
        if self.patterns.contains(&glob) {
            return true;
        }
        let bytes: usize = self.patterns.iter().map(String::len).sum();
        if self.patterns.len() >= MAX_PROPOSED || bytes >= MAX_PROPOSED_BYTES {
            self.passed_over
                .insert("the rest".to_owned(), "a policy has no room for more".to_owned());
            return false;
        }
        let objection = if is_usable(&glob) {
            objection(self, &glob)
        } else {
            Some("no pattern says the same".to_owned())
        };
        let is_added = objection.is_none();
        match objection {
            Some(why) => drop(self.passed_over.insert(glob, why)),
            None => self.patterns.push(glob),
        }
        is_added
    }

    /// Names a path that `glob` must spare and would not.
    fn removed(&mut self, glob: &str, spare: Spare) -> Option<String> {
        let glob = glob.to_owned();
        let matcher = Matcher::new(slice::from_ref(&glob));
        let mut first = |paths: &BTreeSet<&[u8]>, state: &str| {
            paths.iter().find_map(|path| match matcher.find(path, &mut self.work) {
                Ok(found) => found.map(|_| format!("git {state} {}", visible_bytes(path))),
                Err(_) => Some(exclude::TOO_COSTLY.to_owned()),
            })
        };
        first(&self.tracked, "tracks").or_else(|| {
            (spare == Spare::Unignored).then(|| first(&self.untracked, "does not ignore"))?
        })
    }

    pub fn for_discovery(&self) -> Vec<String> {
        self.patterns.iter().cloned().chain(PRIVATE.map(String::from)).collect()
    }

    /// Names each secret file that no pattern covers. One glob would take `.env.example` too.
    pub fn add_private(&mut self, entries: &[Entry]) {
        let matcher = Matcher::new(&self.patterns);
        let uncovered = entries.iter().filter(|entry| {
            entry.node == Node::Skipped
                && is_private(entry.path.as_bytes())
                && matches!(matcher.find(&entry.path, &mut 0), Ok(None))
        });
        let literals = Vec::from_iter(uncovered.map(|entry| exclude::literal(&entry.path)));
        self.patterns.extend(literals);
    }
}

/// What most projects generate. A folder that the command names something in is source.
pub fn usual(has_gitignore: bool, arguments: &[String]) -> Vec<&'static str> {
    let is_named = |folder: &str| {
        let mut tops = arguments
            .iter()
            .filter_map(|argument| argument.trim_start_matches("./").split_once('/'));
        tops.any(|(top, _)| top == folder)
    };
    let guessed =
        USUAL_UNLESS_TOLD.into_iter().filter(|folder| !has_gitignore && !is_named(folder));
    usual_excludes().chain(guessed).collect()
}

/// A folder that only happens to hold nothing else may get source later. One whose own
/// `.gitignore` is ignored, as a virtual environment's is, will not.
fn is_wholly_ignored(git: &GitPaths<'_>, path: &[u8]) -> bool {
    let is_listed_from = |start: &[u8]| {
        let index = git.ignored.partition_point(|ignored| **ignored < *start);
        git.ignored.get(index).is_some_and(|ignored| ignored.starts_with(start))
    };
    !is_listed_from(&[path, b"/"].concat()) || is_listed_from(&[path, b"/.gitignore"].concat())
}

fn is_private(path: &[u8]) -> bool {
    String::from_utf8_lossy(path).split('/').any(|name| paths::is_private(FORMAT, name))
}

fn is_usable(glob: &str) -> bool {
    glob.len() <= exclude::MAX_PATTERN_BYTES
        && exclude::check(glob).is_ok()
        && !glob.contains("[:")
        && !glob
            .contains(|letter: char| letter.is_control() || letter == char::REPLACEMENT_CHARACTER)
}

/// Whether `kept` names something that `glob` would remove, or that lies in a folder it would.
fn overrides(kept: &str, glob: &str) -> bool {
    let folders = kept.match_indices('/').filter_map(|(end, _)| kept.get(..end));
    // A line for any depth reaches into no ignored folder, in git or here.
    folders.filter(|folder| !folder.ends_with("**")).chain([kept]).any(|path| overlap(path, glob))
}
