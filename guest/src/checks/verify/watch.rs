//! `watch`: ignored files that stand for the installed dependencies.

use std::collections::BTreeSet;

use super::glob::expand;
use super::history;
use super::job::Job;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::path;
use crate::checks::exclude;
use crate::checks::paths::ROOT;
use crate::checks::policy::Policy;
use crate::checks::tools::MAX_TOOL_BYTES;
use crate::io::session::Session;
use crate::wit::gate::{ToolState, WantedTool};
use crate::wit::types::ReadFailure;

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
fn globs(policy: &Policy) -> BTreeSet<(&str, &str)> {
    match &policy.watch {
        Some(globs) if globs != &[history::WATCHED] => {
            let globs = globs.iter().filter(|glob| *glob != history::WATCHED);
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

/// The digest of the watched files' names and bytes.
pub async fn digest(session: &Session, job: &Job) -> Result<Digest> {
    let (top, globs) = (&job.project.checks_dir, globs(&job.policy));
    let paths = session
        .observe(|queries| {
            let mut paths = BTreeSet::new();
            for (base, glob) in &globs {
                paths.extend(expand(queries, &job.project.path(base), glob)?);
            }
            Ok(paths)
        })
        .await?;
    let wanted =
        |path: &String| WantedTool { path: path.clone(), max_bytes: MAX_TOOL_BYTES, head_bytes: 0 };
    let mut fields = Vec::new();
    let states = session.fingerprint(paths.iter().map(wanted).collect()).await?;
    for (path, state) in paths.iter().zip(&states) {
        let name = path::below(top, path).unwrap_or(path);
        match state {
            ToolState::Found(file) => fields.extend([name.as_bytes(), file.digest.as_bytes()]),
            // An agent's sandbox mounts a device on some paths that are missing.
            ToolState::Absent(ReadFailure::NotFound | ReadFailure::Special) => {}
            ToolState::Absent(ReadFailure::Directory) => {
                let fix = format!("watch the files in it, as in \"{name}/**\"");
                return Err(Error::new(format_args!("watch: {name}"), "a folder", fix));
            }
            ToolState::Absent(failure) | ToolState::Unread(failure) => {
                return Err(Error::unread(&format!("watch: {name}"), *failure));
            }
        }
    }
    Ok(Digest::frame("holdshort-check-watch-v3", fields))
}
