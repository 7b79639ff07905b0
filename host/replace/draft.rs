//! The one way to make a file appear whole or not at all: write it under a temporary name on the
//! same file system, and then rename it.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

/// Who may read a new file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    Owner,
    /// Whoever the umask lets.
    Usual,
}

/// Content under a temporary name. Dropping it removes it.
pub struct Draft(NamedTempFile);

impl Draft {
    /// Writes it in `directory`, under a random name.
    pub fn new(directory: &Path, content: &[u8], readers: Readers) -> io::Result<Self> {
        Self::write(&Builder::new(), directory, content, readers)
    }

    /// Writes it under exactly this name, which must be free.
    pub(super) fn named(
        name: &str,
        directory: &Path,
        content: &[u8],
        readers: Readers,
    ) -> io::Result<Self> {
        Self::write(Builder::new().prefix(name).rand_bytes(0), directory, content, readers)
    }

    fn write(
        naming: &Builder<'_, '_>,
        directory: &Path,
        content: &[u8],
        readers: Readers,
    ) -> io::Result<Self> {
        let mut temporary = naming.make_in(directory, |path| create_new(path, readers))?;
        temporary.as_file_mut().write_all(content)?;
        Ok(Self(temporary))
    }

    /// For setting its access, or waiting for the disk, before it takes its place.
    pub fn file(&self) -> &File {
        self.0.as_file()
    }

    /// Puts it at `path`, in place of whatever is there.
    pub fn replace(mut self, path: &Path) -> io::Result<()> {
        // On Windows, `persist` fails on a long path, and on a file that anyone is reading.
        super::system::rename(self.0.path(), path)?;
        self.0.disable_cleanup(true);
        Ok(())
    }

    /// Puts it at `path`, or fails with `AlreadyExists`.
    pub fn create(self, path: &Path) -> io::Result<File> {
        Ok(self.0.persist_noclobber(path)?)
    }
}

#[cfg(unix)]
fn create_new(path: &Path, readers: Readers) -> io::Result<File> {
    use std::fs::Permissions;
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

    let mode = if readers == Readers::Owner { 0o600 } else { 0o666 };
    let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
    if readers == Readers::Owner {
        // The umask may have taken the owner's own rights. A file system without modes refuses
        // this, and the file is then no more open than it was.
        let _ = file.set_permissions(Permissions::from_mode(mode));
    }
    Ok(file)
}

/// A new file takes its directory's access.
#[cfg(not(unix))]
fn create_new(path: &Path, _: Readers) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).open(path)
}
