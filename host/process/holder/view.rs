//! A command's own mount namespace, built by a fork that has joined the holder's user namespace.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::Path;

use rustix::fs::{
    AtFlags, FileType, StatVfsMountFlags, StatxAttributes, StatxFlags, fstatvfs, statx,
};
use rustix::process::{WaitOptions, waitpid};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use super::{Namespaces, caches, calls, inside, process_ids, wire};
use crate::engine::wit::confinement::{Access, Place};
use crate::engine::wit::sandbox::{Entry, Renewal};
use crate::process::confine::mounts::{self, Held, READ_ONLY, attach, copy, find, kind_of};
use crate::process::confine::report::{Attempt, Fault};
use crate::process::confine::sys;

pub fn build(holder: &Namespaces, shared: &str, entry: &mut Entry) -> Result<OwnedFd, Fault> {
    let mut built = as_builder(holder, || {
        hide_sockets(entry);
        enter(&holder.mount).step("joining the sandbox")?;
        for cache in &entry.bounds.caches {
            caches::mount(shared, cache)
                .step(format_args!("mounting {} as an overlay", cache.path))?;
        }
        sys::copy_mounts().step("making a mount namespace")?;
        let view = File::open("/proc/self/ns/mnt").step("opening the mount namespace")?;
        let held = Held { shared, files: &entry.files, pinned: &entry.pinned };
        // The holder has shown what the machine gives, so a fault here is a file's.
        mounts::arrange(&entry.bounds, Some(&held)).map_err(|fault| {
            let (Fault::Unavailable(cause) | Fault::Failed(cause)) = fault;
            Fault::Failed(cause)
        })?;
        Ok(Some(view.into()))
    })?;
    built.pop().ok_or(io::ErrorKind::InvalidData).step("building its mounts")
}

pub fn renew(holder: &Namespaces, renewal: &Renewal) -> Result<(), Fault> {
    let renewed = as_builder(holder, || {
        let views = process_ids(&holder.shared).into_iter().filter_map(|id| {
            let view =
                File::open(calls::below(&holder.shared, &format!("proc/{id}/ns/mnt"))).ok()?;
            Some((view.metadata().ok()?.ino(), view))
        });
        for view in BTreeMap::from_iter(views).values() {
            enter(view).step("joining a command")?;
            // One that has not yet left the holder's namespace has no view.
            if inside::is_inside() {
                cover(renewal).step("mounting again for a running command")?;
            }
        }
        Ok(None)
    });
    renewed.map(drop)
}

fn cover(Renewal { places, pinned }: &Renewal) -> io::Result<()> {
    let bare = |path: &str| {
        let found = find(path).ok()?;
        let stat = statx(&found, "", AtFlags::EMPTY_PATH, StatxFlags::empty()).ok()?;
        (!stat.stx_attributes.contains(StatxAttributes::MOUNT_ROOT)).then_some(found)
    };
    for Place { path, access } in places {
        let Some(found) = bare(path) else { continue };
        let empty = match kind_of(&found)? {
            FileType::Socket | FileType::Fifo => continue,
            FileType::Directory => inside::EMPTY_FOLDER,
            _ => inside::EMPTY_FILE,
        };
        let mounted = match access {
            Access::Hidden => copy(&find(Path::new(inside::FOLDER).join(empty))?, READ_ONLY)?,
            _ => copy(&found, READ_ONLY)?,
        };
        attach(&mounted, &found)?;
    }
    for found in pinned.iter().filter_map(|path| bare(path)) {
        if fstatvfs(&found)?.f_flag.contains(StatVfsMountFlags::RDONLY) {
            attach(&copy(&found, READ_ONLY)?, &found)?;
        }
    }
    Ok(())
}

fn enter(mounts: &impl AsFd) -> io::Result<()> {
    Ok(move_into_link_name_space(mounts.as_fd(), Some(LinkNameSpaceType::Mount))?)
}

/// Does `work` in a fork, which has every capability in the sandbox but is not among its processes.
fn as_builder(
    holder: &Namespaces,
    work: impl FnOnce() -> Result<Option<OwnedFd>, Fault>,
) -> Result<Vec<OwnedFd>, Fault> {
    let (channel, theirs) = UnixStream::pair().step("making a socket pair")?;
    let Some(builder) = sys::fork().step("starting a process")? else {
        let joined = move_into_link_name_space(holder.user.as_fd(), Some(LinkNameSpaceType::User));
        let _ = match joined.step("joining the sandbox").and_then(|()| work()) {
            Ok(made) => {
                wire::send(&theirs, &None::<Fault>, made.as_ref().map(AsFd::as_fd).as_slice())
            }
            Err(fault) => wire::send(&theirs, &Some(fault), &[]),
        };
        sys::exit(libc::EXIT_SUCCESS)
    };
    drop(theirs);
    let answer = wire::receive::<Option<Fault>>(&channel);
    let _ = rustix::io::retry_on_intr(|| waitpid(Some(builder), WaitOptions::empty()));
    let (fault, made) = answer.step("building its mounts")?;
    fault.map_or(Ok(made), Err)
}

/// Before Landlock 9 nothing else keeps a command from these sockets. After it, a command could still
/// put its own in their place.
fn hide_sockets(Entry { bounds, pinned, .. }: &mut Entry) {
    let table =
        String::from_utf8_lossy(&fs::read("/proc/self/net/unix").unwrap_or_default()).into_owned();
    let named =
        BTreeSet::from_iter(table.lines().filter_map(|line| line.get(line.find(" /")? + 1..)));
    let is_socket =
        |path: &&str| fs::metadata(path).is_ok_and(|found| found.file_type().is_socket());
    for socket in named.into_iter().filter(is_socket).filter_map(|path| fs::canonicalize(path).ok())
    {
        let around = bounds.places.iter().rfind(|place| socket.starts_with(&place.path));
        if let Some(place) = around.filter(|place| place.access == Access::Writable) {
            let folders =
                socket.ancestors().skip(1).take_while(|folder| *folder != Path::new(&place.path));
            pinned.extend(folders.filter_map(Path::to_str).map(str::to_owned));
        }
        if around.is_none_or(|place| matches!(place.access, Access::Writable | Access::ReadOnly))
            && let Ok(path) = socket.into_os_string().into_string()
        {
            bounds.places.push(Place { path, access: Access::Hidden });
        }
    }
    pinned.sort_unstable();
    pinned.dedup();
}
