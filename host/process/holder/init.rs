//! The holder: PID 1, which starts each command, reaps every orphan, and takes them all along when it ends.
//!
//! It keeps its capabilities, which a command needs to enter its mount namespace. So no command can
//! trace it or open its descriptors, and as PID 1 it gets no signal from inside.

use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::mount::{self, MountFlags, MountPropagationFlags};
use rustix::process::{self, DumpableBehavior, Pid, Resource, Rlimit, Signal, WaitOptions};
use rustix::termios::tcsetpgrp;
use rustix::thread::{CapabilitySet, LinkNameSpaceType, move_into_link_name_space};
use seccompiler::BpfProgram;
use serde::{Deserialize, Serialize};

use super::{PATIENCE, calls, inside, wire};
use crate::engine::wit::confinement::Level;
use crate::process::Step;
use crate::process::confine::report::{Attempt, Fault};
use crate::process::confine::{
    drop_capabilities, landlock, mounts, namespaces, seccomp, stand_in, sys,
};

/// A command gets its visitor's, and not those of whoever started the sandbox.
pub const LIMITS: [Resource; 8] = [
    Resource::As,
    Resource::Core,
    Resource::Cpu,
    Resource::Data,
    Resource::Fsize,
    Resource::Nofile,
    Resource::Nproc,
    Resource::Stack,
];
/// A failed start is reported as its step's place in this list, and the error's number.
pub const STEPS: [Step; 3] = [Step::Detach, Step::EnterDirectory, Step::Execute];
const FAILED: i32 = 127;

/// It comes with the mount namespace, the three streams, and a pipe that the exec closes.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub executable: String,
    pub args: Vec<String>,
    pub cwd: String,
    pub env: Vec<(String, String)>,
    pub umask: u32,
    /// The soft and the hard one, for each of [`LIMITS`].
    pub limits: Vec<(Option<u64>, Option<u64>)>,
    /// It reads its own `/dev/null`, whose mode it cannot change, in place of the first stream.
    pub no_input: bool,
    /// Which of the streams is to be its controlling terminal.
    pub terminal: Option<usize>,
}

struct Holder {
    filter: BpfProgram,
    /// The user and mount namespaces, and the folder of shared mounts.
    welcome: [File; 3],
    /// Each with its command, until that has ended.
    visitors: Vec<(UnixStream, Option<Pid>)>,
}

/// Tells the supervisor whether the sandbox stands, with the shared folder and the socket for
/// requests from inside. Then it serves until the supervisor has gone.
pub fn run(supervisor: &UnixStream, door: &UnixListener, shared: &str, network: bool) -> ! {
    sys::block_signals();
    match Holder::set_up(supervisor, shared, network) {
        Ok((holder, requests)) => {
            let [_, _, shared] = &holder.welcome;
            if wire::send(supervisor, &None::<Fault>, &[shared.as_fd(), requests.as_fd()]).is_ok() {
                drop(requests);
                let _ = holder.serve(supervisor, door);
            }
        }
        Err(fault) => drop(wire::send(supervisor, &Some(fault), &[])),
    }
    sys::exit(libc::EXIT_FAILURE)
}

impl Holder {
    fn set_up(
        supervisor: &UnixStream,
        shared: &str,
        network: bool,
    ) -> Result<(Self, UnixListener), Fault> {
        process::set_parent_process_death_signal(Some(Signal::KILL))
            .step("tying to the supervisor")?;
        wire::receive::<()>(supervisor).step("waiting for the user's mapping")?;
        landlock::require(Level::Isolated)?;
        if !network {
            namespaces::raise_loopback()?;
        }
        // In a mount namespace of its own, a command could unlink what is a mount point only in ours.
        fs::write("/proc/sys/user/max_user_namespaces", "0")
            .feature("forbidding further namespaces")?;
        mount_shared(shared).feature("mounting in a namespace")?;
        let open = |path: &str| File::open(path).step(path);
        let welcome = [open("/proc/self/ns/user")?, open("/proc/self/ns/mnt")?, open(shared)?];
        process::set_dumpable_behavior(DumpableBehavior::NotDumpable).step("hiding the holder")?;
        landlock::restrict_holder()?;
        // Only a socket that was made in the commands' Landlock domain can be reached by them.
        let [_, _, folder] = &welcome;
        let requests =
            UnixListener::bind(calls::below(folder, inside::SOCKET)).step("making a socket")?;
        let filter = seccomp::filter(Level::Isolated, network)?;
        Ok((Self { filter, welcome, visitors: Vec::new() }, requests))
    }

