//! The supervisor: the sandbox's one process outside it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use serde::{Deserialize, Serialize};

use super::ports::Relay;
use super::{
    HOLDER, LOCK, PATIENCE, SHARED, SUPERVISOR, WATCHED, caches, calls, init, process_ids, wire,
};
use crate::cancel::Cancel;
use crate::engine::wit::sandbox::Holder;
use crate::process::confine::report::{Attempt, Fault};
use crate::process::confine::{namespaces, sys};
use crate::state;

const TICK: Duration = Duration::from_millis(100);
/// Once no command has entered for a while, a new listener is less likely.
const SLOW_TICK: Duration = Duration::from_millis(500);
const ALERT: Duration = Duration::from_secs(20);
/// Of requests from inside, at one time.
const MAX_SERVED: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct Order {
    folder: String,
    project: String,
    identity: String,
    network: bool,
    ports: Vec<u16>,
    idle: Duration,
    sweep: Duration,
}

/// Another release may be listening, so `Stop` keeps its name.
#[derive(Serialize, Deserialize)]
pub enum Call {
    /// With the visitor's environment, which `verify` then gets.
    Enter(Vec<(OsString, OsString)>),
    Look,
    /// Comes with what a command's descendants still write to, and perhaps with where that goes.
    Drain,
    Stop,
}

#[derive(Serialize, Deserialize)]
pub struct Standing {
    pub identity: String,
    /// Each port that is listened on inside, and whether it is published. Only `Look` fills it.
    pub ports: Vec<(u16, bool)>,
}

struct Supervisor {
    order: Order,
    holder: Pid,
    shared: OwnedFd,
    relay: Option<Relay>,
    /// The latest visitor's environment, and when it came.
    visited: Mutex<(Vec<(OsString, OsString)>, Instant)>,
    served: AtomicUsize,
}

impl Order {
    pub fn of(holder: &Holder, identity: String) -> Self {
        let Holder { folder, project, network, ports, idle_ms, sweep_ms, .. } = holder.clone();
        let [idle, sweep] = [idle_ms, sweep_ms].map(|ms| Duration::from_millis(ms.into()));
        Self { folder, project, identity, network, ports, idle, sweep }
    }
}

/// This very program, even if its file has been replaced.
fn holdshort(subcommand: &str) -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("holdshort").args(["sandbox", subcommand]).env_clear();
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// A new program, so that it has none of the visitor's memory, streams or arguments.
pub fn start(order: &Order) -> Result<(), Fault> {
    let started = || -> io::Result<Option<Fault>> {
        let (channel, theirs) = UnixStream::pair()?;
        holdshort("hold").current_dir("/").stdin(OwnedFd::from(theirs)).status()?;
        channel.set_read_timeout(Some(PATIENCE))?;
        wire::send(&channel, order, &[])?;
        Ok(wire::receive(&channel)?.0)
    };
    started().step("starting the supervisor")?.map_or(Ok(()), Err)
}

/// `holdshort sandbox hold`, which takes its order on stdin. A command that runs it gains nothing,
/// since it can make no namespace.
pub fn hold() -> io::Result<()> {
    sys::close_all_but([]);
    if sys::fork()?.is_some() {
        return Ok(());
    }
    process::setsid()?;
    calls::reset_signals();
    sys::unblock_signals();
    rustix::thread::set_name(c"holdshort")?;
    let most = process::getrlimit(Resource::Nofile).maximum;
    process::setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most })?;
    let visitor = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    sys::make_stdin(File::open("/dev/null")?)?;
    let (supervisor, [door, requests]) = match Supervisor::set_up(wire::receive(&visitor)?.0) {
        Ok(standing) => standing,
        Err(fault) => return wire::send(&visitor, &Some(fault), &[]),
    };
    let supervisor: &Supervisor = Box::leak(Box::new(supervisor));
    if let Some(relay) = &supervisor.relay {
        relay.open_inwards()?;
    }
    accept_each(door, |stream| supervisor.answer(stream))?;
    accept_each(requests, |stream| supervisor.serve(stream))?;
    wire::send(&visitor, &None::<Fault>, &[])?;
    drop(visitor);
    supervisor.watch()
}

