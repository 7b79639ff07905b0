//! Reading the watched files, which stand for the installed dependencies.

use std::collections::BTreeSet;

use super::check_set::CheckSet;
use super::glob::expand;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::path;
use crate::checks::tools::MAX_TOOL_BYTES;
use crate::checks::watch::globs;
use crate::io::session::Session;
use crate::wit::gate::{ToolState, WantedTool};
use crate::wit::types::ReadFailure;

/// The digest of the watched files' names and bytes.
pub async fn digest(session: &Session, set: &CheckSet) -> Result<Digest> {
    let (top, globs) = (&set.project.checks_dir, globs(&set.policy));
    let paths = session
        .observe(|queries| {
            let mut paths = BTreeSet::new();
            for (base, glob) in &globs {
                paths.extend(expand(queries, &set.project.path(base), glob)?);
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
