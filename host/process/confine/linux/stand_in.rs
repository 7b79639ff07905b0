//! The process that the launcher takes for the program.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitOptions};

use super::sys;

/// Lets the reaper begin, passes SIGTERM on to it, and ends as it says that the program did.
pub fn run(reaper: Pid, mut channel: UnixStream) -> ! {
    // No core file either, when the program's signal is repeated here.
    let _ = process::set_dumpable_behavior(DumpableBehavior::NotDumpable);
    sys::close_all_but([sys::number(&channel)]);
    let _ = channel.write_all(&[0]);
    while let Ok(None) = process::waitpid(Some(reaper), WaitOptions::NOHANG) {
        if sys::next_signal() == Some(Signal::TERM) {
            let _ = process::kill_process(reaper, Signal::TERM);
        }
    }
    let mut bytes = [0; 4];
    end_as(channel.read_exact(&mut bytes).ok().map(|()| i32::from_ne_bytes(bytes)))
}

/// Ends this process as another did. With no status, it is killed.
pub fn end_as(status: Option<i32>) -> ! {
    if let Some(status) = status.map(ExitStatus::from_raw) {
        if let Some(code) = status.code() {
            sys::exit(code);
        }
        status.signal().into_iter().for_each(sys::raise);
        sys::unblock_signals();
    }
    sys::raise(libc::SIGKILL);
    sys::exit(libc::EXIT_FAILURE)
}
