//! Finding a program on PATH, where the evaluator says to look.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::Result;

use crate::engine::Engine;
use crate::engine::wit::authoring::Presence;
use crate::observe::{paths, probe};

/// The first executable file called `name`. Its links are left unresolved: a rustup proxy or a
/// virtual environment's Python goes by the path that started it.
pub fn find_on_path(engine: &mut Engine, name: &OsStr) -> Result<Option<PathBuf>> {
    let search_path = env::var_os("PATH").unwrap_or_default();
    let (search_path, name) = (search_path.as_encoded_bytes(), name.as_encoded_bytes());
    let candidates = engine.authoring(|it, store| {
        it.call_path_candidates(store, probe::PLATFORM, search_path, name)
    })?;
    Ok(candidates.into_iter().map(path).find(|it| paths::presence(it) == Presence::Executable))
}

#[cfg(unix)]
fn path(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

#[cfg(not(unix))]
fn path(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
