//! Choosing the excludes of a new policy.

use std::collections::BTreeMap;

use super::documents::FORMAT;
use super::gitignore::{self, Line};
use super::overlap::overlap;
use crate::checks::exclude::{self, Matcher};
use crate::checks::paths;
use crate::summary::{Summary, shortened};
use crate::wit::tree::{Entry, Node};

pub const RUNS: &str = ".agentic/runs";
/// Without these no plan can succeed, or stay current once a run is saved.
const ALWAYS: [&str; 2] = [RUNS, "**/.git"];
pub const USUAL: [&str; 17] = [
    "**/.env",
    "**/.env.local",
    "**/.env.*.local",
    "target",
    ".next",
    "**/node_modules",
    ".venv",
    "venv",
    ".tox",
    ".coverage",
    "**/__pycache__",
    "**/*.pyc",
    "**/*.egg-info",
    "**/.pytest_cache",
    "**/.mypy_cache",
    "**/.ruff_cache",
    "**/.DS_Store",
];
/// Often output, but sometimes source. Where there is a `.gitignore`, it knows which.
const USUAL_UNLESS_TOLD: [&str; 3] = ["build", "dist", "coverage"];
/// Every name that a plan refuses to read. Skipping these lets one walk find them all.
const PRIVATE: [&str; 3] = ["**/.[gG][iI][tT]", "**/.[eE][nN][vV]", "**/.[eE][nN][vV].*"];

pub struct Excludes {
    pub patterns: Vec<String>,
    /// Each `!` line, and the glob of what it keeps.
    kept: Vec<(String, String)>,
    /// What was not proposed, and why.
    passed_over: BTreeMap<String, String>,
}

impl Excludes {
    pub fn new(gitignore: &str, arguments: &[String]) -> Self {
        let mut excludes = Self {
            patterns: ALWAYS.map(String::from).into(),
            kept: Vec::new(),
            passed_over: BTreeMap::new(),
        };
        let guessed = USUAL_UNLESS_TOLD.into_iter().filter(|_| gitignore.is_empty());
        let is_named = |folder: &str| {
            arguments.iter().any(|it| {
                it.trim_start_matches("./").split_once('/').is_some_and(|(top, _)| top == folder)
            })
        };
        let usual = USUAL.into_iter().chain(guessed.filter(|folder| !is_named(folder)));
        let mut candidates = Vec::from_iter(usual.map(String::from));
        for line in gitignore::lines(gitignore) {
            match line {
                Line::Ignore(glob) => candidates.push(glob),
                Line::Keep(line, glob) => excludes.kept.push((line.to_owned(), glob)),
                Line::Unusable(line) => drop(
                    excludes
                        .passed_over
                        .insert(line.to_owned(), "no pattern says the same".to_owned()),
                ),
            }
        }
        candidates.into_iter().for_each(|glob| excludes.add(glob));
        excludes
    }

    fn add(&mut self, glob: String) {
        // A line with a folder in it says more than one for any depth.
        let overriding = self.kept.iter().filter(|(_, kept)| overrides(kept, &glob));
        match overriding.min_by_key(|(_, kept)| kept.starts_with("**")) {
            _ if self.patterns.contains(&glob) => {}
            Some((line, _)) => {
                drop(self.passed_over.insert(glob, format!("{line} in .gitignore can override it")))
            }
            None => self.patterns.push(glob),
        }
    }

    pub fn for_discovery(&self) -> Vec<String> {
        self.patterns.iter().cloned().chain(PRIVATE.map(String::from)).collect()
    }

    /// Names each secret file that no pattern covers. One glob would take `.env.example` too.
    pub fn add_private(&mut self, entries: &[Entry]) {
        for (_, path) in self.removed(entries).into_iter().filter(|(pattern, _)| pattern.is_none())
        {
            if path.rsplit('/').next().is_some_and(|name| paths::is_private(FORMAT, name)) {
                self.add(exclude::literal(path));
            }
        }
    }

    /// Each skipped path in order, with the index of the first pattern that matches it.
    fn removed<'a>(&self, entries: &'a [Entry]) -> Vec<(Option<usize>, &'a str)> {
        let matcher = Matcher::new(&self.patterns);
        let skipped = entries.iter().filter(|entry| entry.node == Node::Skipped);
        let mut removed = Vec::from_iter(skipped.map(|entry| {
            let glob = matcher.find(&entry.path, &mut 0).ok().flatten();
            (
                self.patterns.iter().position(|pattern| Some(pattern.as_str()) == glob),
                entry.path.as_str(),
            )
        }));
        removed.sort_unstable();
        removed
    }

    pub fn describe(&self, entries: &[Entry], summary: &mut Summary) {
        let removed = self.removed(entries);
        let mut idle = Vec::new();
        for (index, pattern) in self.patterns.iter().enumerate() {
            match Vec::from_iter(
                removed.iter().filter(|(by, _)| *by == Some(index)).map(|(_, path)| *path),
            ) {
                paths if paths.is_empty() => idle.push(pattern.as_str()),
                paths => {
                    summary.row("exclude", format_args!("{pattern} removes {}", shortened(&paths)))
                }
            }
        }
        for patterns in idle.chunks(5) {
            summary.row("exclude", format_args!("{} (nothing yet)", patterns.join(", ")));
        }
        for (pattern, why) in &self.passed_over {
            summary.row("not used", format_args!("{pattern}: {why}"));
        }
        if !self.passed_over.is_empty() {
            summary.row("", "add any of these to \"exclude\" yourself, if it hides nothing that the check needs");
        }
    }
}

/// Whether `kept` names something that `glob` would remove, or that lies in a folder it would.
fn overrides(kept: &str, glob: &str) -> bool {
    let folders = kept.match_indices('/').filter_map(|(end, _)| kept.get(..end));
    // A line for any depth reaches into no ignored folder, in git or here.
    folders.filter(|folder| !folder.ends_with("**")).chain([kept]).any(|path| overlap(path, glob))
}
