//! Replacing a file whole, one writer at a time.

use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tempfile::TempPath;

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
    temporary: TempPath,
    file: &'a Path,
}

impl<'a> LockedFolder<'a> {
    pub fn around(file: &'a Path) -> Result<Self> {
        let path = file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let lock = open_lock(path).context("its folder could not be opened")?;
        let started = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { path, lock }),
                Err(TryLockError::WouldBlock) if started.elapsed() < PATIENCE => {
                    thread::sleep(RETRY)
                }
                Err(TryLockError::WouldBlock) => bail!("another program keeps its folder locked"),
                Err(TryLockError::Error(error)) => bail!("its folder could not be locked: {error}"),
            }
        }
    }

    pub fn stage(&'a self, file: &'a Path, content: &[u8]) -> io::Result<Staged<'a>> {
        let old = match fs::symlink_metadata(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let path = self.path.join(STAGED_NAME);
        if file.file_name() == path.file_name() {
            return Err(io::Error::other("that name is kept for unfinished edits"));
        }
        let _ = fs::remove_file(&path);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, PRIVATE);
        let mut new = options.write(true).create_new(true).open(&path)?;
        let staged = Staged { folder: self, temporary: TempPath::try_from_path(path)?, file };
        new.write_all(content)?;
        inherit_access(&new, old.as_ref())?;
        new.sync_all()?;
        Ok(staged)
    }
}

impl Staged<'_> {
    pub fn commit(self) -> io::Result<()> {
        self.temporary.persist(self.file)?;
        // The change is made either way, and some file systems cannot sync a folder.
        let _ = self.folder.lock.sync_all();
        Ok(())
    }
}

#[cfg(unix)]
const PRIVATE: u32 = 0o600;

#[cfg(unix)]
fn open_lock(folder: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    Ok(rustix::fs::open(folder, flags, Mode::empty())?.into())
}

/// Windows cannot lock a folder.
#[cfg(not(unix))]
fn open_lock(folder: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(false).open(folder.join(".holdshort-lock"))
}

/// A mode means something else under another owner or group, so those are kept too.
#[cfg(unix)]
fn inherit_access(new: &File, old: Option<&Metadata>) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    let Some(old) = old else { return new.set_permissions(fs::Permissions::from_mode(PRIVATE)) };
    let created = new.metadata()?;
    if (created.uid(), created.gid()) != (old.uid(), old.gid()) {
        fchown(new, Some(old.uid()), Some(old.gid())).map_err(|error| {
            io::Error::other(format!("its owner and group could not be kept: {error}"))
        })?;
    }
    new.set_permissions(old.permissions())
}

#[cfg(not(unix))]
fn inherit_access(new: &File, old: Option<&Metadata>) -> io::Result<()> {
    old.map_or(Ok(()), |old| new.set_permissions(old.permissions()))
}
