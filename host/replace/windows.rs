//! Windows locks no folder, and refuses to replace or remove a file that is read-only or open.

use std::fs::{self, File};
use std::os::windows::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context, Result};
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_DELETE_PENDING, ERROR_SHARING_VIOLATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_DELETE_ON_CLOSE, FILE_FLAG_OPEN_REPARSE_POINT,
};

use super::RETRY;

const LOCK_NAME: &str = ".holdshort-lock";
/// Virus scanners, indexers and other readers hold a file for less than this.
const MOMENT: Duration = Duration::from_millis(500);

/// Nothing while another process holds it. The lock is a file that only one process can have open,
/// and that the system removes as it is closed, however the process ends.
pub fn try_lock(folder: &Path) -> Result<Option<File>> {
    let mut options = File::options();
    options.write(true).create(true).truncate(false).share_mode(0);
    // Otherwise a link with that name would have its target removed.
    options.custom_flags(FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT);
    // Access is denied while the last holder's file is being removed.
    let opened = patiently(|| match options.open(folder.join(LOCK_NAME)) {
        Err(error) if code(&error) == Some(ERROR_SHARING_VIOLATION) => Ok(None),
        opened => opened.map(Some),
    });
    opened.context("its folder could not be locked")
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    displace(to, || fs::rename(from, to))
}

/// A link to a folder is removed as a folder is.
pub fn remove_file(path: &Path) -> io::Result<()> {
    if fs::symlink_metadata(path)?.file_type().is_symlink_dir() {
        return remove_dir(path);
    }
    displace(path, || fs::remove_file(path))
}

pub fn remove_dir(path: &Path) -> io::Result<()> {
    displace(path, || fs::remove_dir(path))
}

/// Makes a change that takes away what is at `path`. If it fails, that is left as it was.
fn displace(path: &Path, change: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let permissions = fs::symlink_metadata(path).ok().map(|found| found.permissions());
    let read_only = permissions.filter(fs::Permissions::readonly);
    if let Some(mut writable) = read_only.clone() {
        #[expect(clippy::permissions_set_readonly_false, reason = "it is one attribute here")]
        writable.set_readonly(false);
        fs::set_permissions(path, writable)?;
    }
    patiently(change).map_err(|error| {
        let _ = read_only.map(|read_only| fs::set_permissions(path, read_only));
        if !may_be_held(&error) {
            return error;
        }
        io::Error::new(error.kind(), format!("another program may have it open: {error}"))
    })
}

fn patiently<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            Err(error) if may_be_held(&error) && started.elapsed() < MOMENT => thread::sleep(RETRY),
            result => return result,
        }
    }
}

fn may_be_held(error: &io::Error) -> bool {
    matches!(
        code(error),
        Some(ERROR_ACCESS_DENIED | ERROR_DELETE_PENDING | ERROR_SHARING_VIOLATION)
    )
}

fn code(error: &io::Error) -> Option<u32> {
    error.raw_os_error().map(i32::cast_unsigned)
}
