//! The two orders that change a project's own files.

use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{fs, io, thread};

use anyhow::{Result, ensure};

use crate::engine::wit::steps::{EditedFile, TouchOrder};
use crate::engine::wit::types::{Document, ReadFailure};
use crate::observe::{Folder, read_selected};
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
pub fn touch(order: &TouchOrder) -> io::Result<()> {
    let due = SystemTime::UNIX_EPOCH + Duration::from_millis(order.not_before_ms);
    thread::sleep(due.duration_since(SystemTime::now()).unwrap_or_default());
    let now = SystemTime::now();
    let touch = |path: &String| {
        let file = Folder::CURRENT.open_file(path.as_ref());
        file.map_err(|_| io::Error::other("it could not be opened"))?.set_modified(now)
    };
    order.paths.iter().map(touch).fold(Ok(()), Result::and)
}