fn accept_each(
    listener: UnixListener,
    handle: impl Fn(&UnixStream) -> io::Result<()> + Copy + Send + 'static,
) -> io::Result<()> {
    let accept = move || {
        for stream in listener.incoming() {
            let handled =
                stream.and_then(|stream| thread::Builder::new().spawn(move || handle(&stream)));
            if handled.is_err() {
                thread::sleep(TICK);
            }
        }
    };
    thread::Builder::new().spawn(accept).map(drop)
}

impl Supervisor {
    /// With the sockets for visitors and for commands.
    fn set_up(order: Order) -> Result<(Self, [UnixListener; 2]), Fault> {
        let folder = File::open(&order.folder).step(&order.folder)?;
        let listen = |name: &str| {
            let _ = fs::remove_file(calls::below(&folder, name));
            UnixListener::bind(calls::below(&folder, name)).step("making a socket")
        };
        let holders_door = listen(HOLDER)?;
        let (channel, theirs) = UnixStream::pair().step("making a socket pair")?;
        let Some(holder) = namespaces::fork(order.network)? else {
            sys::close_all_but([sys::number(&theirs), sys::number(&holders_door)]);
            init::run(&theirs, &holders_door, &format!("{}/{SHARED}", order.folder), order.network)
        };
        drop((theirs, holders_door));
        namespaces::map_users(holder)?;
        let answer = wire::send(&channel, &(), &[]).and_then(|()| wire::receive(&channel));
        let (fault, descriptors): (Option<Fault>, _) = answer.step("starting the holder")?;
        fault.map_or(Ok(()), Err)?;
        let descriptors = descriptors.try_into().map_err(|_| io::ErrorKind::InvalidData);
        let [shared, requests]: [OwnedFd; 2] = descriptors.step("starting the holder")?;
        let tables = calls::below(&shared, "proc/1/net");
        let relay = if order.network {
            // The holder ends when this closes.
            std::mem::forget(channel);
            None
        } else {
            Some(Relay::new(channel, tables, order.ports.clone()))
        };
        let visited = Mutex::new((Vec::new(), Instant::now()));
        let supervisor =
            Self { order, holder, shared, relay, visited, served: AtomicUsize::new(0) };
        Ok((supervisor, [listen(SUPERVISOR)?, requests.into()]))
    }

    fn visited(&self) -> MutexGuard<'_, (Vec<(OsString, OsString)>, Instant)> {
        self.visited.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn holdshort(&self, subcommand: &str) -> Command {
        let mut command = holdshort(subcommand);
        command.envs(self.visited().0.clone()).current_dir(&self.order.project);
        command
    }

    fn is_empty(&self) -> bool {
        process_ids(&self.shared).is_empty()
    }

    fn answer(&'static self, visitor: &UnixStream) -> io::Result<()> {
        let (call, descriptors) = wire::receive(visitor)?;
        let mut ports = Vec::new();
        match call {
            Call::Enter(variables) => *self.visited() = (variables, Instant::now()),
            Call::Look => {
                ports.extend(self.relay.iter().flat_map(|relay| relay.publish(self.is_empty())))
            }
            Call::Drain => {
                let mut ends = descriptors.into_iter().map(File::from);
                let mut source = ends.next().ok_or(io::ErrorKind::InvalidData)?;
                // A server must outlive whoever read its output.
                let _ = ends.next().map(|mut destination| io::copy(&mut source, &mut destination));
                return io::copy(&mut source, &mut io::sink()).map(drop);
            }
            Call::Stop => {
                self.end_holder();
                sys::exit(libc::EXIT_SUCCESS)
            }
        }
        wire::send(visitor, &Standing { identity: self.order.identity.clone(), ports }, &[])
    }

