//! `watch`: ignored files that stand for the installed dependencies.

use std::collections::BTreeSet;

use super::exclude;
use super::paths::ROOT;
use super::policy::Policy;

/// In `watch`, this says that every check reads git's HEAD, index and refs.
pub const HISTORY: &str = ".git";

/// For a policy with no `watch`, at the top and wherever a check runs. Libraries often ignore their
/// lock file, and people their version file.
pub const USUAL: [&str; 6] = [
    "{.venv,venv}/lib/*/site-packages/*.dist-info/RECORD",
    "{.venv,venv}/pyvenv.cfg",
    "node_modules/{.package-lock.json,.yarn-integrity,.yarn-state.yml}",
    "node_modules/.pnpm/lock.yaml",
    "{Cargo.lock,go.work,Gemfile.lock,composer.lock,bun.lock}",
    "{.python-version,.node-version,.nvmrc,.ruby-version,.tool-versions,mise.local.toml}",
];

/// Each glob, with the folder of the project that it starts at.
pub fn globs(policy: &Policy) -> BTreeSet<(&str, &str)> {
    match &policy.watch {
        Some(globs) if globs != &[HISTORY] => {
            let globs = globs.iter().filter(|glob| *glob != HISTORY);
            globs.map(|glob| (ROOT, glob.as_str())).collect()
        }
        _ => {
            let folders = policy.checks.iter().map(|check| check.cwd.as_str()).chain([ROOT]);
            folders.flat_map(|folder| USUAL.map(|glob| (folder, glob))).collect()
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
