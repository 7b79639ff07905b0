//! What `init` tells of its excludes.

use std::collections::BTreeMap;

use super::excludes::Excludes;
use crate::base::escape::{visible, visible_bytes};
use crate::base::summary::{Summary, shortened};
use crate::checks::exclude::Matcher;
use crate::checks::git::GitPaths;
use crate::wit::tree::{Entry, Node};

pub fn describe(excludes: &Excludes<'_>, entries: &[Entry], summary: &mut Summary) {
    let matcher = Matcher::new(&excludes.patterns);
    let mut removed: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for entry in
        entries.iter().filter(|entry| matches!(entry.node, Node::Skipped | Node::ForeignName(_)))
    {
        let path = entry.full_path();
        if let Ok(Some(pattern)) = matcher.find(&path, &mut 0) {
            removed.entry(pattern).or_default().push(visible_bytes(&path));
        }
    }
    let mut idle = Vec::new();
    for pattern in &excludes.patterns {
        match removed.remove(pattern.as_str()) {
            Some(mut paths) => {
                paths.sort();
                summary.row("exclude", format_args!("{pattern} removes {}", listed(&paths)));
            }
            None => idle.push(pattern.as_str()),
        }
    }
    for patterns in idle.chunks(5) {
        summary.row("exclude", format_args!("{} (nothing yet)", patterns.join(", ")));
    }
    for (pattern, why) in &excludes.passed_over {
        summary.row("not used", format_args!("{pattern}: {why}"));
    }
    if !excludes.passed_over.is_empty() {
        let advice = "if a check writes to one of these, add a narrower pattern to \"exclude\"";
        summary.row("", advice);
    }
}

/// A line for each way in which tracked files can stay outside the digest.
pub fn warnings(patterns: &[String], git: &GitPaths<'_>) -> String {
    let matcher = Matcher::new(patterns);
    let uncovered =
        git.tracked.iter().filter(|path| !matches!(matcher.covering(path, &mut 0), Ok(None)));
    let warning = |paths: Vec<String>, before: &str, after: &str| {
        if paths.is_empty() {
            return String::new();
        }
        format!("warning: {before} {}{after}\n", visible(&listed(&paths)))
    };
    warning(
        uncovered.map(|path| visible_bytes(path)).collect(),
        "NOT COVERED, though git tracks it:",
        ". Format 2 cannot take it as an input, so `checks complete` still passes after it changes",
    ) + &warning(
        git.unlisted.iter().map(|path| visible_bytes(path)).collect(),
        "git lists nothing in",
        ", so an exclude may hide what that submodule tracks; check it out, and run init again",
    )
}

fn listed(paths: &[String]) -> String {
    shortened(&Vec::from_iter(paths.iter().map(String::as_str)))
}