    /// The request is a command's, so it reaches the evaluator as one argument, and chooses nothing else.
    fn serve(&self, mut command: &UnixStream) -> io::Result<()> {
        let mut serve = || {
            let (request, [out, err]): (String, _) = wire::receive_exactly(command)?;
            let mut child =
                self.holdshort("serve").args(["--", &request]).stdout(out).stderr(err).spawn()?;
            command.set_read_timeout(Some(TICK / 10))?;
            while child.try_wait()?.is_none() {
                if !command
                    .read(&mut [0])
                    .is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
                {
                    let _ = process::kill_process(Pid::from_child(&child), Signal::TERM);
                    break;
                }
            }
            wire::send(command, &child.wait()?.code().unwrap_or(2), &[])
        };
        let has_room = self.served.fetch_add(1, Ordering::SeqCst) < MAX_SERVED;
        let served = if has_room { serve() } else { Ok(()) };
        self.served.fetch_sub(1, Ordering::SeqCst);
        served
    }

    /// Returns when the sandbox has ended.
    fn watch(&'static self) -> io::Result<()> {
        let folder = Path::new(&self.order.folder);
        let (mut last_busy, mut last_swept) = (Instant::now(), Instant::now());
        let (mut swept_at, mut was_empty, mut is_swept) = (UNIX_EPOCH, true, false);
        let watched = folder.join(WATCHED);
        loop {
            let visited = self.visited().1;
            thread::sleep(if visited.elapsed() < ALERT { TICK } else { SLOW_TICK });
            let is_watched = watched.exists();
            if !folder.join(SUPERVISOR).exists() {
                self.end_holder();
                return Ok(());
            }
            if !matches!(process::waitpid(Some(self.holder), WaitOptions::NOHANG), Ok(None)) {
                return if is_watched { self.holdshort("sweep").spawn().map(drop) } else { Ok(()) };
            }
            let is_empty = self.is_empty();
            self.relay.iter().for_each(|relay| drop(relay.publish(is_empty)));
            last_busy = if is_empty { last_busy.max(visited) } else { Instant::now() };
            is_swept &= is_empty;
            // A visitor sweeps when its own command ends, and gets a tick for that.
            let has_emptied = is_empty && was_empty && !is_swept;
            if !is_watched {
                last_swept = Instant::now();
            } else if has_emptied
                || last_swept.elapsed() >= self.order.sweep
                || has_changed(&watched, swept_at)
            {
                swept_at = SystemTime::now();
                let _ = self.holdshort("sweep").status();
                (last_swept, is_swept) = (Instant::now(), is_empty);
            }
            was_empty = is_empty;
            if last_busy.elapsed() >= self.order.idle
                && let Some(_lock) = state::lock(&folder.join(LOCK), false, &Cancel::new())?
                && self.is_empty()
            {
                self.end_holder();
                caches::heal(&self.order.folder);
                return Ok(());
            }
        }
    }

    /// The kernel lets PID 1 be reaped only when all the others are gone.
    fn end_holder(&self) {
        if matches!(process::waitpid(Some(self.holder), WaitOptions::NOHANG), Ok(None)) {
            let _ = process::kill_process(self.holder, Signal::KILL);
            let _ = process::waitpid(Some(self.holder), WaitOptions::empty());
        }
    }
}

/// Whether a path in the list was made or changed after the list was, and after `swept`.
fn has_changed(list: &Path, swept: SystemTime) -> bool {
    let Ok(listed) = fs::metadata(list).and_then(|list| list.modified()) else { return false };
    let since = listed.max(swept).duration_since(UNIX_EPOCH).unwrap_or_default();
    let since = (since.as_secs().cast_signed(), i64::from(since.subsec_nanos()));
    fs::read(list).unwrap_or_default().split(|byte| *byte == 0).any(|path| {
        let found = fs::symlink_metadata(OsStr::from_bytes(path));
        found.is_ok_and(|found| (found.ctime(), found.ctime_nsec()) > since)
    })
}
