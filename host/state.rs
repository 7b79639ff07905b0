//! Writing the state folder. The evaluator names every path and every bound.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use twox_hash::XxHash3_128;

use crate::cancel::Cancel;
use crate::engine::wit::effects::Link;
use crate::engine::wit::hooks::LogLine;
use crate::replace::{Draft, Readers, system};

const LOCK_RETRY: Duration = Duration::from_millis(20);

/// Nothing waits for the disk: whatever a power cut damages reads as absent, or as not trusted.
pub fn store(path: &Path, content: &[u8]) -> io::Result<()> {
    Draft::new(make_folder_of(path)?, content, Readers::Owner)?.replace(path)
}

/// As [`store`], with its kind and a checksum at the end, for [`read_sealed`].
pub fn store_sealed(path: &Path, kind: &[u8], mut content: Vec<u8>) -> io::Result<()> {
    let checksum = XxHash3_128::oneshot(&content).to_le_bytes();
    content.extend(kind.iter().chain(&checksum));
    store(path, &content)
}

/// Nothing if it is missing, damaged or of another kind.
pub fn read_sealed(path: &Path, kind: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    private().read(true).open(path).ok()?.read_to_end(&mut bytes).ok()?;
    let (rest, checksum) = bytes.split_last_chunk()?;
    let content = rest.strip_suffix(kind)?;
    let is_sound = u128::from_le_bytes(*checksum) == XxHash3_128::oneshot(content);
    bytes.truncate(content.len());
    is_sound.then_some(bytes)
}

/// Opens a file for reading and writing, and makes it and its folders if need be.
pub fn open(path: &Path) -> io::Result<File> {
    let open = || private().read(true).write(true).create(true).truncate(false).open(path);
    open().or_else(|_| make_folder_of(path).and_then(|_| open()))
}

pub fn store_program(path: &Path, content: &[u8]) -> io::Result<()> {
    let draft = Draft::new(make_folder_of(path)?, content, Readers::Owner)?;
    #[cfg(unix)]
    draft.file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    draft.replace(path)
}

/// Nothing if another process holds it. The system releases it however this one ends.
pub fn lock(path: &Path, wait: bool, cancel: &Cancel) -> io::Result<Option<File>> {
    let file = open(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) if wait && !cancel.is_cancelled() => {
                thread::sleep(LOCK_RETRY);
            }
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

/// Writers need no lock, since each line is one write to the file's end.
pub fn log(LogLine { path, line, max_bytes, older_path }: &LogLine) -> io::Result<()> {
    // Windows locks no file that is open only for appending.
    let open = || private().read(cfg!(windows)).append(true).create(true).open(path);
    let mut file = open().or_else(|_| make_folder_of(path.as_ref()).and_then(|_| open()))?;
    file.write_all(line.as_bytes())?;
    // Of those who find it full, one moves it. The others then find a new file at its path.
    let is_full = |found: fs::Metadata| found.len() > *max_bytes;
    if is_full(file.metadata()?) && file.try_lock().is_ok() && is_full(fs::metadata(path)?) {
        fs::rename(path, older_path)?;
    }
    Ok(())
}

/// For a file that only its owner can reach. A FIFO in its place holds nothing up.
fn private() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has these"))]
    let mut options = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.mode(0o600).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW);
    }
    options
}

pub fn link(Link { path, target, is_copy }: &Link) -> io::Result<()> {
    let (path, target) = (Path::new(path), Path::new(target));
    make_folder_of(path)?;
    if *is_copy { copy(target, path) } else { symlink(target, path) }
}

/// With all below it. A link is copied as a link, and a file keeps its mode.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let kind = fs::symlink_metadata(from)?.file_type();
    if kind.is_symlink() {
        return symlink(&fs::read_link(from)?, to);
    }
    if kind.is_file() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let entry = entry?;
        copy(&entry.path(), &to.join(entry.file_name()))
    })
}

fn symlink(target: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    let make = std::os::unix::fs::symlink;
    #[cfg(windows)]
    let make: fn(_, _) -> _ = match path.with_file_name(target).is_dir() {
        true => std::os::windows::fs::symlink_dir,
        false => std::os::windows::fs::symlink_file,
    };
    make(target, path)
}

pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => system::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

pub fn prune(folder: &Path, max_files: usize, max_bytes: u64) -> io::Result<()> {
    // Another project's run may be pruning too, so a file that has gone is no error.
    let mut files = Vec::from_iter(fs::read_dir(folder)?.flatten().filter_map(|entry| {
        let found = entry.metadata().ok()?;
        Some((found.modified().ok()?, found.len(), entry.path()))
    }));
    files.sort_unstable();
    let mut bytes = 0;
    for (newer, (_, size, path)) in files.into_iter().rev().enumerate() {
        bytes += size;
        if newer >= max_files || bytes > max_bytes {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

pub fn make_folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    Ok(folder)
}
