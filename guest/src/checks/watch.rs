//! `watch`: ignored files that stand for the installed dependencies.

use std::collections::BTreeSet;

use super::ecosystems;
use super::exclude;
use super::paths::ROOT;
use super::policy::Policy;

/// In `watch`, this says that every check reads git's HEAD, index and refs.
pub const HISTORY: &str = ".git";

/// Each glob, with the folder of the project that it starts at.
pub fn globs(policy: &Policy) -> BTreeSet<(&str, &str)> {
    match &policy.watch {
        Some(globs) if globs != &[HISTORY] => {
            let globs = globs.iter().filter(|glob| *glob != HISTORY);
            globs.map(|glob| (ROOT, glob.as_str())).collect()
        }
        _ => {
            let folders = policy.checks.iter().map(|check| check.cwd.as_str()).chain([ROOT]);
            folders
                .flat_map(|folder| {
                    ecosystems::all(|ecosystem| ecosystem.watched).map(move |glob| (folder, glob))
                })
                .collect()
        }
    }
}

/// The same, as patterns over paths from the top.
pub fn patterns(policy: &Policy) -> Vec<String> {
    let pattern = |(folder, glob): (&str, &str)| match folder {
        ROOT => glob.to_owned(),
        _ => format!("{}/{glob}", exclude::literal(folder)),
    };
    globs(policy).into_iter().map(pattern).collect()
}
