//! Telling when a path lies in another checkout of the project, whose code a check would then test.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::path::{self, join};
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::io::task::join_all;
use crate::project::checkout::Checkout;
use crate::project::{CHECKS, Project};
use crate::wit::queries::FileKind;

/// Each of `folders` that lies in another checkout, with that checkout's top.
pub async fn foreign<'f>(
    session: &Session,
    project: &Project,
    folders: &[&'f str],
) -> Result<BTreeMap<&'f str, String>> {
    let Some(ours) = &project.checkout else {
        return Ok(BTreeMap::new());
    };
    let below_top = path::below(&ours.top, &project.checks_dir).unwrap_or_default();
    let suspects = session
        .observe(|queries| {
            let suspect = |folder: &&'f str| {
                let real = &queries.resolve(folder).ok()?.path;
                let other = Checkout::around(queries, session.platform(), real).ok()??;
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
        })
        .await?;
    let mut found = BTreeMap::new();
    let mut clones = BTreeMap::new();
    for (folder, top, is_worktree) in suspects {
        if !is_worktree && !clones.contains_key(&top) {
            clones.insert(top.clone(), share_a_first_commit(session, &ours.top, &top).await);
        }
        if is_worktree || clones.get(&top) == Some(&true) {
            found.insert(folder, top.to_string());
        }
    }
    Ok(found)
}

pub fn exists(queries: &Queries<'_>, path: &str) -> bool {
    queries.resolve(path).is_ok_and(|found| found.kind != FileKind::Missing)
}

/// A clone or a copy. This walks both histories, so it is asked only of a folder with a policy.
async fn share_a_first_commit(session: &Session, ours: &str, other: &str) -> bool {
    let first_commits = async |top: &str| {
        let printed = session.git(top, &["rev-list", "--max-parents=0", "HEAD"]).await;
        String::from_utf8_lossy(&printed.unwrap_or_default()).into_owned()
    };
    let [ours, other] = &join_all([ours, other].map(first_commits)).await[..] else {
        return false;
    };
    ours.lines().any(|commit| other.lines().any(|theirs| theirs == commit))
}
