//! Changes go by path, just after each of its parts was checked for a link. There are no modes.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::{FileTypeExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};

use crate::observe::{Folder, path_of};

pub struct Place {
    folder: Folder,
    path: PathBuf,
}

impl Place {
    pub fn new(folder: Folder, path: PathBuf) -> Self {
        Self { folder, path }
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn mode(&self) -> Option<u16> {
        None
    }

    pub fn set_mode(&self, _mode: u16) -> io::Result<()> {
        Ok(())
    }

    pub fn make_folder(&self, name: &Path, _mode: u16) -> io::Result<()> {
        fs::create_dir(self.path.join(name))
    }

    pub fn make_link(&self, name: &Path, target: &[u8]) -> io::Result<()> {
        let (target, link) = (path_of(target), self.path.join(name));
        if self.path.join(&target).is_dir() {
            symlink_dir(target, link)
        } else {
            symlink_file(target, link)
        }
    }

    pub fn create(&self, name: &Path) -> io::Result<File> {
        File::create_new(self.path.join(name))
    }

    pub fn finish(&self, _file: &File, _name: &Path, _mode: u16) -> io::Result<()> {
        Ok(())
    }

    /// A new file has its name from the start here.
    pub fn give_name(&self, _file: &File, _name: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(self.path.join(from), self.path.join(to))
    }

    /// A link to a folder is removed as a folder is.
    pub fn remove_file(&self, name: &Path) -> io::Result<()> {
        let path = self.path.join(name);
        if fs::symlink_metadata(&path)?.file_type().is_symlink_dir() {
            fs::remove_dir(path)
        } else {
            fs::remove_file(path)
        }
    }

    /// It must be empty.
    pub fn remove_folder(&self, name: &Path) -> io::Result<()> {
        fs::remove_dir(self.path.join(name))
    }
}
