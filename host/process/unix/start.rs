//! From fork to exec: the child gets what the launch names, and nothing else of ours.
#![expect(unsafe_code, reason = "the standard library has no safe way to run code before exec")]

use std::ffi::{CString, c_char, c_int};
use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::{iter, mem, ptr};

use rustix::process::{Pid, Resource, getpid, getrlimit, setsid};

use crate::engine::wit::process::Launch;

const LAST_SIGNAL: c_int = 64;
/// Where the search for descriptors stops when the limit is higher, or there is none.
const MOST_DESCRIPTORS: u64 = 1 << 20;

pub fn start(launch: &Launch, [out, err]: [PipeWriter; 2]) -> io::Result<Child> {
    let path = CString::new(launch.executable.as_str())?;
    let arguments = Strings::new(iter::once(&launch.executable).chain(&launch.args).cloned())?;
    let variables = Strings::new(launch.env.iter().map(|(name, value)| format!("{name}={value}")))?;
    let parent = getpid();
    let become_child = move || {
        setsid()?;
        die_with(parent)?;
        close_others_on_exec();
        reset_signals();
        // SAFETY: all three are terminated as `execve` wants, and outlive the call. The standard
        // library's `execvp` would hand a file that the kernel cannot run to a shell.
        unsafe { libc::execve(path.as_ptr(), arguments.as_ptr(), variables.as_ptr()) };
        Err(io::Error::last_os_error())
    };
    let mut command = Command::new(&launch.executable);
    command.current_dir(&launch.cwd).stdin(Stdio::null()).stdout(out).stderr(err);
    // SAFETY: the closure neither allocates nor locks. It makes only system calls.
    unsafe { command.pre_exec(become_child) };
    // SAFETY: no handler is installed. If whoever started us ignored this signal, the kernel would
    // reap our children and free their ids behind our back.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    command.spawn()
}

/// A null-terminated array of C strings, built before the fork.
struct Strings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

// SAFETY: the pointers lead only into `_owned`, which never changes.
unsafe impl Send for Strings {}
// SAFETY: as above.
unsafe impl Sync for Strings {}

impl Strings {
    fn new(strings: impl Iterator<Item = String>) -> io::Result<Self> {
        let owned = strings.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let pointers = owned.iter().map(|it| it.as_ptr()).chain([ptr::null()]).collect();
        Ok(Self { pointers, _owned: owned })
    }

    fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}

fn die_with(parent: Pid) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    let alive = rustix::process::getppid() == Some(parent);
    if alive { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
}

/// Marks them rather than closing them: one of them carries a failed exec's error back.
fn close_others_on_exec() {
    #[cfg(target_os = "linux")]
    // SAFETY: this only sets a flag on descriptors.
    if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } == 0
    {
        return;
    }
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(MOST_DESCRIPTORS);
    for descriptor in 3..limit as c_int {
        // SAFETY: as above, and one that is not open gives an error.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

/// Ignored and blocked signals would survive the exec.
fn reset_signals() {
    // SAFETY: no handler is installed, the set is initialised before use, and a number that cannot
    // be reset gives an error.
    unsafe {
        for signal in 1..=LAST_SIGNAL {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, ptr::null_mut());
    }
}
