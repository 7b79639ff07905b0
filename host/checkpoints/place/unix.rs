//! Every change goes through the folder's descriptor, so a link swapped in above cannot redirect it.

use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{self, AtFlags, Mode, OFlags};

use crate::observe::{Folder, Stamp};

const OPEN_FILES: &str = "/proc/self/fd";

pub struct Place(Folder);

/// A file that runs as its owner is not brought back as such, since it may get another.
pub fn file_mode(stamp: Stamp) -> u16 {
    stamp.mode as u16 & 0o777
}

impl Place {
    pub fn new(folder: Folder) -> Self {
        Self(folder)
    }

    pub fn folder(&self) -> &Folder {
        &self.0
    }

    pub fn mode(&self) -> Option<u16> {
        self.0.look(".".as_ref()).ok().map(|stamp| stamp.mode as u16)
    }

    pub fn set_mode(&self, mode: u16) -> io::Result<()> {
        Ok(fs::fchmod(self.0.fd(), bits(mode))?)
    }

    pub fn make_folder(&self, name: &Path, mode: u16) -> io::Result<()> {
        fs::mkdirat(self.0.fd(), name, bits(mode))?;
        self.give_to_owner(name);
        Ok(())
    }

    pub fn make_link(&self, name: &Path, target: &[u8]) -> io::Result<()> {
        fs::symlinkat(target, self.0.fd(), name)?;
        self.give_to_owner(name);
        Ok(())
    }

    /// A new file, which is private until it is finished. Where the system can, it has no name until
    /// [`Self::give_name`], so that a kill leaves no secret lying where git would add it.
    pub fn create(&self, name: &Path) -> io::Result<File> {
        #[cfg(target_os = "linux")]
        if Path::new(OPEN_FILES).exists() {
            let flags = OFlags::WRONLY | OFlags::TMPFILE | OFlags::CLOEXEC;
            if let Ok(unnamed) = fs::openat(self.0.fd(), ".", flags, bits(0o600)) {
                return Ok(unnamed.into());
            }
        }
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        Ok(fs::openat(self.0.fd(), name, flags, bits(0o600))?.into())
    }

    /// Gives a new file its mode, and if it may, the owner of the file `name` or else of this folder.
    pub fn finish(&self, file: &File, name: &Path, mode: u16) -> io::Result<()> {
        let replaced = fs::statat(self.0.fd(), name, AtFlags::SYMLINK_NOFOLLOW);
        if let Ok(model) = replaced.or_else(|_| fs::fstat(self.0.fd())) {
            let _ = fchown(file, Some(model.st_uid), Some(model.st_gid));
        }
        file.set_permissions(Permissions::from_mode(mode.into()))
    }

    pub fn give_name(&self, file: &File, name: &Path) -> io::Result<()> {
        if cfg!(target_os = "linux") && fs::fstat(file)?.st_nlink == 0 {
            let unnamed = format!("{OPEN_FILES}/{}", file.as_raw_fd());
            fs::linkat(fs::CWD, unnamed, self.0.fd(), name, AtFlags::SYMLINK_FOLLOW)?;
        }
        Ok(())
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        Ok(fs::renameat(self.0.fd(), from, self.0.fd(), to)?)
    }

    pub fn remove_file(&self, name: &Path) -> io::Result<()> {
        Ok(fs::unlinkat(self.0.fd(), name, AtFlags::empty())?)
    }

    /// It must be empty.
    pub fn remove_folder(&self, name: &Path) -> io::Result<()> {
        Ok(fs::unlinkat(self.0.fd(), name, AtFlags::REMOVEDIR)?)
    }

    /// What root restores in a user's project stays that user's. Nobody else may do this.
    fn give_to_owner(&self, name: &Path) {
        if let Ok(folder) = fs::fstat(self.0.fd()) {
            let owner = Some(fs::Uid::from_raw(folder.st_uid));
            let group = Some(fs::Gid::from_raw(folder.st_gid));
            let _ = fs::chownat(self.0.fd(), name, owner, group, AtFlags::SYMLINK_NOFOLLOW);
        }
    }
}

#[allow(clippy::useless_conversion, reason = "the type of a mode differs between systems")]
fn bits(mode: u16) -> Mode {
    Mode::from_bits_truncate(mode.into())
}
