//! An open directory, and looking at what is in it without following links.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{Error, ErrorKind};
use std::path::Path;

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
    #[cfg(windows)]
    pub is_read_only: bool,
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

/// The path of an input, in which `\xNN` stands for a byte. No input has any other backslash.
pub fn on_disk(input: &str) -> Cow<'_, Path> {
    let Some((start, escapes)) = input.split_once("\\x") else { return Path::new(input).into() };
    let mut bytes = start.as_bytes().to_vec();
    for escape in escapes.split("\\x") {
        let (digits, rest) = escape.split_at_checked(2).unwrap_or(("", escape));
        bytes.extend(u8::from_str_radix(digits, 16).ok().into_iter().chain(rest.bytes()));
    }
    path_of(&bytes).into_owned().into()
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
