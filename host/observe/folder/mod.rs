//! An open directory, and looking at what is in it without following links.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::ffi::OsString;
use std::io::{Error, ErrorKind};

pub use system::{Folder, path_of};

use crate::engine::wit::snapshots::Times;
use crate::engine::wit::types::ReadFailure;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Link,
    #[cfg_attr(windows, expect(dead_code, reason = "Windows lists no such files"))]
    Special,
}

/// A file's metadata. Two equal stamps around a read show that nothing replaced or rewrote it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub kind: Kind,
    pub size: u64,
    /// Permission bits, and 0 on Windows.
    pub mode: u32,
    identity_and_times: [u64; 4],
}

impl Stamp {
    pub fn times(self) -> Times {
        let [modified, changed] = system::times(self.identity_and_times);
        Times { modified, changed }
    }

    /// All that tells this version of a file from any other.
    pub fn key(self) -> [u8; 40] {
        let [device, inode, modified, changed] = self.identity_and_times;
        let mut key = [0; 40];
        let numbers = [inode, device, self.size, modified, changed].map(u64::to_be_bytes);
        key.copy_from_slice(numbers.as_flattened());
        key
    }

    pub fn require_file(self) -> Result<Self, ReadFailure> {
        match self.kind {
            Kind::File => Ok(self),
            Kind::Directory => Err(ReadFailure::Directory),
            Kind::Link => Err(ReadFailure::Link),
            Kind::Special => Err(ReadFailure::Special),
        }
    }
}

impl Folder {
    /// Up to `most` of the names here.
    pub fn sorted_names(&self, most: usize) -> Result<Vec<OsString>, ReadFailure> {
        let mut names = self.names(most)?;
        names.sort_unstable();
        Ok(names)
    }
}

/// A target-relative path's folder and name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or((".", path))
}

pub fn failure(error: impl Into<Error>) -> ReadFailure {
    let error = error.into();
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => ReadFailure::NotFound,
        ErrorKind::PermissionDenied => ReadFailure::PermissionDenied,
        ErrorKind::IsADirectory => ReadFailure::Directory,
        ErrorKind::OutOfMemory => ReadFailure::Exhausted,
        _ => system::failure(&error),
    }
}
