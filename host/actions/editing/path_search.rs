//! Finding a program on PATH.

use std::env::{self, consts::EXE_SUFFIX};
use std::ffi::OsStr;
use std::path::PathBuf;

use crate::engine::wit::authoring::Presence;
use crate::observe::paths;

/// The first executable file called `name`, as an absolute path with its links left unresolved:
/// a rustup proxy or a virtual environment's Python goes by the path that started it. An empty
/// entry does not stand for the current directory.
pub fn find_on_path(name: &OsStr, path_variable: &OsStr) -> Option<PathBuf> {
    let mut file_name = name.to_owned();
    if !name.to_ascii_lowercase().as_encoded_bytes().ends_with(EXE_SUFFIX.as_bytes()) {
        file_name.push(EXE_SUFFIX);
    }
    env::split_paths(path_variable)
        .filter(|folder| !folder.as_os_str().is_empty())
        .map(|folder| folder.join(&file_name))
        .find(|candidate| paths::presence(candidate) == Presence::Executable)
        .and_then(|found| paths::absolute(&found).ok())
}
