//! Which files an action's paths lead to.

use std::fs::{self, Metadata};

use crate::engine::wit::authoring::ActionPaths;
use crate::engine::wit::execution::{ActionStamps, FileStamp};

/// Nothing is read, so it also works for a program that may only be executed.
pub fn stamps(paths: Option<&ActionPaths>) -> ActionStamps {
    ActionStamps {
        executable: paths.and_then(|paths| stamp(&paths.executable)),
        cwd: paths.and_then(|paths| stamp(&paths.cwd)),
    }
}

fn stamp(path: &str) -> Option<FileStamp> {
    let real_path = fs::canonicalize(path).ok()?.to_string_lossy().into_owned();
    let file = fs::metadata(path).ok()?;
    let (identity, content) = numbers(&file);
    let numbers = identity.into_iter().chain(content.into_iter().filter(|_| !file.is_dir()));
    Some(FileStamp { real_path, numbers: numbers.collect() })
}

/// Those that change when it is replaced, and those that change when it is written to.
#[cfg(unix)]
fn numbers(file: &Metadata) -> ([u64; 2], [u64; 3]) {
    use std::os::unix::fs::MetadataExt;
    ([file.dev(), file.ino()], [file.size(), file.ctime() as u64, file.ctime_nsec() as u64])
}

#[cfg(windows)]
fn numbers(file: &Metadata) -> ([u64; 1], [u64; 2]) {
    use std::os::windows::fs::MetadataExt;
    ([file.creation_time()], [file.file_size(), file.last_write_time()])
}
