//! Changes go by path, just after each of its parts was checked for a link. The path is the opened
//! folder's, which Windows takes literally: in any other, `a.` would stand for `a` and `nul` for a device.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::{symlink_dir, symlink_file};
use std::path::{Path, PathBuf};

use crate::observe::{Folder, Stamp, path_of};
use crate::replace;

/// The mode that stands for the read-only attribute. Any other file has 0.
const READ_ONLY: u16 = 0o444;

pub struct Place(Folder);

pub fn file_mode(stamp: Stamp) -> u16 {
    if stamp.is_read_only { READ_ONLY } else { 0 }
}

impl Place {
    pub fn new(folder: Folder) -> Self {
        Self(folder)
    }

    pub fn folder(&self) -> &Folder {
        &self.0
    }

    pub fn mode(&self) -> Option<u16> {
        None
    }

    pub fn set_mode(&self, _mode: u16) -> io::Result<()> {
        Ok(())
    }

    pub fn make_folder(&self, name: &Path, _mode: u16) -> io::Result<()> {
        fs::create_dir(self.path(name)?)
    }

    pub fn make_link(&self, name: &Path, target: &[u8]) -> io::Result<()> {
        let (target, link) = (path_of(target), self.path(name)?);
        if link.with_file_name(&*target).is_dir() {
            symlink_dir(target, link)
        } else {
            symlink_file(target, link)
        }
    }

    pub fn create(&self, name: &Path) -> io::Result<File> {
        File::create_new(self.path(name)?)
    }

    pub fn finish(&self, file: &File, _name: &Path, mode: u16) -> io::Result<()> {
        if mode != READ_ONLY {
            return Ok(());
        }
        let mut permissions = file.metadata()?.permissions();
        permissions.set_readonly(true);
        file.set_permissions(permissions)
    }

    /// A new file has its name from the start here.
    pub fn give_name(&self, _file: &File, _name: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        replace::system::rename(&self.path(from)?, &self.path(to)?)
    }

    pub fn remove_file(&self, name: &Path) -> io::Result<()> {
        replace::system::remove_file(&self.path(name)?)
    }

    /// It must be empty.
    pub fn remove_folder(&self, name: &Path) -> io::Result<()> {
        replace::system::remove_dir(&self.path(name)?)
    }

    fn path(&self, name: &Path) -> io::Result<PathBuf> {
        self.0.join(name).map_err(|_| io::ErrorKind::InvalidFilename.into())
    }
}
