//! Taking away what a command planted, while other commands may still be changing the tree.
//!
//! So each step is made in a folder that was found without following a link.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use super::calls::below;
use crate::engine::wit::confinement::Undone;
use crate::engine::wit::sandbox::Removal;
use crate::process::confine::mounts::find;
use crate::state;

const OWNERS_RIGHTS: u32 = 0o700;
/// Of what is copied to another file system.
const MAX_DEPTH: usize = 64;

pub fn set_aside(Removal { root, paths, copies, replacements }: &Removal) -> Undone {
    let paths = paths.iter().map(|path| Path::new(OsStr::from_bytes(path)));
    let faults = paths.clone().filter_map(|path| {
        let copy = Path::new(copies).join(path.strip_prefix("/").unwrap_or(path));
        let replacement = replacements.iter().find(|(replaced, _)| Path::new(replaced) == path);
        let taken = take(root.as_ref(), path, &copy)
            .and_then(|()| replacement.map_or(Ok(()), |(_, text)| put(root.as_ref(), path, text)));
        let error = taken.err().filter(|error| error.kind() != io::ErrorKind::NotFound)?;
        Some(format!("{}: {error}", path.display()))
    });
    Undone {
        fault: Vec::from_iter(faults).pop(),
        paths: paths.map(|path| path.display().to_string()).collect(),
        copies: Some(copies.clone()),
    }
}

/// The first folder is the root of the others. One that is another user's stays closed.
pub fn reopen(folders: &[String]) {
    let Some((root, folders)) = folders.split_first() else { return };
    for folder in folders {
        let _ = open_up(root.as_ref(), folder.as_ref());
    }
}

fn take(root: &Path, path: &Path, copy: &Path) -> io::Result<()> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let folder = open_up(root, parent)?;
    let planted = below(&folder, "").join(name);
    // A folder can be moved only if it can be written.
    let _ = open_up(path, path);
    DirBuilder::new().recursive(true).mode(OWNERS_RIGHTS).create(copy.parent().unwrap_or(copy))?;
    if fs::rename(&planted, copy).is_ok() {
        return Ok(());
    }
    // Under another name it is harmless, even if the rest fails.
    let mut harmless = planted.clone();
    harmless.as_mut_os_string().push(format!("-set-aside-{}", std::process::id()));
    fs::rename(&planted, &harmless)?;
    copy_all(&harmless, copy, 0)?;
    state::remove(&harmless)
}

fn put(root: &Path, path: &Path, text: &str) -> io::Result<()> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let folder = open_up(root, parent)?;
    fs::File::create_new(below(&folder, "").join(name))?.write_all(text.as_bytes())
}

/// Gives the user their rights back on each folder from `root` down to `folder`.
fn open_up(root: &Path, folder: &Path) -> io::Result<OwnedFd> {
    if let Some(parent) = folder.parent().filter(|parent| parent.starts_with(root)) {
        open_up(root, parent)?;
    }
    let found = find(folder)?;
    let path = format!("/proc/self/fd/{}", crate::process::confine::sys::number(&found));
    let mode = fs::File::from(found.try_clone()?)
        .metadata()
        .map(|found| found.is_dir().then(|| found.mode()))?;
    if let Some(mode) = mode.filter(|mode| mode & OWNERS_RIGHTS != OWNERS_RIGHTS) {
        fs::set_permissions(path, fs::Permissions::from_mode(mode | OWNERS_RIGHTS))?;
    }
    Ok(found)
}

fn copy_all(from: &Path, to: &Path, depth: usize) -> io::Result<()> {
    let kind = from.symlink_metadata()?.file_type();
    if depth > MAX_DEPTH {
        return Err(io::ErrorKind::InvalidFilename.into());
    } else if kind.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy_all(&from.join(&name), &to.join(&name), depth + 1)?;
        }
    } else if kind.is_symlink() {
        symlink(fs::read_link(from)?, to)?;
    } else if kind.is_file() {
        fs::copy(from, to)?;
    }
    Ok(())
}
