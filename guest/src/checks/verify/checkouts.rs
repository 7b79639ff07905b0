//! Telling when a path lies in another checkout of the project, whose code a check would then test.

use std::collections::BTreeMap;

use crate::base::path::{self, join};
use crate::io::queries::Queries;
use crate::io::session::{Flow, Steps};
use crate::project::checkout::Checkout;
use crate::project::{CHECKS, Project};
use crate::wit::queries::FileKind;

/// Each of `folders` that lies in another checkout, with that checkout's top.
pub fn foreign<'f>(
    steps: &mut Steps<'_>,
    project: &Project,
    folders: &[&'f str],
) -> Flow<BTreeMap<&'f str, String>> {
    let (Some(ours), platform) = (&project.checkout, steps.platform()) else {
        return Ok(BTreeMap::new());
    };
    let below_top = path::below(&ours.top, &project.checks_dir).unwrap_or_default();
    let suspects = steps.observe(|queries| {
        let suspect = |folder: &&'f str| {
            let real = &queries.resolve(folder).ok()?.path;
            let other = Checkout::around(queries, platform, real).ok()??;
            let is_submodule = other.common != ours.common;
            let shares_history = path::below(&ours.common, &other.common).is_some();
            let is_inside = path::below(&ours.top, &other.top).is_some();
            if other.top == ours.top || is_inside && shares_history && is_submodule {
                return None;
            }
            let policy = join(&join(&other.top, below_top), CHECKS);
            (shares_history || exists(queries, &policy)).then_some((
                *folder,
                other.top,
                shares_history,
            ))
        };
        Ok(Vec::from_iter(folders.iter().filter_map(suspect)))
    })?;
    let (mut found, mut clones) = (BTreeMap::new(), BTreeMap::new());
    for (folder, top, is_worktree) in suspects {
        if !is_worktree && !clones.contains_key(&top) {
            clones.insert(top.clone(), share_a_first_commit(steps, &ours.top, &top)?);
        }
        if is_worktree || clones.get(&top) == Some(&true) {
            found.insert(folder, top);
        }
    }
    Ok(found)
}

pub fn exists(queries: &Queries<'_>, path: &str) -> bool {
    queries.resolve(path).is_ok_and(|found| found.kind != FileKind::Missing)
}

/// A clone or a copy. This walks both histories, so it is asked only of a folder with a policy.
fn share_a_first_commit(steps: &mut Steps<'_>, ours: &str, other: &str) -> Flow<bool> {
    let mut first_commits = |top: &str| -> Flow<Vec<String>> {
        let printed = steps.git(top, &["rev-list", "--max-parents=0", "HEAD"])?;
        Ok(String::from_utf8_lossy(printed.unwrap_or_default()).lines().map(Into::into).collect())
    };
    let (ours, other) = (first_commits(ours)?, first_commits(other)?);
    Ok(ours.iter().any(|commit| other.contains(commit)))
}
