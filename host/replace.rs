//! Replacing a file whole, one writer at a time.

mod access;
mod draft;
#[cfg_attr(unix, path = "replace/unix.rs")]
#[cfg_attr(windows, path = "replace/windows.rs")]
pub mod system;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

pub use self::draft::{Draft, Readers};

/// The lock makes one name enough, so what a killed writer leaves is cleared by the next.
const STAGED_NAME: &str = ".holdshort-edit";
const PATIENCE: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_millis(5);

/// The lock is the folder's, because the file may not exist yet and a rename would shed its lock.
/// The system releases it however the process ends.
pub struct LockedFolder<'a> {
    path: &'a Path,
    lock: File,
}

/// New content that is on disk beside its file. Dropping it leaves the file as it was.
pub struct Staged<'a> {
    folder: &'a LockedFolder<'a>,
    draft: Draft,
    file: &'a Path,
}

impl<'a> LockedFolder<'a> {
    pub fn around(file: &'a Path) -> Result<Self> {
        let path = file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let started = Instant::now();
        loop {
            if let Some(lock) = system::try_lock(path)? {
                return Ok(Self { path, lock });
            }
            ensure!(started.elapsed() < PATIENCE, "another program keeps its folder locked");
            thread::sleep(RETRY);
        }
    }

    pub fn stage(
        &'a self,
        file: &'a Path,
        content: &[u8],
        if_new: Readers,
    ) -> io::Result<Staged<'a>> {
        let old = match fs::symlink_metadata(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let path = self.path.join(STAGED_NAME);
        if file.file_name() == path.file_name() {
            return Err(io::Error::other("that name is kept for unfinished edits"));
        }
        let _ = system::remove_file(&path);
        // It stays private until it has the old file's access.
        let readers = if old.is_some() { Readers::Owner } else { if_new };
        let draft = Draft::named(STAGED_NAME, self.path, content, readers)?;
        if let Some(old) = old {
            access::inherit(draft.file(), file, &old)?;
        }
        draft.file().sync_all()?;
        Ok(Staged { folder: self, draft, file })
    }
}

impl Staged<'_> {
    pub fn commit(self) -> io::Result<()> {
        self.draft.replace(self.file)?;
        // The change is made either way, and some file systems cannot sync a folder.
        let _ = self.folder.lock.sync_all();
        Ok(())
    }
}
