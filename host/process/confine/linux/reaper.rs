//! The process that every orphan falls to, and that ends them all.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, Signal, WaitOptions, WaitStatus};

use super::sys;

/// Tells the reaper that the stand-in is gone, as it is when Holdshort is.
const ABANDONED: Signal = Signal::HUP;

/// Waits until the stand-in is ready.
pub fn begin(mut stand_in: &UnixStream, isolated: bool) -> io::Result<()> {
    // When PID 1 dies, the kernel ends the others.
    let on_death = if isolated { Signal::KILL } else { ABANDONED };
    process::set_parent_process_death_signal(Some(on_death))?;
    process::setsid()?;
    process::set_child_subreaper(Some(process::getpid()))?;
    let is_ready = stand_in.read(&mut [0])? == 1;
    let hung_up = poll(&mut [PollFd::new(stand_in, PollFlags::IN)], Some(&Timespec::default()))?;
    if !is_ready || hung_up > 0 {
        // It failed and says why, or it died before we asked to be told.
        sys::exit(libc::EXIT_FAILURE);
    }
    Ok(())
}

/// Returns when no descendant is left. Nothing if the program did not end by itself.
pub fn outlast(program: Pid) -> Option<WaitStatus> {
    let status = wait_for(program);
    // Each death hands us that process's children.
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Ok(None) if kill_children() => drop(process::wait(WaitOptions::empty())),
            Ok(None) | Err(_) => return status,
        }
    }
}

pub fn end(mut stand_in: &UnixStream, status: Option<WaitStatus>) -> ! {
    if let Some(status) = status {
        let _ = stand_in.write_all(&status.as_raw().to_ne_bytes());
    }
    sys::exit(libc::EXIT_SUCCESS)
}

/// After SIGTERM, the others may clean up for as long as the launcher allows.
fn wait_for(program: Pid) -> Option<WaitStatus> {
    let (mut status, mut is_ending) = (None, false);
    while status.is_none() || is_ending {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some((child, ended))) if child == program => status = status.or(Some(ended)),
            Ok(Some(_)) => {}
            Ok(None) => match sys::next_signal() {
                // Once the program is reaped, its id may be another's.
                Some(Signal::TERM) if status.is_none() => {
                    is_ending = true;
                    let _ = process::kill_process_group(program, Signal::TERM);
                    let _ = process::kill_process_group(program, Signal::CONT);
                }
                Some(ABANDONED) => break,
                _ => {}
            },
            Err(_) => break,
        }
    }
    status
}

/// Whether any was signalled.
fn kill_children() -> bool {
    if process::getpid().is_init() {
        // The "group" of PID 1 is every other process in its namespace.
        return process::kill_process_group(Pid::INIT, Signal::KILL).is_ok();
    }
    let mut any = false;
    // An id cannot pass to another process until we reap it.
    for child in children() {
        let _ = process::kill_process_group(child, Signal::KILL);
        any |= process::kill_process(child, Signal::KILL).is_ok();
    }
    any
}

fn children() -> impl Iterator<Item = Pid> {
    let own = process::getpid().to_string();
    fs::read_dir("/proc").into_iter().flatten().filter_map(move |entry| {
        let id = Pid::from_raw(entry.ok()?.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        // After its name, which may hold anything, come its state and its parent.
        let after_name = stat.rsplit(|byte| *byte == b')').next()?;
        let parent = str::from_utf8(after_name).ok()?.split_whitespace().nth(1)?;
        (parent == own).then_some(id)
    })
}
