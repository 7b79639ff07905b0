//! The system calls that `rustix` does not offer safely.
#![expect(unsafe_code, reason = "these system calls have no safe interface")]

use std::ffi::{c_int, c_long, c_uint};
use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::{io, mem, ptr};

use rustix::mount::MountAttrFlags;
use rustix::process::{Pid, Signal};

fn checked(result: impl Into<c_long>) -> io::Result<c_long> {
    match result.into() {
        -1 => Err(io::Error::last_os_error()),
        result => Ok(result),
    }
}

/// Nothing in the child.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the child takes no lock but the allocator's, which glibc and musl allow after a fork.
    Ok(Pid::from_raw(checked(unsafe { libc::fork() })? as i32))
}

/// As [`fork`], into new namespaces.
pub fn fork_into(namespaces: c_int) -> io::Result<Option<Pid>> {
    let (flags, none): (c_long, c_long) = ((namespaces | libc::SIGCHLD).into(), 0);
    // SAFETY: the caller has one thread, and with no stack given the child goes on in a copy of this one.
    let child = checked(unsafe { libc::syscall(libc::SYS_clone, flags, none, none, none, none) })?;
    Ok(Pid::from_raw(child as i32))
}

/// Moves this process into a copy of its mount namespace.
pub fn copy_mounts() -> io::Result<()> {
    // SAFETY: this takes no pointer, and leaves the descriptors alone.
    checked(unsafe { libc::unshare(libc::CLONE_NEWNS) }).map(drop)
}

pub fn exit(code: i32) -> ! {
    // SAFETY: this runs no destructor and no exit handler of Holdshort's.
    unsafe { libc::_exit(code) }
}

pub fn number(descriptor: &impl AsRawFd) -> RawFd {
    descriptor.as_raw_fd()
}

/// The three streams stay open. The caller must end by [`exit`], and use only what it keeps.
pub fn close_all_but(kept: impl IntoIterator<Item = RawFd>) {
    let mut kept: Vec<c_uint> = kept.into_iter().map(RawFd::cast_unsigned).collect();
    kept.sort_unstable();
    let mut first: c_uint = 3;
    for next in kept.into_iter().chain([c_uint::MAX]) {
        // SAFETY: the owners of these descriptors are never used or dropped.
        unsafe { libc::syscall(libc::SYS_close_range, first, next - 1, 0) };
        first = next.saturating_add(1);
    }
}

pub fn make_stdin(file: File) -> io::Result<()> {
    // SAFETY: nothing reads the stream that this replaces.
    checked(unsafe { libc::dup2(file.as_raw_fd(), 0) }).map(drop)
}

fn all_signals() -> libc::sigset_t {
    // SAFETY: a set is plain bytes, and this call fills it.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&mut all);
        all
    }
}

pub fn block_signals() {
    // SAFETY: the set outlives the call.
    unsafe { libc::sigprocmask(libc::SIG_BLOCK, &all_signals(), ptr::null_mut()) };
}

pub fn unblock_signals() {
    // SAFETY: as above.
    unsafe { libc::sigprocmask(libc::SIG_UNBLOCK, &all_signals(), ptr::null_mut()) };
}

/// Waits for any blocked signal. Nothing for one that has no name.
pub fn next_signal() -> Option<Signal> {
    // SAFETY: as above.
    Signal::from_named_raw(unsafe { libc::sigwaitinfo(&all_signals(), ptr::null_mut()) })
}

pub fn raise(signal: c_int) {
    // SAFETY: this process has no handler.
    unsafe { libc::kill(libc::getpid(), signal) };
}

/// Adds attributes to a mount and, if `recursive`, to those below it.
pub fn restrict_mount(mount: &OwnedFd, added: MountAttrFlags, recursive: bool) -> io::Result<()> {
    // `struct mount_attr`: what to set, what to clear, the propagation and a user namespace.
    let change: [u64; 4] = [added.bits().into(), 0, 0, 0];
    let flags = libc::AT_EMPTY_PATH | if recursive { libc::AT_RECURSIVE } else { 0 };
    let (mount, path, size) = (mount.as_raw_fd(), c"".as_ptr(), mem::size_of_val(&change));
    // SAFETY: both pointers outlive the call, and the size is that of the structure.
    checked(unsafe { libc::syscall(libc::SYS_mount_setattr, mount, path, flags, &change, size) })
        .map(drop)
}

/// `socket` is any socket in the network namespace.
pub fn raise_loopback(socket: &impl AsRawFd) -> io::Result<()> {
    // SAFETY: a request is plain bytes.
    let mut request: libc::ifreq = unsafe { mem::zeroed() };
    request.ifr_name.iter_mut().zip(b"lo").for_each(|(to, from)| *to = *from as _);
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: this request reads one such structure.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }).map(drop)
}
