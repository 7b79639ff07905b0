//! From fork to exec: the child gets what the launch names, and nothing else of ours.
//!
//! Other threads may have held locks at the fork. So [`Setup::new`] makes, in the parent, all that
//! allocates, and the steps of [`Setup::become_child`] make only system calls. Confinement is the
//! exception, and says why it may be.
#![expect(unsafe_code, reason = "these system calls have no safe interface")]

use std::convert::Infallible;
use std::ffi::{CString, c_char, c_int};
use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, OwnedFd};
use std::{iter, mem, ptr};

use rustix::process::{Pid, Resource, chdir, getpid, getrlimit, setsid};

use crate::process::confine::Confinement;
use crate::process::model::{Launch, StartError, Step};

const LAST_SIGNAL: c_int = 64;
/// Where the search for descriptors stops when the limit is higher, or there is none.
const MOST_DESCRIPTORS: u64 = 1 << 20;

pub struct Setup<'a> {
    parent: Pid,
    /// Stdin, stdout and stderr. Our own three are always open, so these have higher numbers.
    streams: [OwnedFd; 3],
    directory: CString,
    path: CString,
    arguments: Strings,
    variables: Strings,
    confinement: Option<&'a Confinement>,
}

impl<'a> Setup<'a> {
    pub fn new(launch: &'a Launch, [out, err]: [PipeWriter; 2]) -> Result<Self, StartError> {
        let Launch { executable, args, cwd, env, .. } = launch;
        let make = || -> io::Result<Self> {
            let input: OwnedFd = match launch.open_input()? {
                Some(pipe) => pipe.into(),
                None => File::open("/dev/null")?.into(),
            };
            Ok(Self {
                parent: getpid(),
                confinement: launch.confinement.as_ref(),
                streams: [input, out.into(), err.into()],
                directory: CString::new(cwd.as_str())?,
                path: CString::new(executable.as_str())?,
                arguments: Strings::new(iter::once(executable).chain(args).cloned())?,
                variables: Strings::new(env.iter().map(|(name, value)| format!("{name}={value}")))?,
            })
        };
        make().map_err(|error| Step::Create.failed(error))
    }

    /// Every step between fork and exec, in order. The first that fails ends the start.
    pub fn become_child(&self) -> Result<Infallible, StartError> {
        self.detach().map_err(|error| Step::Detach.failed(error))?;
        if let Some(confinement) = self.confinement {
            confinement.enter().map_err(|error| Step::Detach.failed(error))?;
        }
        chdir(&self.directory).map_err(|error| Step::EnterDirectory.failed(error))?;
        // SAFETY: all three are terminated as `execve` wants, and outlive the call.
        unsafe {
            libc::execve(self.path.as_ptr(), self.arguments.as_ptr(), self.variables.as_ptr())
        };
        Err(Step::Execute.failed(io::Error::last_os_error()))
    }

    fn detach(&self) -> io::Result<()> {
        setsid()?;
        die_with(self.parent)?;
        for (number, stream) in (0..).zip(&self.streams) {
            // SAFETY: the child has no use for the stream that this replaces.
            if unsafe { libc::dup2(stream.as_raw_fd(), number) } == -1 {
                return Err(io::Error::last_os_error());
            }
        }
        close_others_on_exec();
        reset_signals();
        Ok(())
    }
}

/// A null-terminated array of C strings, built before the fork.
struct Strings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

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
