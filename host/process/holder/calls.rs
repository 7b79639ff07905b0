//! The system calls for descriptors, sockets and signals that `rustix` does not offer here.
#![expect(unsafe_code, reason = "these system calls have no safe interface")]

use std::ffi::c_int;
use std::net::SocketAddr;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{io, mem, ptr};

use crate::process::confine::stand_in;

/// Room for a header and twelve descriptors, aligned as a header must be.
type Control = [u64; 8];

const PASSED_ON: [c_int; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2];
const LAST_SIGNAL: c_int = 64;

/// The channel to the holder, for the signal handler.
static CHANNEL: AtomicI32 = AtomicI32::new(-1);
/// The signal that ended a command which had this process's streams.
static ENDING_SIGNAL: AtomicI32 = AtomicI32::new(0);

/// A path in a folder that is known only by its descriptor.
pub fn below(folder: &impl AsRawFd, name: &str) -> PathBuf {
    format!("/proc/self/fd/{}/{name}", folder.as_raw_fd()).into()
}

fn retried(mut call: impl FnMut() -> isize) -> io::Result<usize> {
    loop {
        match usize::try_from(call()).map_err(|_| io::Error::last_os_error()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

fn header(bytes: &mut libc::iovec, control: &mut Control, control_bytes: usize) -> libc::msghdr {
    // SAFETY: a header is plain bytes.
    let mut header: libc::msghdr = unsafe { mem::zeroed() };
    (header.msg_iov, header.msg_iovlen) = (bytes, 1);
    (header.msg_control, header.msg_controllen) = (control.as_mut_ptr().cast(), control_bytes as _);
    header
}

/// Says how many of the bytes went.
pub fn send_with(
    stream: &UnixStream,
    bytes: &[u8],
    passed: &[BorrowedFd<'_>],
) -> io::Result<usize> {
    let mut bytes =
        libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
    let (mut control, size) = (Control::default(), mem::size_of_val(passed) as u32);
    // SAFETY: the control buffer is checked to hold the one message that is written into it. A borrowed
    // descriptor is laid out as its number. All pointers outlive the call.
    unsafe {
        let space = libc::CMSG_SPACE(size) as usize;
        if space > mem::size_of::<Control>() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let header = header(&mut bytes, &mut control, space);
        let rights = libc::CMSG_FIRSTHDR(&header);
        ((*rights).cmsg_level, (*rights).cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
        (*rights).cmsg_len = libc::CMSG_LEN(size) as _;
        ptr::copy_nonoverlapping(passed.as_ptr().cast(), libc::CMSG_DATA(rights), size as usize);
        retried(|| libc::sendmsg(stream.as_raw_fd(), &header, libc::MSG_NOSIGNAL))
    }
}

pub fn receive_with(stream: &UnixStream, bytes: &mut [u8]) -> io::Result<(usize, Vec<OwnedFd>)> {
    let mut bytes = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
    let mut control = Control::default();
    let mut header = header(&mut bytes, &mut control, mem::size_of::<Control>());
    // SAFETY: the kernel writes within the two buffers, and gives descriptors that nothing else owns.
    unsafe {
        let read =
            retried(|| libc::recvmsg(stream.as_raw_fd(), &mut header, libc::MSG_CMSG_CLOEXEC))?;
        let rights = libc::CMSG_FIRSTHDR(&header);
        if rights.is_null() || (*rights).cmsg_type != libc::SCM_RIGHTS {
            return Ok((read, Vec::new()));
        }
        let (length, first) =
            ((*rights).cmsg_len as u32 - libc::CMSG_LEN(0), libc::CMSG_DATA(rights));
        let each = (0..length as usize / mem::size_of::<RawFd>())
            .map(|index| OwnedFd::from_raw_fd(first.cast::<RawFd>().add(index).read_unaligned()));
        Ok((read, each.collect()))
    }
}

fn owned(descriptor: c_int) -> io::Result<OwnedFd> {
    // SAFETY: the callers pass what a system call has just opened.
    (descriptor >= 0)
        .then(|| unsafe { OwnedFd::from_raw_fd(descriptor) })
        .ok_or_else(io::Error::last_os_error)
}

/// It belongs to this process's network for good, whoever uses it.
pub fn tcp_socket(is_version_6: bool) -> io::Result<OwnedFd> {
    let family = if is_version_6 { libc::AF_INET6 } else { libc::AF_INET };
    // SAFETY: this takes no pointer.
    owned(unsafe { libc::socket(family, libc::SOCK_STREAM | libc::SOCK_CLOEXEC, 0) })
}

pub fn connect(socket: &OwnedFd, address: SocketAddr) -> io::Result<()> {
    let address = encoded(address);
    let (socket, size) = (socket.as_raw_fd(), address.len() as _);
    // SAFETY: the address has that size.
    retried(|| unsafe { libc::connect(socket, address.as_ptr().cast(), size) } as isize).map(drop)
}

pub fn listen(socket: &OwnedFd, address: SocketAddr) -> io::Result<()> {
    let address = encoded(address);
    let (socket, size) = (socket.as_raw_fd(), address.len() as _);
    // SAFETY: as above.
    retried(|| unsafe { libc::bind(socket, address.as_ptr().cast(), size) } as isize)?;
    // SAFETY: this takes no pointer.
    retried(|| unsafe { libc::listen(socket, libc::SOMAXCONN) } as isize).map(drop)
}

/// As `sockaddr_in` or `sockaddr_in6`.
fn encoded(address: SocketAddr) -> Vec<u8> {
    let (family, rest) = match address {
        SocketAddr::V4(address) => (libc::AF_INET, [&address.ip().octets()[..], &[0; 8]].concat()),
        SocketAddr::V6(address) => {
            (libc::AF_INET6, [&[0; 4][..], &address.ip().octets(), &[0; 4]].concat())
        }
    };
    [&(family as u16).to_ne_bytes()[..], &address.port().to_be_bytes(), &rest].concat()
}

/// Readable when a child has ended. SIGCHLD must be blocked.
pub fn ended_children() -> io::Result<OwnedFd> {
    // SAFETY: a set is plain bytes, and it outlives the calls.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, libc::SIGCHLD);
        owned(libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK))
    }
}

/// What the first visitor ignored must not be ignored by every later command.
pub fn reset_signals() {
    for signal in (1..=LAST_SIGNAL).filter(|signal| *signal != libc::SIGPIPE) {
        // SAFETY: no handler is installed, and a number that cannot be reset gives an error.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

/// While it lives, the signals that would end this process go to the holder, as a byte each.
pub struct Forwarding(Vec<(c_int, libc::sigaction)>);

impl Forwarding {
    /// `channel` must stay open for as long.
    pub fn to(channel: &UnixStream) -> Self {
        extern "C" fn forward(signal: c_int) {
            // SAFETY: a handler may write, and this one leaves `errno` as it found it.
            unsafe {
                let errno = *libc::__errno_location();
                libc::write(CHANNEL.load(Ordering::SeqCst), [signal as u8].as_ptr().cast(), 1);
                *libc::__errno_location() = errno;
            }
        }
        CHANNEL.store(channel.as_raw_fd(), Ordering::SeqCst);
        // SAFETY: zeros are a valid `sigaction`, and both outlive the calls.
        let replace = |signal| unsafe {
            let (mut before, mut action): (libc::sigaction, libc::sigaction) = mem::zeroed();
            action.sa_sigaction = forward as extern "C" fn(c_int) as usize;
            action.sa_flags = libc::SA_RESTART;
            libc::sigaction(signal, ptr::null(), &mut before);
            // As `nohup` leaves SIGHUP.
            if before.sa_sigaction != libc::SIG_IGN {
                libc::sigaction(signal, &action, ptr::null_mut());
            }
            (signal, before)
        };
        Self(PASSED_ON.map(replace).into())
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        for (signal, before) in &self.0 {
            // SAFETY: this is the action that was there.
            unsafe { libc::sigaction(*signal, before, ptr::null_mut()) };
        }
        CHANNEL.store(-1, Ordering::SeqCst);
    }
}

pub fn note_ending_signal(signal: c_int) {
    ENDING_SIGNAL.store(signal, Ordering::SeqCst);
}

/// If a signal ended the command that had this process's streams, the same one ends this process.
pub fn end_as_the_command_did() {
    let signal = ENDING_SIGNAL.load(Ordering::SeqCst);
    if signal != 0 {
        // The command's core file is enough.
        let _ =
            rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
        // SAFETY: no handler is installed.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        stand_in::end_as(Some(signal));
    }
}