    fn serve(mut self, supervisor: &UnixStream, door: &UnixListener) -> io::Result<Infallible> {
        let children = calls::ended_children()?;
        loop {
            let own = [children.as_fd(), supervisor.as_fd(), door.as_fd()];
            let all =
                own.into_iter().chain(self.visitors.iter().map(|(channel, _)| channel.as_fd()));
            let mut polled =
                Vec::from_iter(all.map(|end| PollFd::from_borrowed_fd(end, PollFlags::IN)));
            rustix::io::retry_on_intr(|| poll(&mut polled, None))?;
            let ready = Vec::from_iter(polled.iter().map(|end| !end.revents().is_empty()));
            let mut ready = ready.into_iter();
            let [has_ended, is_asked, is_visited] = own.map(|_| ready.next() == Some(true));
            let filter = &self.filter;
            self.visitors.retain_mut(|(channel, command)| {
                ready.next() != Some(true) || hear(channel, command, filter).is_ok()
            });
            if has_ended {
                let _ = rustix::io::read(&children, &mut [0_u8; 512]);
                self.reap();
            }
            if is_asked {
                let socket = calls::tcp_socket(wire::receive(supervisor)?.0);
                wire::send(supervisor, &(), &Vec::from_iter(socket.iter().map(AsFd::as_fd)))?;
            }
            if is_visited
                && let Ok((channel, _)) = door.accept()
                && channel.set_read_timeout(Some(PATIENCE)).is_ok()
                && wire::send(&channel, &(), &self.welcome.each_ref().map(AsFd::as_fd)).is_ok()
            {
                self.visitors.push((channel, None));
            }
        }
    }

    fn reap(&mut self) {
        while let Ok(Some((child, status))) = process::wait(WaitOptions::NOHANG) {
            if let Some(index) =
                self.visitors.iter().position(|(_, command)| *command == Some(child))
            {
                let _ = wire::send(&self.visitors.swap_remove(index).0, &status.as_raw(), &[]);
            }
        }
    }
}

fn mount_shared(shared: &str) -> io::Result<()> {
    let tmpfs = |folder: &str, mode| {
        fs::create_dir_all(folder)?;
        io::Result::Ok(mount::mount(
            "tmpfs",
            folder,
            "tmpfs",
            MountFlags::NOSUID | MountFlags::NODEV,
            mode,
        )?)
    };
    tmpfs(shared, c"mode=700")?;
    mount::mount_change(shared, MountPropagationFlags::PRIVATE)?;
    fs::create_dir(format!("{shared}/proc"))?;
    mounts::mount_proc(&format!("{shared}/proc"))?;
    tmpfs(&format!("{shared}/dev/shm"), c"mode=1777")?;
    mounts::mount_terminals(&format!("{shared}/dev/pts"))?;
    // The holder writes the folder below, and commands get a read-only mount of it.
    let (own, shown) = (format!("{shared}/own"), format!("{shared}{}", inside::FOLDER));
    tmpfs(&own, c"mode=755")?;
    File::create(format!("{own}/{}", inside::EMPTY_FILE))?;
    fs::create_dir(format!("{own}/{}", inside::EMPTY_FOLDER))?;
    fs::create_dir(&shown)?;
    mounts::attach(&mounts::copy(&mounts::find(own)?, mounts::READ_ONLY)?, &mounts::find(shown)?)
}

