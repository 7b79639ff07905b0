//! The files that an isolated program sees.
//!
//! A read-only copy of the whole tree is put on a stage. Each place is mounted on the copy, from
//! the real tree, which is still as it was. Then the copy becomes the root and the rest is let go.

use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::mount::{
    self, FsMountFlags, FsOpenFlags, MountAttrFlags, MountFlags, MountPropagationFlags,
    MoveMountFlags, OpenTreeFlags, UnmountFlags,
};
use rustix::process::{chdir, fchdir, pivot_root};

use super::changes::Overlay;
use super::report::{Attempt, Fault};
use super::sys::restrict_mount;
use crate::engine::wit::confinement::{Access, Bounds, Cache, Layer, Place};
use crate::engine::wit::sandbox::GivenFile;

/// One tmpfs holds the new root and all that is thrown away. It covers a folder that no place needs.
const STAGE: &str = "/proc";
const ROOT: &str = "/proc/root";
const EMPTY_FILE: &str = "/proc/empty";
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];
pub const READ_ONLY: MountAttrFlags = MountAttrFlags::MOUNT_ATTR_RDONLY;
pub const NO_DEVICES: MountAttrFlags = MountAttrFlags::MOUNT_ATTR_NODEV;
const FOLDER_MODE: u32 = 0o755;
const TEMP_MODE: u32 = 0o1777;
const FILE_MODE: u32 = 0o644;
const PROGRAM_MODE: u32 = 0o755;

/// What a command has that a check lacks.
pub struct Held<'a> {
    /// The holder's mounts, which all its commands share: a `proc`, a `dev` with what goes into `/dev`,
    /// and each cache's overlay.
    pub shared: &'a str,
    pub files: &'a [GivenFile],
    /// Sorted.
    pub pinned: &'a [String],
}

#[derive(Default)]
struct Stage<'a> {
    held: Option<&'a Held<'a>>,
    caches: &'a [Cache],
    absent: &'a [u8],
    layer: Option<&'a Layer>,
    folders: usize,
    /// They stay writable until the mount points below them are made.
    covers: Vec<OwnedFd>,
    overlays: Vec<Overlay>,
}

pub fn arrange(bounds: &Bounds, held: Option<&Held<'_>>) -> Result<Vec<Overlay>, Fault> {
    let Bounds { places, absent, caches, layer, .. } = bounds;
    let mut stage = Stage { absent, caches, held, layer: layer.as_ref(), ..Stage::default() };
    stage.begin().feature("mounting in a namespace")?;
    for place in places {
        let what = format_args!("mounting {}", place.path);
        match place.access {
            Access::Overlaid => stage.add(place).feature(format_args!("{what} as an overlay"))?,
            _ => stage.add(place).step(what)?,
        }
    }
    stage.enter().feature("changing the root folder")
}

