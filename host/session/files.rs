//! The two orders that change a project's own files.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{fs, io, thread};

use anyhow::{Result, ensure};

use crate::engine::wit::effects::{EditedFile, TouchEffect};
use crate::engine::wit::types::{Document, ReadFailure};
use crate::observe::{on_disk, read_selected};
use crate::replace::{LockedFolder, Readers};

pub fn edit(EditedFile { path, before, content }: &EditedFile) -> Result<()> {
    let path = Path::new(path);
    path.parent().map(fs::create_dir_all).transpose()?;
    let folder = LockedFolder::around(path)?;
    let staged = folder.stage(path, content, Readers::Usual)?;
    let now = read_selected(path, u32::MAX);
    ensure!(now != Document::Failed(ReadFailure::Link), "it is a symbolic link");
    ensure!(now == *before, "another program wrote to it");
    Ok(staged.commit()?)
}

/// One time for all, so that none looks newer than another. A failure spares no other file.
pub fn touch(effect: &TouchEffect) -> io::Result<()> {
    let due = SystemTime::UNIX_EPOCH + Duration::from_millis(effect.not_before_ms);
    let wait = due.duration_since(SystemTime::now()).unwrap_or_default();
    if wait <= Duration::from_millis(effect.max_wait_ms.into()) {
        thread::sleep(wait);
    }
    let time = SystemTime::now().max(due);
    let touch = |path: &String| open_to_touch(&on_disk(path))?.set_modified(time);
    effect.paths.iter().map(touch).fold(Ok(()), Result::and)
}

#[cfg(unix)]
fn open_to_touch(path: &Path) -> io::Result<File> {
    let file = crate::observe::Folder::CURRENT.open_file(path);
    file.map_err(|_| io::Error::other("it could not be opened"))
}

/// Setting a time is a right of its own, which a handle for reading lacks.
#[cfg(windows)]
fn open_to_touch(path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Storage::FileSystem::{
        FILE_FLAG_OPEN_REPARSE_POINT, FILE_WRITE_ATTRIBUTES,
    };
    File::options()
        .access_mode(FILE_WRITE_ATTRIBUTES)
        .custom_flags(FILE_FLAG_OPEN_REPARSE_POINT)
        .open(path)
}
