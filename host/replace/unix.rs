//! A folder can be locked here, and nothing that is open or read-only keeps a name from changing.

use std::fs::{File, TryLockError};
pub use std::fs::{remove_file, rename};
use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail};
use rustix::fs::{Mode, OFlags};

/// Nothing while another process holds it.
pub fn try_lock(folder: &Path) -> Result<Option<File>> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let opened = rustix::fs::open(folder, flags, Mode::empty()).map_err(io::Error::from);
    let lock = File::from(opened.context("its folder could not be opened")?);
    match lock.try_lock() {
        Ok(()) => Ok(Some(lock)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => bail!("its folder could not be locked: {error}"),
    }
}
