//! What a program changed under an overlay.
//!
//! Any change to a file of the lower layer leaves something in the upper one, at its path or at a
//! folder above it, and nothing that the program can do takes that away again.

use std::os::fd::{OwnedFd, RawFd};

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, fgetxattr, openat, statat};
use rustix::io::{Errno, Result};

use super::sys;

const MAX_CHANGES: usize = 200_000;
/// Marks a folder that was removed and made again.
pub const OPAQUE: &str = "user.overlay.opaque";

pub struct Overlay {
    pub path: String,
    pub lower: OwnedFd,
    pub upper: OwnedFd,
}

impl Overlay {
    pub fn descriptors(&self) -> [RawFd; 2] {
        [sys::number(&self.lower), sys::number(&self.upper)]
    }
}

/// Nothing if it cannot be told in full.
pub fn list(overlays: &[Overlay]) -> Option<Vec<String>> {
    let mut changed = Vec::new();
    for Overlay { path, lower, upper } in overlays {
        compare(path, lower, upper, &mut changed).ok()?;
    }
    Some(changed)
}

fn compare(path: &str, lower: &OwnedFd, upper: &OwnedFd, changed: &mut Vec<String>) -> Result<()> {
    let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    for entry in Dir::read_from(upper)? {
        let entry = entry?;
        let name = entry.file_name();
        if name == c"." || name == c".." {
            continue;
        }
        let before = match statat(lower, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => continue,
            found => FileType::from_raw_mode(found?.st_mode),
        };
        let path = format!("{path}/{}", name.to_string_lossy());
        if before.is_dir() && entry.file_type().is_dir() {
            let upper = openat(upper, name, flags, Mode::empty())?;
            if !is_opaque(&upper)? {
                let lower = openat(lower, name, flags | OFlags::PATH, Mode::empty())?;
                compare(&path, &lower, &upper, changed)?;
                continue;
            }
        }
        if changed.len() == MAX_CHANGES {
            return Err(Errno::OVERFLOW);
        }
        changed.push(path);
    }
    Ok(())
}

fn is_opaque(folder: &OwnedFd) -> Result<bool> {
    match fgetxattr(folder, OPAQUE, &mut [0_u8; 8]) {
        Ok(_) => Ok(true),
        // Where the mark cannot be set, the overlay refuses to make such a folder.
        Err(Errno::NODATA | Errno::NOTSUP) => Ok(false),
        Err(error) => Err(error),
    }
}