impl Stage<'_> {
    fn begin(&mut self) -> io::Result<()> {
        mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        if let Some(held) = self.held {
            // So no copy of a folder above it carries them along.
            mount::mount_change(held.shared, MountPropagationFlags::UNBINDABLE)?;
        }
        let root = copy(&find("/")?, READ_ONLY | NO_DEVICES)?;
        let plain = MountFlags::NOSUID | MountFlags::NODEV;
        mount::mount("tmpfs", STAGE, "tmpfs", plain, None)?;
        fs::open(EMPTY_FILE, OFlags::CREATE | OFlags::CLOEXEC, Mode::RUSR)?;
        fs::mkdir(ROOT, Mode::RWXU)?;
        attach(&root, &find(ROOT)?)?;
        self.pin()?;
        self.hide("/dev")?;
        if let Some(Held { shared, .. }) = self.held {
            let devices = std::fs::read_dir(format!("{shared}/dev"))?.flatten();
            let devices = devices.map(|entry| format!("/dev/{}", entry.file_name().display()));
            for path in devices.chain(["/proc".to_owned()]) {
                let mounted =
                    copy(&find([shared, path.as_str()].concat())?, MountAttrFlags::empty())?;
                attach(&mounted, &mount_point(staged(&path).as_ref(), FileType::Directory)?)?;
            }
        } else {
            mount_proc(&staged("/proc"))?;
            mount_terminals(&staged("/dev/pts"))?;
        }
        Ok(DEVICE_LINKS.iter().try_for_each(|(link, target)| fs::symlink(*target, staged(link)))?)
    }

    /// The kernel neither renames nor removes what is a mount point anywhere in the namespace. So the
    /// pins go on a second copy of the tree, which `/dev` then covers. On the copy in sight, each would
    /// be a boundary that no file can be renamed across.
    fn pin(&mut self) -> io::Result<()> {
        let Some(held) = self.held.filter(|held| !held.pinned.is_empty()) else { return Ok(()) };
        let (folder, file) = (find(self.folder(FOLDER_MODE)?)?, find(EMPTY_FILE)?);
        let tree = copy(&find(ROOT)?, READ_ONLY)?;
        attach(&tree, &find(staged("/dev"))?)?;
        for path in held.pinned.iter().rev() {
            let target = match find(staged(&format!("/dev{path}"))) {
                Err(Errno::NOENT) => continue,
                found => found?,
            };
            let source = if kind_of(&target)?.is_dir() { &folder } else { &file };
            attach(&copy(source, READ_ONLY)?, &target)?;
        }
        Ok(())
    }

    fn add(&mut self, Place { path, access }: &Place) -> io::Result<()> {
        let mut files = self.held.into_iter().flat_map(|held| held.files);
        let source = match (access, files.find(|file| file.path == *path)) {
            (Access::Hidden, None) => return self.hide(path),
            (Access::Hidden, Some(given)) => find(self.file(given)?),
            (Access::Private, _) => find(self.folder(TEMP_MODE)?),
            _ => find(path),
        };
        let source = match source {
            Err(Errno::NOENT) => return Ok(()),
            found => found?,
        };
        let kind = kind_of(&source)?;
        let mounted = match (access, kind) {
            (Access::ReadOnly, FileType::Symlink) => return link(path, &source),
            (_, FileType::Symlink) => return Err(Errno::LOOP.into()),
            (Access::ReadOnly | Access::Hidden, _) => copy(&source, READ_ONLY | NO_DEVICES)?,
            // A device takes writes even so. Its mode and owner do not.
            (Access::Writable, FileType::CharacterDevice) => copy(&source, READ_ONLY)?,
            (Access::Writable | Access::Private, _) => copy(&source, NO_DEVICES)?,
            (Access::Overlaid, _) => self.overlay(path, source)?,
        };
        attach(&mounted, &mount_point(staged(path).as_ref(), kind)?)
    }

    fn hide(&mut self, path: &str) -> io::Result<()> {
        let target = match find(staged(path)) {
            // A place above it has hidden it already.
            Err(Errno::NOENT) => return Ok(()),
            found => found?,
        };
        if !kind_of(&target)?.is_dir() {
            return attach(&copy(&find(EMPTY_FILE)?, READ_ONLY)?, &target);
        }
        let cover = copy(&find(self.folder(FOLDER_MODE)?)?, NO_DEVICES)?;
        attach(&cover, &target)?;
        self.covers.push(cover);
        Ok(())
    }

    fn overlay(&mut self, path: &str, lower: OwnedFd) -> io::Result<OwnedFd> {
        let cache = self.caches.iter().find(|cache| cache.path == path);
        let mut lowers = ".".to_owned();
        match (cache, self.held) {
            (Some(cache), Some(held)) => {
                return copy(&find(shared_overlay(held.shared, cache))?, NO_DEVICES);
            }
            (Some(cache), None) => {
                let written = self.folder(FOLDER_MODE)?;
                attach(&copy(&find(&cache.folder)?, READ_ONLY)?, &find(&written)?)?;
                lowers = format!("{written}:.");
            }
            (None, _) => {}
        }
        let upper = self.folder(fs::fstat(&lower)?.st_mode)?;
        if let Some(layer) = self.layer.filter(|layer| layer.onto == path) {
            crate::state::copy(layer.folder.as_ref(), upper.as_ref())?;
        }
        let absent =
            self.absent.split(|byte| *byte == 0).map(|it| Path::new(OsStr::from_bytes(it)));
        for below in absent.filter_map(|absent| absent.strip_prefix(path).ok()) {
            white_out(path.as_ref(), upper.as_ref(), below)?;
        }
        // Named as `.`, its path needs no escaping.
        fchdir(&lower)?;
        let overlay = new_overlay(&lowers, &upper, &self.folder(FOLDER_MODE)?)?;
        let upper = fs::open(upper, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        self.overlays.push(Overlay { path: path.to_owned(), lower, upper });
        Ok(overlay)
    }

    /// A new file on the stage.
    fn file(&mut self, GivenFile { content, executable, .. }: &GivenFile) -> io::Result<String> {
        let path = format!("{}/file", self.folder(FOLDER_MODE)?);
        std::fs::write(&path, content)?;
        fs::chmod(&path, Mode::from_raw_mode(if *executable { PROGRAM_MODE } else { FILE_MODE }))?;
        Ok(path)
    }

    /// A new folder on the stage.
    fn folder(&mut self, mode: u32) -> io::Result<String> {
        self.folders += 1;
        let path = format!("{STAGE}/{}", self.folders);
        fs::mkdir(&path, Mode::RWXU)?;
        fs::chmod(&path, Mode::from_raw_mode(mode))?;
        Ok(path)
    }

    fn enter(self) -> io::Result<Vec<Overlay>> {
        self.covers.iter().try_for_each(|cover| restrict_mount(cover, READ_ONLY, false))?;
        chdir(ROOT)?;
        pivot_root(".", ".")?;
        mount::unmount(".", UnmountFlags::DETACH)?;
        chdir("/")?;
        Ok(self.overlays)
    }
}

