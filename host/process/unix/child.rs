//! A child that leads its own session. Its id is ours until `reap`, which consumes it.

use std::io::PipeWriter;

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process_group, waitid, waitpid,
};

use super::start::start;
use crate::process::model::{Exit, Launch, StartError};

pub struct Child(Pid);

impl Child {
    pub fn start(launch: &Launch, writers: [PipeWriter; 2]) -> Result<Self, StartError> {
        start(launch, writers).map(Self)
    }

    pub fn has_exited(&mut self) -> bool {
        self.peek().unwrap_or(true)
    }

    /// Sends SIGTERM to the whole group, wakes any of it that is stopped, and says whether it could.
    pub fn ask_to_end(&mut self) -> bool {
        let send = |signal| kill_process_group(self.0, signal).is_ok();
        self.peek().is_ok() && send(Signal::TERM) && send(Signal::CONT)
    }

    /// Kills the whole group, and says whether that worked. A session's leader cannot leave it.
    pub fn kill(&mut self) -> bool {
        let Ok(exited) = self.peek() else { return false };
        match kill_process_group(self.0, Signal::KILL) {
            Ok(()) | Err(Errno::SRCH) => true,
            // That is macOS's answer for a group that holds only the dead.
            Err(Errno::PERM) => exited && cfg!(target_os = "macos"),
            Err(_) => false,
        }
    }

    /// Nothing if the child has not exited.
    pub fn reap(self) -> Option<Exit> {
        let (_, status) = waitpid(Some(self.0), WaitOptions::NOHANG).ok()??;
        Some(Exit { code: status.exit_status(), signal: status.terminating_signal() })
    }

    /// Whether it has exited, leaving it unreaped. An error means that the id is no longer ours.
    fn peek(&self) -> rustix::io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        // macOS also reports a child that has only stopped.
        let status = waitid(WaitId::Pid(self.0), options)?;
        Ok(status.is_some_and(|it| it.exited() || it.killed() || it.dumped()))
    }
}
