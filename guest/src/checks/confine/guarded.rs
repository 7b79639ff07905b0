//! The files that make git or an agent run something later. Below `isolated` nothing stops a check
//! from writing them, so the host puts them back afterwards.

use std::collections::BTreeSet;

use super::Level;
use crate::base::error::Result;
use crate::base::path::{self, contains, join};
use crate::base::summary::shortened;
use crate::io::folders;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::project::Project;
use crate::protected::{GUARDED_IN_GIT_FOLDER, GUARDED_IN_HOME, GUARDED_IN_PROJECT, UNGUARDED};
use crate::wit::confinement::{Guard, Undone};
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

const NAMED_BY_GIT: [&str; 5] =
    ["config", "-z", "--path", "--get-regexp", r"^(core\.hookspath|include(if\..*)?\.path)$"];
const MAX_NAMES: u32 = 10_000;
const MAX_BYTES: u64 = 256 << 20;
/// Of the folders that lead to a submodule's git folder.
const MAX_DEPTH: usize = 12;

/// What a check could write at `level`, which is below `isolated`.
pub async fn guard(session: &Session, project: &Project, level: Level) -> Result<Guard> {
    let platform = session.platform();
    let mut named = Vec::new();
    if let Some(checkout) = &project.checkout {
        let printed = session.git(&project.checks_dir, &NAMED_BY_GIT).await.unwrap_or_default();
        for setting in String::from_utf8_lossy(&printed).split_terminator('\0') {
            let Some((key, path)) = setting.split_once('\n') else { continue };
            let base = if key == "core.hookspath" { &checkout.top } else { &checkout.common };
            named.push(path::absolute(platform, base, path));
        }
    }
    let tops = project.checkout.iter().map(|checkout| &checkout.top).chain([&project.checks_dir]);
    let below_tops = |names: &[&str]| {
        Vec::from_iter(tops.clone().flat_map(|top| names.iter().map(|name| join(top, name))))
    };
    named.extend(below_tops(&GUARDED_IN_PROJECT));
    let paths = session
        .observe(|queries| {
            let mut named = named.clone();
            if let Some(checkout) = &project.checkout {
                add_git_folder(&mut named, queries, &checkout.common, 0);
                let pointer = join(&checkout.top, ".git");
                let is_file =
                    queries.resolve(&pointer).is_ok_and(|real| real.kind != FileKind::Directory);
                named.extend(is_file.then_some(pointer));
            }
            if level == Level::None {
                named.extend(in_home(queries, platform));
            }
            let real = named.iter().filter_map(|path| queries.resolve(path).ok());
            let real = real.flat_map(|found| found.links.iter().chain([&found.path]));
            // What a check cannot write, only the user can have changed.
            let is_open =
                |path: &&String| level == Level::None || contains(&project.checks_dir, path);
            let real = real.filter(is_open).filter(|path| !contains(path, &project.checks_dir));
            Ok(BTreeSet::from_iter(real.cloned()))
        })
        .await?;
    Ok(Guard {
        paths: paths.into_iter().collect(),
        except: below_tops(&UNGUARDED),
        max_bytes: MAX_BYTES,
        copies: project
            .state
            .as_ref()
            .map(|state| state.path(&format!("undone/{}", session.now_ms()))),
    })
}

/// With those of its worktrees and submodules.
fn add_git_folder(named: &mut Vec<String>, queries: &Queries<'_>, folder: &str, depth: usize) {
    let Ok(names) = queries.list(folder, MAX_NAMES) else {
        named.extend(
            GUARDED_IN_GIT_FOLDER.iter().filter(|_| depth == 0).map(|name| join(folder, name)),
        );
        return;
    };
    let is_git_folder = depth == 0 || names.iter().any(|entry| entry.name == "HEAD");
    if is_git_folder {
        named.extend(GUARDED_IN_GIT_FOLDER.map(|name| join(folder, name)));
    }
    for entry in names.iter().filter(|entry| entry.kind == FileKind::Directory && depth < MAX_DEPTH)
    {
        if !is_git_folder || matches!(entry.name.as_str(), "modules" | "worktrees") {
            add_git_folder(named, queries, &join(folder, &entry.name), depth + 1);
        }
    }
}

fn in_home(queries: &Queries<'_>, platform: Platform) -> Vec<String> {
    let home = folders::home(queries, platform).ok().flatten();
    let mut paths = Vec::new();
    for (variable, usual, names) in GUARDED_IN_HOME {
        let moved =
            variable.and_then(|name| folders::folder_variable(queries, platform, name).ok()?);
        let Some(folder) = moved.or_else(|| Some(join(home.as_ref()?, usual))) else { continue };
        paths.extend(names.iter().map(|name| join(&folder, name)));
    }
    paths
}

/// Why the check fails, whatever its exit code.
pub fn failure(top: &str, Undone { paths, copies, fault }: &Undone) -> String {
    let names = Vec::from_iter(paths.iter().map(|path| path::below(top, path).unwrap_or(path)));
    let changed = format!("{} changed while it ran, which no check may do", shortened(&names));
    let kept =
        copies.as_ref().map(|folder| format!("; if you made the change, your copy is in {folder}"));
    match fault {
        None => format!("{changed}; that was undone{}", kept.unwrap_or_default()),
        Some(fault) => format!("{changed}; look at it, since it could not be undone: {fault}"),
    }
}
