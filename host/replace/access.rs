//! Giving a new file exactly the access of the one that it replaces.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// A mode means something else under another owner, group or ACL, so those are kept too. The mode
/// comes last: until then the new file is private.
#[cfg(unix)]
pub fn inherit(new: &File, path: &Path, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let lost =
        |what: &str, error| io::Error::other(format!("its {what} could not be kept: {error}"));
    let created = new.metadata()?;
    if (created.uid(), created.gid()) != (old.uid(), old.gid()) {
        fchown(new, Some(old.uid()), Some(old.gid()))
            .map_err(|error| lost("owner and group", error))?;
    }
    inherit_acl(new, path).map_err(|error| lost("ACL or security label", error))?;
    new.set_permissions(old.permissions())
}

#[cfg(not(unix))]
pub fn inherit(new: &File, _: &Path, old: &Metadata) -> io::Result<()> {
    new.set_permissions(old.permissions())
}

/// The new file may have got an ACL from its folder, so one that the old file lacks is removed.
#[cfg(target_os = "linux")]
fn inherit_acl(new: &File, old: &Path) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr, lgetxattr};
    use rustix::io::{Errno, Result};

    const NAMES: [&str; 4] =
        ["system.posix_acl_access", "system.nfs4_acl", "security.selinux", "security.SMACK64"];
    const MAX_VALUE_BYTES: usize = 64 << 10;

    fn value(get: impl FnOnce(&mut [u8]) -> Result<usize>) -> Result<Option<Vec<u8>>> {
        let mut bytes = vec![0; MAX_VALUE_BYTES];
        match get(&mut bytes) {
            Ok(length) => Ok(bytes.get(..length).map(<[u8]>::to_vec)),
            Err(Errno::NODATA | Errno::NOTSUP) => Ok(None),
            Err(error) => Err(error),
        }
    }

    for name in NAMES {
        let wanted = value(|bytes| lgetxattr(old, name, bytes))?;
        if wanted != value(|bytes| fgetxattr(new, name, bytes))? {
            match wanted {
                Some(wanted) => fsetxattr(new, name, &wanted, XattrFlags::empty())?,
                None => fremovexattr(new, name)?,
            }
        }
    }
    Ok(())
}

#[cfg(target_os = "macos")]
#[expect(unsafe_code, reason = "copying an ACL has no safe interface")]
fn inherit_acl(new: &File, old: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    let old = File::open(old)?;
    // SAFETY: both descriptors are open, and a null state is allowed.
    let failed = unsafe {
        libc::fcopyfile(old.as_raw_fd(), new.as_raw_fd(), std::ptr::null_mut(), libc::COPYFILE_ACL)
    };
    if failed == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(all(unix, not(any(target_os = "linux", target_os = "macos"))))]
fn inherit_acl(_: &File, _: &Path) -> io::Result<()> {
    Ok(())
}
