//! Finding files by their names, at any depth. Only what is found is looked at, so a walk costs no
//! more than listing its folders.

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use rustix::fs::{self, AtFlags, CWD, FileType, Mode, OFlags, RawDir, ResolveFlags};
use rustix::io::Errno;

use super::parallel;
use crate::engine::wit::sandbox::{Found, FoundKind, Search};

const BUFFER_BYTES: usize = 32 << 10;
/// Fewer folders are listed sooner than a thread starts.
const FOLDERS_PER_JOB: usize = 32;

/// What listing some folders gave.
#[derive(Default)]
struct Listed {
    found: Vec<Found>,
    /// Each with the levels that are left to list.
    folders: Vec<(PathBuf, u32)>,
}

pub fn search(wanted: &Search) -> io::Result<Vec<Found>> {
    let mut all =
        Listed { found: Vec::new(), folders: vec![(wanted.root.clone().into(), wanted.depth)] };
    while !all.folders.is_empty() {
        let level = std::mem::take(&mut all.folders);
        let shared = Mutex::new(&mut all);
        let buffer = || Vec::with_capacity(BUFFER_BYTES);
        parallel::for_each(level.chunks(FOLDERS_PER_JOB), buffer, |buffer, folders| {
            let mut listed = Listed::default();
            for (folder, depth) in folders {
                match listed.add(wanted, folder, *depth, buffer) {
                    // It was removed or replaced meanwhile.
                    Ok(()) | Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => {}
                    Err(_) => listed.note(folder.clone(), FoundKind::Closed, 0),
                }
            }
            let mut all = shared.lock().unwrap_or_else(PoisonError::into_inner);
            all.found.append(&mut listed.found);
            all.folders.append(&mut listed.folders);
        });
        if all.found.len() > wanted.max_found as usize {
            let cause = format!("more than {} of its names must be looked at", wanted.max_found);
            return Err(io::Error::other(cause));
        }
    }
    all.found.sort_unstable_by(|one, other| one.path.cmp(&other.path));
    Ok(all.found)
}

impl Listed {
    fn add(
        &mut self,
        wanted: &Search,
        path: &PathBuf,
        depth: u32,
        buffer: &mut Vec<u8>,
    ) -> Result<(), Errno> {
        let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
        let folder = fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?;
        let mut entries = RawDir::new(&folder, buffer.spare_capacity_mut());
        let mut lower = Vec::new();
        while let Some(entry) = entries.next().transpose()? {
            let name = entry.file_name().to_bytes();
            if matches!(name, b"." | b"..") {
                continue;
            }
            lower.clear();
            lower.extend(name.iter().map(u8::to_ascii_lowercase));
            let is_found = has_a_wanted_name(wanted, &lower);
            let (mut kind, mut size, mut stamp) = (entry.file_type(), 0, DefaultHasher::new());
            if is_found || kind == FileType::Unknown {
                let stat = match fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW) {
                    Err(Errno::NOENT) => continue,
                    stat => stat?,
                };
                (kind, size) = (FileType::from_raw_mode(stat.st_mode), stat.st_size);
                (stat.st_ino, stat.st_size, stat.st_ctime, stat.st_ctime_nsec).hash(&mut stamp);
            }
            if is_found {
                self.note(
                    path.join(OsStr::from_bytes(name)),
                    found_kind(kind, size == 0),
                    stamp.finish(),
                );
            }
            if kind.is_dir() {
                let folder = path.join(OsStr::from_bytes(name));
                let shallow = levels(wanted, &lower)
                    .or_else(|| levels(wanted, folder.as_os_str().as_bytes()));
                let left = shallow.unwrap_or(u32::MAX).min(depth.saturating_sub(1));
                self.folders.extend((left > 0).then_some((folder, left)));
            }
        }
        Ok(())
    }

    fn note(&mut self, path: PathBuf, kind: FoundKind, stamp: u64) {
        self.found.push(Found { path: path.into_os_string().into_vec(), kind, stamp });
    }
}

fn levels(wanted: &Search, folder: &[u8]) -> Option<u32> {
    let index = wanted.shallow.binary_search_by(|(shallow, _)| shallow.as_bytes().cmp(folder));
    Some(wanted.shallow.get(index.ok()?)?.1)
}

/// One byte rules most patterns out.
fn has_a_wanted_name(wanted: &Search, name: &[u8]) -> bool {
    let starts = |start: &[u8]| {
        start.first().is_none_or(|first| name.first() == Some(first) && name.starts_with(start))
    };
    let ends = |ending: &[u8]| name.last() == ending.last() && name.ends_with(ending);
    wanted.starts.iter().any(|start| starts(start.as_bytes()))
        || wanted.endings.iter().any(|ending| ends(ending.as_bytes()))
}

fn found_kind(kind: FileType, is_empty: bool) -> FoundKind {
    match kind {
        FileType::RegularFile if is_empty => FoundKind::EmptyFile,
        FileType::RegularFile => FoundKind::File,
        FileType::Directory => FoundKind::Folder,
        FileType::Symlink => FoundKind::Link,
        _ => FoundKind::Special,
    }
}
