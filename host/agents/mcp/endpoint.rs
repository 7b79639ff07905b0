//! The endpoint file on disk.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::actions::execution::Preparation;
use crate::cancel::Cancel;
use crate::engine::wit::execution::{Closure, Endpoint, EndpointObservation};
use crate::engine::wit::types::{Document, Output};
use crate::observe::read_selected;
use crate::replace::{Draft, Readers};

pub fn read(path: &Path) -> Result<Result<Endpoint, Output>> {
    let cancel = Cancel::new();
    let mut preparation = Preparation::begin(&cancel)?;
    let seen = preparation
        .read_file(path)?
        .map_or_else(EndpointObservation::Interrupted, EndpointObservation::Read);
    let runtime = preparation.runtime;
    preparation.engine.execution(|it, store| it.call_read_endpoint(store, runtime, &seen))
}

/// Removes the file when dropped, if it is still the one that was written.
pub struct EndpointFile {
    path: PathBuf,
    content: Vec<u8>,
    /// Kept open, so that no other file can take its identity.
    file: File,
}

impl EndpointFile {
    /// The file appears whole, with mode 0600, and never in another's place.
    pub fn create(path: &Path, content: &str) -> Result<Self, Closure> {
        let create = || -> io::Result<File> {
            let directory = path.parent().ok_or(ErrorKind::InvalidInput)?;
            Draft::new(directory, content.as_bytes(), Readers::Owner)?.create(path)
        };
        match create() {
            Ok(file) => Ok(Self { path: path.to_owned(), content: content.into(), file }),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(Closure::EndpointExists),
            Err(_) => Err(Closure::EndpointUnwritable),
        }
    }

    fn is_still_ours(&self) -> io::Result<bool> {
        let is_same = identity(&self.file.metadata()?) == identity(&self.path.symlink_metadata()?);
        let now = read_selected(&self.path, self.content.len() as u32);
        Ok(is_same && matches!(now, Document::Bytes(bytes) if bytes == self.content))
    }
}

impl Drop for EndpointFile {
    fn drop(&mut self) {
        if self.is_still_ours().unwrap_or(false) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(unix)]
fn identity(metadata: &Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

#[cfg(windows)]
fn identity(metadata: &Metadata) -> Option<std::time::SystemTime> {
    metadata.created().ok()
}
