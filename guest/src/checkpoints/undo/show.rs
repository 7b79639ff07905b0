//! What `undo` prints.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;

use super::Plan;
use super::files::{Case, Left};
use super::history::{RECOVERED, Repair};
use crate::base::escape::{visible, visible_bytes};
use crate::base::summary::{age, counted, shortened};
use crate::checkpoints::{Change, Checkpoint, EntryKind, Why, folders_above, why_unsaved};
use crate::json;
use crate::wit::checkpoints::PathFailure;

const SHOWN_PATHS: usize = 100;
const SHOWN_CHECKPOINTS: usize = 50;

/// The newest first.
pub fn list_as_json(root: &str, checkpoints: &[Checkpoint]) -> String {
    #[derive(Serialize)]
    struct List<'a> {
        format_version: u8,
        kind: &'a str,
        project: &'a str,
        checkpoints: Vec<Row<'a>>,
    }
    #[derive(Serialize)]
    struct Row<'a> {
        id: &'a str,
        at_ms: u64,
        before: Why,
        agent: &'a str,
        session: &'a str,
        /// Empty if it holds the whole project.
        paths: &'a [String],
        has_history: bool,
    }
    let rows = checkpoints.iter().rev().map(|checkpoint| Row {
        id: &checkpoint.id,
        at_ms: checkpoint.at_ms,
        before: checkpoint.label.why,
        agent: &checkpoint.label.agent,
        session: &checkpoint.label.session,
        paths: &checkpoint.only,
        has_history: !checkpoint.repositories.is_empty(),
    });
    let list = List {
        format_version: 1,
        kind: "checkpoint-list",
        project: root,
        checkpoints: rows.collect(),
    };
    json::pretty(&list) + "\n"
}

/// The newest first. A stop or a command that found the files as the checkpoint before had them is left out.
pub fn list_as_text(root: &str, checkpoints: &[Checkpoint], now_ms: u64) -> String {
    if checkpoints.is_empty() {
        return format!(
            "{} has no checkpoints. One is taken when an agent's turn begins.\n",
            visible(root)
        );
    }
    let mut rows = Vec::from_iter(checkpoints);
    rows.dedup_by(|later, earlier| {
        matches!(later.label.why, Why::Command | Why::Stop) && later.tree == earlier.tree
    });
    let mut text = String::new();
    for checkpoint in rows.iter().rev().take(SHOWN_CHECKPOINTS) {
        let age = age(now_ms.saturating_sub(checkpoint.at_ms));
        let paths = shortened(&Vec::from_iter(checkpoint.only.iter().map(String::as_str)));
        let joint = if paths.is_empty() { "" } else { ": " };
        let line = format!("{}  {age:>10}  {}{joint}{paths}", checkpoint.id, occasion(checkpoint));
        let _ = writeln!(text, "{}", visible(&line));
    }
    if let Some(more) = rows.len().checked_sub(SHOWN_CHECKPOINTS).filter(|more| *more > 0) {
        let _ = writeln!(text, "… and {more} older. `--format json` lists them all.");
    }
    text
}

fn occasion(checkpoint: &Checkpoint) -> String {
    let whose = match checkpoint.label.agent.as_str() {
        "" => "a".to_owned(),
        agent => format!("{agent}'s"),
    };
    match checkpoint.label.why {
        Why::Turn => format!("before {whose} turn"),
        Why::Command => format!("before {whose} command"),
        Why::Stop => format!("at {whose} stop"),
        Why::Undo => "before an undo".to_owned(),
    }
}

