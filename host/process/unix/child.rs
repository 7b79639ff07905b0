//! A child that leads its own session. Its id is ours until `reap`, which consumes it.

use std::io::{self, PipeWriter};
use std::os::unix::process::ExitStatusExt;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::start::start;
use crate::engine::wit::process::Launch;

pub struct Child(std::process::Child);

impl Child {
    pub fn start(launch: &Launch, writers: [PipeWriter; 2]) -> io::Result<Self> {
        start(launch, writers).map(Self)
    }

    pub fn has_exited(&mut self) -> bool {
        self.peek().unwrap_or(true)
    }

    /// Kills the whole group, and says whether that worked. A session's leader cannot leave it.
    pub fn kill(&mut self) -> bool {
        let Ok(exited) = self.peek() else { return false };
        match kill_process_group(Pid::from_child(&self.0), Signal::KILL) {
            Ok(()) | Err(Errno::SRCH) => true,
            // That is macOS's answer for a group that holds only the dead.
            Err(Errno::PERM) => exited && cfg!(target_os = "macos"),
            Err(_) => false,
        }
    }

    /// The exit code and the signal, if the child has exited.
    pub fn reap(mut self) -> Option<(Option<i32>, Option<i32>)> {
        self.0.try_wait().ok()?.map(|status| (status.code(), status.signal()))
    }

    /// Whether it has exited, leaving it unreaped. An error means that the id is no longer ours.
    fn peek(&self) -> rustix::io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(Pid::from_child(&self.0)), options)?.is_some())
    }
}