/// A visitor first asks for a start, and then sends signals. An error means that it has gone.
fn hear(
    mut channel: &UnixStream,
    command: &mut Option<Pid>,
    filter: &BpfProgram,
) -> io::Result<()> {
    let Some(command) = *command else {
        let (start, [view, input, out, err, failures]) = wire::receive_exactly(channel)?;
        *command = sys::fork()?;
        if command.is_none() {
            let Err((step, error)) = become_command(&start, &view, [input, out, err], filter);
            let step = STEPS.iter().position(|listed| *listed == step).unwrap_or_default();
            let failure = serde_json::to_vec(&(step, error.raw_os_error().unwrap_or(libc::EINVAL)));
            let _ = File::from(failures).write_all(&failure.unwrap_or_default());
            sys::exit(FAILED);
        }
        return Ok(());
    };
    let mut byte = [libc::SIGKILL as u8];
    let heard = channel.read_exact(&mut byte);
    let signal = Signal::from_named_raw(u8::from_ne_bytes(byte).into()).unwrap_or(Signal::KILL);
    // Until it has made its session, it has no group.
    let _ = process::kill_process_group(command, signal)
        .or_else(|_| process::kill_process(command, signal));
    heard
}

fn become_command(
    start: &Start,
    view: &OwnedFd,
    streams: [OwnedFd; 3],
    filter: &BpfProgram,
) -> Result<Infallible, (Step, io::Error)> {
    let confine = || {
        move_into_link_name_space(view.as_fd(), Some(LinkNameSpaceType::Mount))?;
        // So that root can still unpack an archive, or change the mode of another user's file.
        drop_capabilities(
            CapabilitySet::DAC_OVERRIDE | CapabilitySet::CHOWN | CapabilitySet::FOWNER,
        )?;
        seccompiler::apply_filter(filter).map_err(io::Error::other)?;
        process::setsid()?;
        start.terminal.and_then(|index| streams.get(index)).map_or(Ok(()), take_terminal)
    };
    confine().map_err(|error| (Step::Detach, error))?;
    let [mut input, out, err] = streams;
    if start.no_input {
        input = File::open("/dev/null").map_err(|error| (Step::Detach, error))?.into();
    }
    process::umask(start.umask.into());
    for (resource, &(current, maximum)) in LIMITS.into_iter().zip(&start.limits) {
        // One that is above the holder's stays as it is.
        let _ = process::setrlimit(resource, Rlimit { current, maximum });
    }
    process::chdir(&start.cwd).map_err(|error| (Step::EnterDirectory, error.into()))?;
    sys::unblock_signals();
    let mut program = Command::new(&start.executable);
    program.args(&start.args).env_clear().envs(start.env.iter().cloned());
    Err((Step::Execute, program.stdin(input).stdout(out).stderr(err).exec()))
}

/// Returns in a child that is the terminal's foreground job. This process stays behind as the session's
/// leader, as a shell would: if the command led it, its end would hang up on a server that it started.
fn take_terminal(terminal: &OwnedFd) -> io::Result<()> {
    process::ioctl_tiocsctty(terminal)?;
    let Some(job) = sys::fork()? else {
        process::setpgid(None, None)?;
        return Ok(tcsetpgrp(terminal, process::getpid())?);
    };
    sys::close_all_but([sys::number(terminal)]);
    loop {
        match process::waitpid(Some(job), WaitOptions::NOHANG | WaitOptions::UNTRACED) {
            // Nobody is there to resume it.
            Ok(Some((_, status))) if status.stopped() => {
                let _ = process::kill_process_group(job, Signal::CONT);
            }
            Ok(None) => {
                let signal = sys::next_signal().filter(|signal| *signal != Signal::CHILD);
                let _ = signal.map(|signal| process::kill_process_group(job, signal));
            }
            ended => {
                let _ = tcsetpgrp(terminal, process::getpid());
                stand_in::end_as(ended.ok().flatten().map(|(_, status)| status.as_raw()));
            }
        }
    }
}
