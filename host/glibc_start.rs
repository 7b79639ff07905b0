//! The entry point on glibc. A check is so short that Rust's usual start and exit show in its time:
//! they read `/proc/self/maps` and map a signal stack, only to put a stack overflow into words.
#![expect(unsafe_code, reason = "this does the part of Rust's own start-up that we need")]

use std::ffi::c_int;

// The unwinder, linked in, so that there is one library less to load.
#[cfg(not(target_feature = "crt-static"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

/// As after a panic in an ordinary `main`.
const PANICKED: u8 = 101;

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: no other thread exists yet, and the only pointer is to a constant string.
    unsafe {
        // A closed stream's number would go to the next file that we open.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1
                && libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) != stream
            {
                libc::abort();
            }
        }
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // Otherwise each thread reserves 64 MiB, and many cores would use up a `ulimit -v`.
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
    let status = std::panic::catch_unwind(crate::run).unwrap_or(PANICKED);
    // SAFETY: every command flushes what it prints, and the kernel frees the rest.
    unsafe { libc::_exit(status.into()) }
}