pub fn plan(plan: &Plan<'_>, root: &str, now_ms: u64, in_full: bool) -> String {
    let Plan { target, present, files, repairs, .. } = plan;
    let age = age(now_ms.saturating_sub(target.at_ms));
    let heading = format!("Back to {}, {}, {age}, in {root}:", target.id, occasion(target));
    let mut text = format!("{}\n", visible(&heading));
    let most = if in_full { usize::MAX } else { SHOWN_PATHS };
    let holders =
        BTreeSet::from_iter(files.changes.iter().flat_map(|change| folders_above(&change.path)));
    let shown = files
        .changes
        .iter()
        .filter(|change| change.is_of_file() || !holders.contains(&*change.path));
    write_rows(&mut text, shown.map(change).collect(), most);
    write_rows(&mut text, files.left.iter().filter_map(left).collect(), most);
    repairs.iter().for_each(|repair| text += &mending(repair));
    if !repairs.iter().any(|repair| repair.is_wrecked) {
        text += &what_moved(target, present);
    }
    text
}

fn write_rows(text: &mut String, rows: Vec<(&str, String)>, most: usize) {
    for (verb, subject) in rows.iter().take(most) {
        let _ = writeln!(text, "  {verb:<8} {subject}");
    }
    if rows.len() > most {
        let _ = writeln!(text, "  … and {} more. `--dry-run` lists them all.", rows.len() - most);
    }
}

fn change(change: &Change) -> (&'static str, String) {
    let verb = match (&change.before, &change.after) {
        (None, _) => "restore",
        (_, None) => "remove",
        _ => "revert",
    };
    (verb, visible_bytes(&change.path) + if change.is_of_file() { "" } else { "/" })
}

fn left(left: &Left) -> Option<(&'static str, String)> {
    let (path, why) = (visible_bytes(&left.path), why_unsaved(left.kind));
    Some(match left.case {
        Case::New if left.kind == EntryKind::Skipped => return None,
        Case::New => ("leave", format!("{path}: {why}")),
        Case::Lost => ("no copy", format!("{path}: {why}")),
        Case::Blocked => ("leave", format!("{path}: {why}; move it aside, and undo again")),
    })
}

fn mending(repair: &Repair) -> String {
    let folder = visible(&repair.git_folder);
    let names = Vec::from_iter(repair.refs.iter().map(|name| visible_bytes(name)));
    let names = shortened(&Vec::from_iter(names.iter().map(String::as_str)));
    let what = match (repair.is_wrecked, repair.has_lost_commits) {
        (true, _) => format!("{} that it lacks", counted(repair.changes.len(), "path")),
        (_, true) => format!("commits that no ref leads to go below {RECOVERED}"),
        _ if names.is_empty() => "a worktree that it lacks".to_owned(),
        _ => names,
    };
    format!("  {:<8} {folder}: {what}\n", "mend")
}

fn what_moved(target: &Checkpoint, present: &Checkpoint) -> String {
    let Some((then, now)) = target.git.as_ref().zip(present.git.as_ref()) else {
        return String::new();
    };
    let head = |printed: &str| match printed.trim_end().split_once('\n') {
        Some((id, "HEAD")) => id.get(..12).unwrap_or(id).to_owned(),
        Some((id, name)) => {
            format!(
                "{} ({})",
                id.get(..12).unwrap_or(id),
                visible(name.trim_start_matches("refs/heads/"))
            )
        }
        None => "no commit".to_owned(),
    };
    let mut text = String::new();
    if then.head != now.head {
        let (from, to) = (head(&then.head), head(&now.head));
        let _ = writeln!(text, "HEAD has moved from {from} to {to}, and is left there.");
    }
    if then.index != now.index {
        text += "The index has changed since, and is left as it is.\n";
    }
    text
}

pub fn recovered(names: &[String]) -> String {
    names.iter().map(|name| format!("A commit that no ref led to is now {name}.\n")).collect()
}

pub fn failures(failures: &[PathFailure]) -> String {
    let line = |PathFailure { path, cause }: &PathFailure| {
        format!("error: {} was left as it is: {}\n", visible_bytes(path), visible(cause))
    };
    let mut text = String::from_iter(failures.iter().take(SHOWN_PATHS).map(line));
    if !failures.is_empty() {
        text += "  help: fix that, and undo to the same checkpoint again\n";
    }
    text
}
