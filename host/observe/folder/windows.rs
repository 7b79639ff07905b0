//! Folders as paths. Each part is checked for a link just before it is used.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use windows_sys::Win32::Foundation::ERROR_TOO_MANY_OPEN_FILES;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_REPARSE_POINT, FILE_FLAG_OPEN_REPARSE_POINT,
};

use super::{Kind, Stamp};
use crate::engine::wit::types::ReadFailure;

pub struct Folder(Option<PathBuf>);

impl Folder {
    /// The process's working directory.
    pub const CURRENT: Self = Self(None);

    /// Follows links.
    pub fn open(path: &Path) -> Result<Self, ReadFailure> {
        let path = fs::canonicalize(path).map_err(super::failure)?;
        if path.is_dir() { Ok(Self(Some(path))) } else { Err(ReadFailure::NotFound) }
    }

    /// A folder at or below this one, following no link on the way.
    pub fn descend(&self, path: impl AsRef<Path>) -> Result<Self, ReadFailure> {
        path.as_ref().to_string_lossy().split('/').try_fold(Self(self.0.clone()), |folder, name| {
            match folder.look(name.as_ref())?.kind {
                Kind::Directory => Ok(Self(Some(folder.join(name.as_ref())?))),
                Kind::Link => Err(ReadFailure::Link),
                Kind::File | Kind::Special => Err(ReadFailure::NotFound),
            }
        })
    }

    pub(super) fn names(&self, most: usize) -> Result<Vec<OsString>, ReadFailure> {
        let entries = fs::read_dir(self.join(".".as_ref())?).map_err(super::failure)?;
        entries.take(most).map(|entry| Ok(entry.map_err(super::failure)?.file_name())).collect()
    }

    pub fn look(&self, name: &Path) -> Result<Stamp, ReadFailure> {
        fs::symlink_metadata(self.join(name)?).map(stamp).map_err(super::failure)
    }

    pub fn link_target(&self, name: &Path) -> Result<Vec<u8>, ReadFailure> {
        Ok(fs::read_link(self.join(name)?)
            .map_err(super::failure)?
            .into_os_string()
            .into_encoded_bytes())
    }

    pub fn open_file(&self, name: &Path) -> Result<File, ReadFailure> {
        let path = self.join(name)?;
        let open = |flags| File::options().read(true).custom_flags(flags).open(&path);
        let file = open(FILE_FLAG_OPEN_REPARSE_POINT).map_err(super::failure)?;
        let found = file.metadata().map_err(super::failure)?;
        match found.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT {
            0 => Ok(file),
            _ if found.is_symlink() => Err(ReadFailure::Link),
            // A file of OneDrive's, or a compressed one, has its bytes only when opened as usual.
            _ => open(0).map_err(super::failure),
        }
    }

    /// Below an opened folder, a colon would name another drive or a stream, not a child.
    pub fn join(&self, name: &Path) -> Result<PathBuf, ReadFailure> {
        match &self.0 {
            None => Ok(name.to_owned()),
            Some(_) if name.as_os_str().as_encoded_bytes().contains(&b':') => {
                Err(ReadFailure::RefusedPath)
            }
            Some(folder) => Ok(folder.join(name)),
        }
    }
}

impl Stamp {
    pub fn of(file: &File) -> Result<Self, ReadFailure> {
        file.metadata().map(stamp).map_err(super::failure)
    }
}

/// The standard library gives no file index, so the creation time stands in for identity.
fn stamp(metadata: Metadata) -> Stamp {
    // Of the reparse points, this is true of those that stand for another name, as junctions do.
    let kind = if metadata.is_symlink() {
        Kind::Link
    } else if metadata.is_dir() {
        Kind::Directory
    } else {
        Kind::File
    };
    let identity_and_times = [0, metadata.creation_time(), metadata.last_write_time(), 0];
    let is_read_only = metadata.permissions().readonly();
    Stamp { kind, size: metadata.len(), mode: 0, is_read_only, identity_and_times }
}

/// A path that git printed, or that a checkpoint holds.
pub fn path_of(bytes: &[u8]) -> Cow<'_, Path> {
    PathBuf::from(&*String::from_utf8_lossy(bytes)).into()
}

/// Windows counts tenths of a microsecond since 1601.
pub fn times([_, _, written, _]: [u64; 4]) -> [i64; 2] {
    const START_OF_1970: i64 = 116_444_736_000_000_000;
    [written.cast_signed().saturating_sub(START_OF_1970).saturating_mul(100); 2]
}

pub fn failure(error: &std::io::Error) -> ReadFailure {
    match error.raw_os_error().map(i32::cast_unsigned) {
        Some(ERROR_TOO_MANY_OPEN_FILES) => ReadFailure::Exhausted,
        _ => ReadFailure::Other,
    }
}
