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
use crate::engine::wit::confinement::{Access, Bounds, Layer, Place};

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
const READ_ONLY: MountAttrFlags = MountAttrFlags::MOUNT_ATTR_RDONLY;
const NO_DEVICES: MountAttrFlags = MountAttrFlags::MOUNT_ATTR_NODEV;
const FOLDER_MODE: u32 = 0o755;
const TEMP_MODE: u32 = 0o1777;

#[derive(Default)]
struct Stage<'a> {
    absent: &'a [u8],
    layer: Option<&'a Layer>,
    folders: usize,
    /// They stay writable until the mount points below them are made.
    covers: Vec<OwnedFd>,
    overlays: Vec<Overlay>,
}

pub fn arrange(Bounds { places, absent, layer, .. }: &Bounds) -> Result<Vec<Overlay>, Fault> {
    let mut stage = Stage { absent, layer: layer.as_ref(), ..Stage::default() };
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
        let root = copy(&find("/")?, READ_ONLY | NO_DEVICES)?;
        let plain = MountFlags::NOSUID | MountFlags::NODEV;
        mount::mount("tmpfs", STAGE, "tmpfs", plain, None)?;
        fs::open(EMPTY_FILE, OFlags::CREATE | OFlags::CLOEXEC, Mode::RUSR)?;
        fs::mkdir(ROOT, Mode::RWXU)?;
        attach(&root, &find(ROOT)?)?;
        // Read-only, since root needs no capability to write the kernel's settings.
        let inert = plain | MountFlags::NOEXEC | MountFlags::RDONLY;
        mount::mount("proc", staged("/proc"), "proc", inert, None)?;
        self.hide("/dev")?;
        fs::mkdir(staged("/dev/pts"), FOLDER_MODE.into())?;
        let flags = MountFlags::NOSUID | MountFlags::NOEXEC;
        mount::mount("devpts", staged("/dev/pts"), "devpts", flags, c"ptmxmode=0666")?;
        Ok(DEVICE_LINKS.iter().try_for_each(|(link, target)| fs::symlink(*target, staged(link)))?)
    }

    fn add(&mut self, Place { path, access }: &Place) -> io::Result<()> {
        let source = match find(path) {
            Err(Errno::NOENT) => return Ok(()),
            found => found?,
        };
        let kind = kind_of(&source)?;
        let mounted = match (access, kind) {
            (Access::Hidden, _) => return self.hide(path),
            (Access::ReadOnly, FileType::Symlink) => return link(path, &source),
            (_, FileType::Symlink) => return Err(Errno::LOOP.into()),
            (Access::ReadOnly, _) => copy(&source, READ_ONLY | NO_DEVICES)?,
            // A device takes writes even so. Its mode and owner do not.
            (Access::Writable, FileType::CharacterDevice) => copy(&source, READ_ONLY)?,
            (Access::Writable, _) => copy(&source, NO_DEVICES)?,
            (Access::Private, _) => copy(&find(self.folder(TEMP_MODE)?)?, NO_DEVICES)?,
            (Access::Overlaid, _) => self.overlay(path, source)?,
        };
        attach(&mounted, &mount_point(&staged(path), kind)?)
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
        let upper = self.folder(fs::fstat(&lower)?.st_mode)?;
        if let Some(layer) = self.layer.filter(|layer| layer.onto == path) {
            copy_contents(layer.folder.as_ref(), upper.as_ref())?;
        }
        let absent =
            self.absent.split(|byte| *byte == 0).map(|it| Path::new(OsStr::from_bytes(it)));
        for below in absent.filter_map(|absent| absent.strip_prefix(path).ok()) {
            white_out(path.as_ref(), upper.as_ref(), below)?;
        }
        let overlay = mount::fsopen("overlay", FsOpenFlags::FSOPEN_CLOEXEC)?;
        // Named as `.`, its path needs no escaping.
        fchdir(&lower)?;
        mount::fsconfig_set_string(&overlay, "lowerdir", ".")?;
        mount::fsconfig_set_string(&overlay, "upperdir", &upper)?;
        mount::fsconfig_set_string(&overlay, "workdir", self.folder(FOLDER_MODE)?)?;
        mount::fsconfig_set_flag(&overlay, "userxattr")?;
        mount::fsconfig_create(&overlay)?;
        let upper = fs::open(upper, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        self.overlays.push(Overlay { path: path.to_owned(), lower, upper });
        Ok(mount::fsmount(&overlay, FsMountFlags::FSMOUNT_CLOEXEC, NO_DEVICES)?)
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

/// Copies links as links. Each file keeps its mode, and gets the present time.
fn copy_contents(from: &Path, to: &Path) -> io::Result<()> {
    for entry in std::fs::read_dir(from)? {
        let entry = entry?;
        let (kind, copy) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            fs::mkdir(&copy, FOLDER_MODE.into())?;
            copy_contents(&entry.path(), &copy)?;
        } else if kind.is_symlink() {
            fs::symlink(std::fs::read_link(entry.path())?, copy)?;
        } else {
            std::fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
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

fn kind_of(found: &OwnedFd) -> io::Result<FileType> {
    Ok(FileType::from_raw_mode(fs::fstat(found)?.st_mode))
}

/// A mount of `source` and all below it, not yet attached.
fn copy(source: &OwnedFd, added: MountAttrFlags) -> io::Result<OwnedFd> {
    let clone = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    let whole = OpenTreeFlags::AT_EMPTY_PATH | OpenTreeFlags::AT_RECURSIVE;
    let copy = mount::open_tree(source, "", clone | whole)?;
    restrict_mount(&copy, added, true)?;
    Ok(copy)
}

fn attach(mounted: &OwnedFd, target: &OwnedFd) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(mount::move_mount(mounted, "", target, "", flags)?)
}

/// It is missing only below a hidden or private place, so nothing is made in the real tree.
fn mount_point(path: &str, kind: FileType) -> io::Result<OwnedFd> {
    match find(path) {
        Err(Errno::NOENT) => make_parent(path)?,
        found => return Ok(found?),
    }
    match kind {
        FileType::Directory => fs::mkdir(path, FOLDER_MODE.into())?,
        _ => fs::mknodat(CWD, path, FileType::RegularFile, Mode::RUSR, 0)?,
    }
    Ok(find(path)?)
}

fn link(path: &str, source: &OwnedFd) -> io::Result<()> {
    let path = staged(path);
    match find(&path) {
        Err(Errno::NOENT) => make_parent(&path)?,
        found => return Ok(found.map(drop)?),
    }
    Ok(fs::symlink(fs::readlinkat(source, "", Vec::new())?, path)?)
}

fn make_parent(path: &str) -> io::Result<()> {
    Path::new(path).parent().map_or(Ok(()), std::fs::create_dir_all)
}
