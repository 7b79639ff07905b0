//! Folders as descriptors, so that a link swapped in above one cannot redirect what is below it.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;

use super::{Kind, Stamp};
use crate::engine::wit::types::ReadFailure;

const DIRECTORY: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

pub struct Folder(Option<OwnedFd>);

impl Folder {
    /// The process's working directory.
    pub const CURRENT: Self = Self(None);

    /// Follows links.
    pub fn open(path: &Path) -> Result<Self, ReadFailure> {
        Ok(Self(Some(fs::open(path, DIRECTORY, Mode::empty()).map_err(super::failure)?)))
    }

    /// A folder at or below this one, following no link on the way.
    pub fn descend(&self, path: impl AsRef<Path>) -> Result<Self, ReadFailure> {
        let path = path.as_ref();
        // One call does it on newer kernels. The long way also tells why it failed.
        #[cfg(target_os = "linux")]
        if let Ok(opened) =
            fs::openat2(self.fd(), path, DIRECTORY, Mode::empty(), fs::ResolveFlags::NO_SYMLINKS)
        {
            return Ok(Self(Some(opened)));
        }
        let mut names =
            path.as_os_str().as_bytes().split(|byte| *byte == b'/').map(OsStr::from_bytes);
        let first = self.child(names.next().unwrap_or_default())?;
        names.filter(|name| !name.is_empty()).try_fold(first, |folder, name| folder.child(name))
    }

    fn child(&self, name: &OsStr) -> Result<Self, ReadFailure> {
        match fs::openat(self.fd(), name, DIRECTORY | OFlags::NOFOLLOW, Mode::empty()) {
            Ok(opened) => Ok(Self(Some(opened))),
            Err(_) if self.look(name.as_ref()).is_ok_and(|it| it.kind == Kind::Link) => {
                Err(ReadFailure::Link)
            }
            Err(error) => Err(super::failure(error)),
        }
    }

    pub(super) fn names(&self, most: usize) -> Result<Vec<OsString>, ReadFailure> {
        let entries = fs::Dir::read_from(self.fd()).map_err(super::failure)?;
        let names =
            entries.map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned()));
        let children =
            names.filter(|name| !name.as_ref().is_ok_and(|name| name == "." || name == ".."));
        children.take(most).collect::<Result<_, Errno>>().map_err(super::failure)
    }

    pub fn look(&self, name: &Path) -> Result<Stamp, ReadFailure> {
        fs::statat(self.fd(), name, AtFlags::SYMLINK_NOFOLLOW).map(stamp).map_err(super::failure)
    }

    pub fn link_target(&self, name: &Path) -> Result<Vec<u8>, ReadFailure> {
        Ok(fs::readlinkat(self.fd(), name, Vec::new()).map_err(super::failure)?.into_bytes())
    }

    /// Does not block, even if a FIFO has just taken the file's place.
    pub fn open_file(&self, name: &Path) -> Result<File, ReadFailure> {
        let flags =
            OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        fs::openat(self.fd(), name, flags, Mode::empty()).map(File::from).map_err(super::failure)
    }

    pub fn fd(&self) -> BorrowedFd<'_> {
        self.0.as_ref().map_or(fs::CWD, AsFd::as_fd)
    }
}

impl Stamp {
    pub fn of(file: &File) -> Result<Self, ReadFailure> {
        fs::fstat(file).map(stamp).map_err(super::failure)
    }
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
fn stamp(stat: Stat) -> Stamp {
    let nanoseconds =
        |seconds: u64, part: u64| seconds.wrapping_mul(1_000_000_000).wrapping_add(part);
    Stamp {
        kind: match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Directory,
            FileType::Symlink => Kind::Link,
            _ => Kind::Special,
        },
        size: stat.st_size as u64,
        mode: stat.st_mode as u32 & 0o7777,
        identity_and_times: [
            stat.st_dev as u64,
            stat.st_ino as u64,
            nanoseconds(stat.st_mtime as u64, stat.st_mtime_nsec as u64),
            nanoseconds(stat.st_ctime as u64, stat.st_ctime_nsec as u64),
        ],
    }
}

/// A path that git printed, or that a checkpoint holds.
pub fn path_of(bytes: &[u8]) -> Cow<'_, Path> {
    Path::new(OsStr::from_bytes(bytes)).into()
}

pub fn times([_, _, modified, changed]: [u64; 4]) -> [i64; 2] {
    [modified, changed].map(u64::cast_signed)
}

pub fn failure(error: &std::io::Error) -> ReadFailure {
    match Errno::from_io_error(error) {
        Some(Errno::LOOP) => ReadFailure::Link,
        Some(Errno::MFILE | Errno::NFILE) => ReadFailure::Exhausted,
        _ => ReadFailure::Other,
    }
}
