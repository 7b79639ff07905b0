//! Stopping a child's system calls in the kernel, so that a test can act at an exact moment.
#![expect(unsafe_code, reason = "seccomp has no safe interface")]

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Instant;
use std::{io, mem, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Pid;

use crate::execution::pty::PATIENCE;
use crate::support::Ran;

pub const OPENS: &[libc::c_long] = &[libc::SYS_openat, libc::SYS_openat2];

pub struct Call {
    pub process: Pid,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
    /// As it was passed, if this is one of [`OPENS`].
    pub path: String,
}

pub enum Reply {
    Proceed,
    /// The call stays in the kernel for good.
    Hold,
    Fail(i32),
    /// The call is not made, and gives this.
    Return(i64),
}

/// Runs `command`. Each of its calls with one of these numbers waits for `reply`.
pub fn intercept(
    mut command: Command,
    numbers: &[libc::c_long],
    mut reply: impl FnMut(&Call) -> Reply,
) -> Ran {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (send_listener, listener) = mpsc::channel();
    // A filter binds only the thread that installs it, and what that thread starts.
    thread::scope(|scope| {
        let runner = scope.spawn(move || {
            send_listener.send(install(numbers)).unwrap();
            command.spawn().unwrap().wait_with_output().unwrap()
        });
        let listener = listener.recv().unwrap();
        let started = Instant::now();
        while !runner.is_finished() {
            assert!(started.elapsed() < PATIENCE, "it never ended");
            let Some(notice) = receive(&listener) else { continue };
            let (val, error, flags) =
                match describe(&notice).map_or(Reply::Proceed, |it| reply(&it)) {
                    Reply::Proceed => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                    Reply::Fail(error) => (0, -error, 0),
                    Reply::Return(value) => (value, 0, 0),
                    Reply::Hold => continue,
                };
            let response = libc::seccomp_notif_resp { id: notice.id, val, error, flags };
            // SAFETY: this request reads one such structure. It fails if the caller has gone.
            unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
        }
        runner.join().unwrap().into()
    })
}

/// Runs `command`, and does `act` just before its `nth` opening of a path that ends in `name`.
pub fn before_open(command: Command, name: &str, nth: usize, mut act: impl FnMut()) -> Ran {
    let mut seen = 0;
    let ran = intercept(command, OPENS, |call| {
        if call.path.ends_with(name) {
            seen += 1;
            if seen == nth {
                act();
            }
        }
        Reply::Proceed
    });
    assert!(seen >= nth, "{name} was opened {seen} times: {ran:?}");
    ran
}

fn install(numbers: &[libc::c_long]) -> OwnedFd {
    let step = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for &number in numbers {
        filter.push(step(libc::BPF_JMP | libc::BPF_JEQ, number as u32, 1));
        filter.push(step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0));
    }
    filter.push(step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    let (mode, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
    // SAFETY: the program outlives the call, which returns a descriptor that nothing else owns.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize);
        let listener = libc::syscall(libc::SYS_seccomp, mode, flags, &program);
        assert!(listener >= 0, "seccomp notification: {}", io::Error::last_os_error());
        OwnedFd::from_raw_fd(listener as i32)
    }
}

fn receive(listener: &OwnedFd) -> Option<libc::seccomp_notif> {
    let mut waiting = [PollFd::new(listener, PollFlags::IN)];
    poll(&mut waiting, Some(&Timespec { tv_sec: 0, tv_nsec: 10_000_000 })).ok()?;
    if !waiting[0].revents().contains(PollFlags::IN) {
        return None;
    }
    // SAFETY: the structure is all integers, and this request wants one that is zeroed.
    unsafe {
        let mut notice: libc::seccomp_notif = mem::zeroed();
        let failed = libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice);
        (failed == 0).then_some(notice)
    }
}

/// Nothing for a call of this process, or of one that has gone.
fn describe(notice: &libc::seccomp_notif) -> Option<Call> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", notice.pid)).ok()?;
    let process =
        status.lines().find_map(|line| line.strip_prefix("Tgid:"))?.trim().parse().ok()?;
    let process = Pid::from_raw(process).filter(|it| *it != rustix::process::getpid())?;
    let number = notice.data.nr.into();
    let mut bytes = [0; 1024];
    if OPENS.contains(&number) {
        let memory = File::open(format!("/proc/{}/mem", notice.pid)).ok()?;
        memory.read_at(&mut bytes, notice.data.args[1]).ok()?;
    }
    let path = String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next()?).into_owned();
    Some(Call { process, number, arguments: notice.data.args, path })
}
