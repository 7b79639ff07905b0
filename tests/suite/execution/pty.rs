//! A real pseudo-terminal, and a command that has it as its controlling terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::support::Ran;

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Pty {
    master: File,
    slave: File,
    screen: Vec<u8>,
    /// How much of the screen `expect` has passed.
    seen: usize,
}

impl Pty {
    pub fn new() -> Self {
        #[cfg(target_os = "linux")]
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        #[cfg(not(target_os = "linux"))]
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY;
        let master = openpt(flags).unwrap();
        fcntl_setfd(&master, FdFlags::CLOEXEC).unwrap();
        grantpt(&master).unwrap();
        unlockpt(&master).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave =
            rustix::fs::open(std::ffi::OsStr::from_bytes(name.as_bytes()), flags, Mode::empty());
        Self { master: master.into(), slave: slave.unwrap().into(), screen: Vec::new(), seen: 0 }
    }

    /// The terminal, as a stream for a command.
    pub fn stream(&self) -> Stdio {
        self.slave.try_clone().unwrap().into()
    }

    /// Starts `command` with the terminal as stdin and stderr, and a pipe as stdout.
    #[expect(unsafe_code, reason = "a controlling terminal is taken between fork and exec")]
    pub fn spawn(&self, mut command: Command) -> Child {
        command.stdin(self.stream()).stderr(self.stream()).stdout(Stdio::piped());
        let slave = self.slave.try_clone().unwrap();
        // SAFETY: the closure makes two system calls and nothing else.
        unsafe {
            command.pre_exec(move || {
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(&slave)?)
            });
        }
        command.spawn().unwrap()
    }

    /// Types `keys`. Ctrl-C is `\x03` and Ctrl-D is `\x04`.
    pub fn press(&mut self, keys: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for `text` to appear, and returns what came between the last match and this one.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        let started = Instant::now();
        loop {
            let unseen = &self.screen[self.seen..];
            if let Some(at) = unseen.windows(text.len()).position(|it| it == text.as_bytes()) {
                self.seen += at + text.len();
                return String::from_utf8_lossy(&unseen[..at]).into();
            }
            assert!(started.elapsed() < PATIENCE, "no {text:?} in: {}", self.screen());
            self.read();
        }
    }

    /// Waits for the command. `stderr` is the whole screen, echo included, with `\r\n` as `\n`.
    /// Its stdout must fit in a pipe.
    #[track_caller]
    pub fn finish(&mut self, mut child: Child) -> Ran {
        let started = Instant::now();
        while child.try_wait().unwrap().is_none() {
            if started.elapsed() > PATIENCE {
                child.kill().unwrap();
                panic!("it never ended: {}", self.screen());
            }
            self.read();
        }
        while self.read() {}
        Ran { stderr: self.screen(), ..child.wait_with_output().unwrap().into() }
    }

    fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen).replace("\r\n", "\n")
    }

    /// Whether anything came within a moment.
    fn read(&mut self) -> bool {
        let moment = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
        if poll(&mut [PollFd::new(&self.master, PollFlags::IN)], Some(&moment)) != Ok(1) {
            return false;
        }
        let mut buffer = [0; 4096];
        let length = self.master.read(&mut buffer).unwrap_or(0);
        self.screen.extend(&buffer[..length]);
        length > 0
    }
}
