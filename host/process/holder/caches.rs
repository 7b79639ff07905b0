//! Overlays whose writes last, in a folder of the sandbox's own.
//!
//! Each is mounted once, among the holder's mounts, since two overlays must not share an upper layer.

use std::fs::{self, DirEntry};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, symlink};
use std::path::Path;

use rustix::fs::{CWD, lremovexattr};
use rustix::mount::{self, FsPickFlags, UnmountFlags};
use rustix::process::chdir;

use crate::engine::wit::confinement::Cache;
use crate::process::confine::mounts::{attach, find, new_overlay, shared_overlay};
use crate::process::confine::{changes, temp};

/// Beside an upper layer: the overlay's scratch folder, and links to the real cache and to the layer.
const WORK: &str = "work";
const LOWER: &str = "lower";
const UPPER: &str = "layer";

/// For a process in the holder's namespaces.
pub fn mount(shared: &str, cache: &Cache) -> io::Result<()> {
    let overlay = shared_overlay(shared, cache);
    let holders = Path::new(&overlay).parent().ok_or(io::ErrorKind::InvalidInput)?;
    // Tells that it is mounted, and on the folder that is at the cache's path now.
    let mark = holders.join(format!("on-{}", fs::metadata(&cache.path)?.ino()));
    if mark.exists() {
        // This drops what the overlay remembers of the real cache, which may have changed.
        let mounted = mount::fspick(CWD, &overlay, FsPickFlags::FSPICK_CLOEXEC)?;
        return Ok(mount::fsconfig_reconfigure(mounted)?);
    }
    let _ = mount::unmount(&overlay, UnmountFlags::DETACH);
    fs::create_dir_all(&overlay)?;
    // Not every file system can be an upper layer, nor one that lies in the cache. Memory can.
    let mounted = over(&cache.path, cache.folder.as_ref())
        .or_else(|_| over(&cache.path, &holders.join("upper")))?;
    attach(&mounted, &find(&overlay)?)?;
    fs::write(mark, "")
}

fn over(real: &str, upper: &Path) -> io::Result<OwnedFd> {
    fs::create_dir_all(upper)?;
    chdir(upper.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
    temp::remove(WORK.as_ref());
    fs::create_dir(WORK)?;
    // Named by links, the paths need no escaping.
    for (target, link) in [(real.as_ref(), LOWER), (upper, UPPER)] {
        let _ = fs::remove_file(link);
        symlink(target, link)?;
    }
    new_overlay(LOWER, UPPER, WORK)
}

/// Lets the real caches show through again, where a command removed from them or the user has written
/// since. Otherwise no install could mend what one `rm` did. Nothing may be mounted.
pub fn heal(sandbox: &str) {
    for cache in entries(&Path::new(sandbox).join("caches")).map(|cache| cache.path()) {
        temp::remove(&cache.join(WORK));
        heal_folder(&cache.join(UPPER), &cache.join(LOWER));
    }
}

fn heal_folder(upper: &Path, lower: &Path) {
    for entry in entries(upper) {
        let (path, lower) = (entry.path(), lower.join(entry.file_name()));
        let (Ok(written), Ok(real)) = (entry.metadata(), lower.symlink_metadata()) else {
            if entry.file_type().is_ok_and(|kind| kind.is_char_device()) {
                let _ = fs::remove_file(path);
            }
            continue;
        };
        if written.is_dir() && real.is_dir() {
            let _ = lremovexattr(&path, changes::OPAQUE);
            heal_folder(&path, &lower);
        } else if written.is_dir() {
            temp::remove(&path);
        } else if written.file_type() != real.file_type() || real.ctime() > written.ctime() {
            let _ = fs::remove_file(path);
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