/// Read-only, since root needs no capability to write the kernel's settings.
pub fn mount_proc(folder: &str) -> io::Result<()> {
    let inert = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC | MountFlags::RDONLY;
    Ok(mount::mount("proc", folder, "proc", inert, None)?)
}

/// Makes the folder too.
pub fn mount_terminals(folder: &str) -> io::Result<()> {
    fs::mkdir(folder, FOLDER_MODE.into())?;
    let flags = MountFlags::NOSUID | MountFlags::NOEXEC;
    Ok(mount::mount("devpts", folder, "devpts", flags, c"ptmxmode=0666")?)
}

/// Not yet attached. Unless it were volatile, its end would wait for the whole disk below `upper`.
pub fn new_overlay(lowers: &str, upper: &str, work: &str) -> io::Result<OwnedFd> {
    let overlay = mount::fsopen("overlay", FsOpenFlags::FSOPEN_CLOEXEC)?;
    let settings = [("lowerdir", lowers), ("upperdir", upper), ("workdir", work), ("index", "off")];
    settings
        .iter()
        .try_for_each(|(key, value)| mount::fsconfig_set_string(&overlay, *key, *value))?;
    ["userxattr", "volatile"]
        .iter()
        .try_for_each(|flag| mount::fsconfig_set_flag(&overlay, *flag))?;
    mount::fsconfig_create(&overlay)?;
    Ok(mount::fsmount(&overlay, FsMountFlags::FSMOUNT_CLOEXEC, NO_DEVICES)?)
}

/// Where a holder has the cache's overlay.
pub fn shared_overlay(shared: &str, cache: &Cache) -> String {
    format!("{shared}/caches{}/overlay", cache.path)
}

/// A device numbered 0 in the upper layer says that the lower one has nothing there. Making it needs
/// no privilege.
fn white_out(lower: &Path, upper: &Path, below: &Path) -> io::Result<()> {
    let mut folder = PathBuf::new();
    for name in below.parent().into_iter().flatten() {
        folder.push(name);
        // The overlay shows the upper folder's mode.
        let mode = match fs::lstat(lower.join(&folder)) {
            Err(Errno::NOENT) => return Ok(()),
            found => Mode::from_raw_mode(found?.st_mode),
        };
        match fs::mkdir(upper.join(&folder), Mode::RWXU) {
            Err(Errno::EXIST) => {}
            made => made.and_then(|()| fs::chmod(upper.join(&folder), mode))?,
        }
    }
    Ok(fs::mknodat(CWD, upper.join(below), FileType::CharacterDevice, Mode::empty(), 0)?)
}

/// Follows no link. One at the end is itself what is found.
pub fn find(path: impl AsRef<Path>) -> Result<OwnedFd, Errno> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    fs::openat2(CWD, path.as_ref(), flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

fn staged(path: &str) -> String {
    [ROOT, path].concat()
}

pub fn kind_of(found: &OwnedFd) -> io::Result<FileType> {
    Ok(FileType::from_raw_mode(fs::fstat(found)?.st_mode))
}

/// A mount of `source` and all below it, not yet attached.
pub fn copy(source: &OwnedFd, added: MountAttrFlags) -> io::Result<OwnedFd> {
    let clone = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    let whole = OpenTreeFlags::AT_EMPTY_PATH | OpenTreeFlags::AT_RECURSIVE;
    let copy = mount::open_tree(source, "", clone | whole)?;
    restrict_mount(&copy, added, true)?;
    Ok(copy)
}

pub fn attach(mounted: &OwnedFd, target: &OwnedFd) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(mount::move_mount(mounted, "", target, "", flags)?)
}

/// It is missing only below a hidden, private or overlaid place. A command may be changing the last
/// of those meanwhile, so each name is made in a folder that was found without following a link.
fn mount_point(path: &Path, kind: FileType) -> io::Result<OwnedFd> {
    let (folder, name) = match find(path) {
        Err(Errno::NOENT) => make_parent(path)?,
        found => return Ok(found?),
    };
    match kind {
        FileType::Directory => fs::mkdirat(folder, name, FOLDER_MODE.into())?,
        _ => fs::mknodat(folder, name, FileType::RegularFile, Mode::RUSR, 0)?,
    }
    Ok(find(path)?)
}

fn link(path: &str, source: &OwnedFd) -> io::Result<()> {
    let path = staged(path);
    let (folder, name) = match find(&path) {
        Err(Errno::NOENT) => make_parent(path.as_ref())?,
        found => return Ok(found.map(drop)?),
    };
    Ok(fs::symlinkat(fs::readlinkat(source, "", Vec::new())?, folder, name)?)
}

/// The folder, and the path's name in it.
fn make_parent(path: &Path) -> io::Result<(OwnedFd, &OsStr)> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::INVAL)?;
    Ok((mount_point(parent, FileType::Directory)?, name))
}
