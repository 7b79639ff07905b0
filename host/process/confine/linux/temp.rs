//! A temp folder for one program.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::report::{Attempt, Fault};

const OWNER_ONLY: u32 = 0o700;

pub struct TempFolder(String);

impl TempFolder {
    pub fn new_in(parent: &str) -> Result<Self, Fault> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("holdshort-").permissions(Permissions::from_mode(OWNER_ONLY));
        let folder =
            builder.tempdir_in(parent).step(format_args!("making a folder in {parent}"))?;
        Ok(Self(folder.keep().to_string_lossy().into_owned()))
    }

    pub fn path(&self) -> &str {
        &self.0
    }

    /// The reaper calls this too, since Holdshort may be dead by then.
    pub fn remove(&self) {
        remove(self.0.as_ref());
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        self.remove();
    }
}

/// Removes a folder, whatever the modes in it.
pub fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() {
        unlock(folder);
        let _ = fs::remove_dir_all(folder);
    }
}

/// Go, for one, leaves read-only folders behind.
fn unlock(path: &Path) {
    if path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        let _ = fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY));
        fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| unlock(&entry.path()));
    }
}
