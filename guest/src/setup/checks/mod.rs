//! A project's first check policy, from the manifests in it. Nothing is run to find out.

mod compiled;
mod javascript;
mod policy;
mod python;
mod survey;
mod tasks;

use self::survey::{Folder, Tree};
use super::Proposal;
use crate::base::error::Result;
use crate::checks::fields::MAX_ITEMS;
use crate::io::session::Session;
use crate::project::Project;

pub const HOW_TO_ADD: &str =
    "add a check with `holdshort checks add test -- COMMAND`, and then run `holdshort trust`";

/// A check to propose.
struct Check {
    /// Below the top, which is empty.
    folder: String,
    /// Such as `test`.
    purpose: &'static str,
    argv: Vec<String>,
    /// Folders in `folder` that make its next run faster.
    caches: &'static [&'static str],
    /// Patterns, from `folder` unless they start with `**`, for what else it writes or installs.
    litter: &'static [&'static str],
    env: &'static [(&'static str, &'static str)],
}

#[derive(Default)]
struct Found {
    checks: Vec<Check>,
    notes: Vec<String>,
}

impl Check {
    fn test(folder: &Folder<'_, '_>, command: &str) -> Self {
        let argv = command.split(' ').map(str::to_owned).collect();
        Self {
            folder: folder.name.to_owned(),
            purpose: "test",
            argv,
            caches: &[],
            litter: &[],
            env: &[],
        }
    }
}

pub async fn propose(session: &Session, project: &Project) -> Result<Proposal> {
    let (tree, platform) = (Tree::of(session, project).await?, session.platform());
    let Found { mut checks, mut notes } = session
        .observe(|queries| {
            let mut found = Found::default();
            for name in tree.folders() {
                let folder = &Folder { name, tree: &tree, queries, project, platform };
                let before = found.checks.len();
                found.checks.extend(compiled::checks(folder));
                javascript::add(folder, &mut found);
                found.checks.extend(python::check(folder));
                // A task beside a manifest mostly runs the same tests.
                if found.checks.iter().skip(before).all(|check| check.purpose != "test") {
                    tasks::add(folder, &mut found);
                }
            }
            Ok(found)
        })
        .await?;
    if checks.len() > MAX_ITEMS {
        let left = checks.len() - MAX_ITEMS;
        notes.push(format!("A policy holds {MAX_ITEMS} checks, so {left} more were left out."));
        checks.sort_by_key(|check| check.purpose != "test");
        checks.truncate(MAX_ITEMS);
    }
    if checks.is_empty() {
        notes.push("No check could be proposed, so nothing holds an agent at Stop yet.".to_owned());
        return Ok(Proposal { content: None, notes });
    }
    Ok(Proposal { content: Some(policy::write(session, project, &tree, &checks).await?), notes })
}
