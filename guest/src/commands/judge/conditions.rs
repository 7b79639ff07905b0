//! What must be true on disk for presets to cover a command.

use super::known;
use crate::commands::paths::Visit;
use crate::commands::programs::Condition;
use crate::commands::steps::Step;
use crate::commands::verdict::quoted;
use crate::places::{self, join, parent};
use crate::queries::Queries;
use crate::wit::queries::FileKind;

/// Of git's configuration, and of the files that lead to it.
const MAX_GIT_BYTES: u32 = 1 << 20;

/// The first condition that does not hold in one of the step's directories, in plain words.
pub fn unmet(step: &Step<'_>, program: &str, visit: &mut Visit<'_, '_, '_>) -> Option<String> {
    if step.effects.conditions.is_empty() && program != "git" {
        return None;
    }
    for directory in step.inside.iter() {
        // A directory that cannot be found has been objected to.
        let Some((_, folder)) = visit.find(known(directory), ".") else { continue };
        let folder: &str = &folder.path;
        if program == "git" && may_be_bare(folder, visit) {
            return Some(
                "git could take this folder for a bare repository, and run what it names".into(),
            );
        }
        for condition in &step.effects.conditions {
            let (holds, subject, reason) = match condition {
                Condition::GitRemote(name) => (
                    visit.paths.work.spend(16_384)
                        && has_remote(visit.paths.queries, folder, name) == Some(true),
                    name,
                    "is not a remote of this repository",
                ),
                Condition::NodeTool(name) => (
                    has_node_tool(folder, name, visit),
                    name,
                    "is not installed, so it would be downloaded",
                ),
                Condition::Absent(path) => (
                    visit.is_absent(Some(folder), path),
                    path,
                    "may be a path, whose changes would be lost",
                ),
            };
            if !holds {
                return Some(format!("{} {reason}", quoted(subject)));
            }
        }
    }
    None
}

/// Git takes a folder with a `HEAD` for a repository and obeys its `config`, and neither is protected.
fn may_be_bare(folder: &str, visit: &mut Visit<'_, '_, '_>) -> bool {
    let top = visit.working_tree_top(folder);
    let below_top = folders_from(folder).take_while(|it| Some(*it) != top);
    let may_hold_head = |it: &&str| {
        visit
            .place(&join(it, "HEAD"))
            .is_none_or(|it| it.kind != FileKind::Missing || !it.links.is_empty())
            || visit.earlier.added_to(it).iter().any(|name| name.eq_ignore_ascii_case("HEAD"))
    };
    below_top.filter(may_hold_head).count() > 0
}

fn has_node_tool(folder: &str, name: &str, visit: &mut Visit<'_, '_, '_>) -> bool {
    let folders = Vec::from_iter(folders_from(folder).take_while(|it| visit.is_in_project(it)));
    let has_it = |folder: &&str| {
        visit.find(Some(folder), &["node_modules/.bin/", name].concat()).is_some_and(|(_, tool)| {
            tool.kind == FileKind::Executable && !visit.earlier.may_have_touched(&tool.path)
        })
    };
    folders.into_iter().filter(has_it).count() > 0
}

fn has_remote(queries: &Queries<'_>, folder: &str, name: &str) -> Option<bool> {
    let text =
        |path: &str| str::from_utf8(queries.read(path, MAX_GIT_BYTES).ok()?.bytes().ok()?).ok();
    let counted_from = |folder: &str, path: &str| match places::below_root(path) {
        Some(_) => path.to_owned(),
        None => join(folder, path),
    };
    let top = places::working_tree_top(queries, folder).ok()??;
    let mut git = join(top, ".git");
    // In a worktree or a submodule, `.git` is a file that says where the rest is.
    if queries.resolve(&git).ok()?.kind != FileKind::Directory {
        git = counted_from(top, text(&git)?.strip_prefix("gitdir: ")?.trim_end());
        if let Some(common) = text(&join(&git, "commondir")) {
            git = counted_from(&git, common.trim_end());
        }
    }
    let heading = format!("[remote \"{name}\"]");
    Some(text(&join(&git, "config"))?.lines().any(|line| line.trim() == heading))
}

fn folders_from(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| parent(it))
}
