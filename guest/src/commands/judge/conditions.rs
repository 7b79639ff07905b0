//! What must be true on disk for presets to cover a command.

use super::{git_config, known};
use crate::base::path::{join, parent};
use crate::commands::invocations::Invocation;
use crate::commands::paths::Visit;
use crate::commands::programs::{Access, Condition};
use crate::commands::quote::quoted;
use crate::wit::queries::FileKind;

/// The first condition that does not hold in one of the invocation's directories, in plain words.
pub fn unmet(
    invocation: &Invocation<'_>,
    program: &str,
    visit: &mut Visit<'_, '_, '_>,
) -> Option<String> {
    if invocation.effects.conditions.is_empty() && program != "git" {
        return None;
    }
    for directory in invocation.inside.iter() {
        // A directory that cannot be found has been objected to.
        let Some((_, folder)) = visit.find(known(directory), ".") else { continue };
        let folder: &str = &folder.path;
        if program == "git" && may_be_bare(folder, visit) {
            return Some(
                "git could take this folder for a bare repository, and run what it names".into(),
            );
        }
        for condition in &invocation.effects.conditions {
            let (holds, subject, reason) = match condition {
                Condition::GitRemote(name) => (
                    visit.paths.work.spend(16_384)
                        && git_config::has_section(visit.paths.queries, folder, "remote", name),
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
                Condition::NoOptionFile(path) => (
                    visit.is_absent(Some(folder), path),
                    path,
                    "may be read as a file of options, after `@`",
                ),
                Condition::PythonModule(name) => (
                    has_python_module(folder, name, visit),
                    name,
                    "is not in this folder, so it could be any module",
                ),
                // `credentials` judges it, whatever covers the command.
                Condition::NoGitCredential(_) => continue,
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
    let below_top = folders_from(folder).take_while(|folder| Some(*folder) != top);
    let may_hold_head = |folder: &&str| {
        visit
            .place(&join(folder, "HEAD"))
            .is_none_or(|head| head.kind != FileKind::Missing || !head.links.is_empty())
            || visit
                .prior_writes
                .added_to(folder)
                .iter()
                .any(|name| name.eq_ignore_ascii_case("HEAD"))
    };
    below_top.filter(may_hold_head).count() > 0
}

pub fn has_node_tool(folder: &str, name: &str, visit: &mut Visit<'_, '_, '_>) -> bool {
    let folders =
        Vec::from_iter(folders_from(folder).take_while(|folder| visit.is_in_project(folder)));
    let has_it = |folder: &&str| {
        visit.find(Some(folder), &["node_modules/.bin/", name].concat()).is_some_and(|(_, tool)| {
            tool.kind == FileKind::Executable && !visit.prior_writes.may_have_touched(&tool.path)
        })
    };
    folders.into_iter().filter(has_it).count() > 0
}

/// A file or folder, or a dotted name that starts with a module or package here.
fn has_python_module(folder: &str, name: &str, visit: &mut Visit<'_, '_, '_>) -> bool {
    let mut names = name.split('.');
    let first = names.next().unwrap_or_default();
    let inside = names.next().map(|second| format!("{first}/{second}"));
    let files = [format!("{first}.py"), format!("{first}/__init__.py"), name.to_owned()];
    // A package needs no `__init__.py`.
    let paths = files
        .into_iter()
        .chain(inside.into_iter().flat_map(|module| [format!("{module}.py"), module]));
    // What has a slash is no module of Python's own.
    name.contains('/')
        || !first.is_empty()
            && paths.filter(|path| !visit.is_absent(Some(folder), path)).count() > 0
}

/// Asks before git's configuration is printed, if that would show a credential.
pub fn credentials(invocation: &Invocation<'_>, visit: &mut Visit<'_, '_, '_>) {
    let by_git = invocation.effects.conditions.iter().filter_map(|condition| match condition {
        Condition::NoGitCredential(shown) => Some(shown.as_str()),
        _ => None,
    });
    let read = invocation.effects.paths.iter().filter(|path| path.access == Access::Read);
    let as_file = read.filter(|path| path.path.prefix().ends_with(".git/config"));
    let as_file = as_file.map(|path| ("", path.path.prefix().trim_end_matches(".git/config")));
    for (shown, top) in by_git.map(|shown| (shown, "")).chain(as_file) {
        for directory in invocation.inside.iter() {
            let Some((_, folder)) = visit.find(known(directory), &[top, "."].concat()) else {
                continue;
            };
            if git_config::may_show_credential(visit.paths, &folder.path, shown) {
                visit.findings.ask(|| "it may print a credential from git's configuration");
            }
        }
    }
}

fn folders_from(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| parent(folder))
}
