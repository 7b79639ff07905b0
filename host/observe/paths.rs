//! Looking at the paths that go into a document.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::probe;
use crate::engine::wit::authoring::{ActionPresence, Presence};
use crate::engine::wit::types::Platform;

/// Whether paths that follow `platform`'s rules can name files here.
pub fn are_local(platform: Platform) -> bool {
    (platform == Platform::Windows) == (probe::PLATFORM == Platform::Windows)
}

/// Without `.`, `..` or a trailing slash. A link stays, unless a `..` has to be taken from it.
pub fn absolute(path: &Path) -> io::Result<PathBuf> {
    let mut tidy = PathBuf::new();
    for component in path::absolute(path)?.components() {
        if component == Component::ParentDir {
            if tidy.is_symlink() {
                tidy = fs::canonicalize(tidy)?;
            }
            tidy.pop();
        } else {
            tidy.push(component);
        }
    }
    Ok(tidy)
}

/// As [`absolute`], for a document to hold.
pub fn absolute_text(path: &Path) -> Result<String> {
    text(absolute(path).with_context(|| format!("{path:?} has no full path"))?.as_os_str())
}

pub fn text(given: &OsStr) -> Result<String> {
    let text = given.to_str().map(str::to_owned);
    text.with_context(|| format!("{given:?} is not UTF-8, so a JSON document cannot hold it"))
}

pub fn look_for(executable: &str, cwd: &str) -> ActionPresence {
    ActionPresence { executable: presence(executable.as_ref()), cwd: presence(cwd.as_ref()) }
}

pub fn presence(path: &Path) -> Presence {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => Presence::Directory,
        Ok(found) if found.is_file() && may_execute(path) => Presence::Executable,
        Ok(_) => Presence::Other,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Presence::Missing
        }
        Err(_) => Presence::Unknown,
    }
}

#[cfg(unix)]
fn may_execute(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

#[cfg(not(unix))]
fn may_execute(_: &Path) -> bool {
    true
}
