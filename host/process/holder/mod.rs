//! A project's sandbox for commands. Four kinds of process take part:
//!
//! - The *holder* (`init`) is PID 1 of the user, mount, PID, IPC and network namespaces. Every command
//!   is its child, so all share one Landlock domain and can reach each other's sockets and processes.
//! - The *supervisor* stays outside, where nothing inside can see or signal it. It relays ports, runs
//!   `verify` for the commands, has the evaluator sweep, and ends the holder when that is idle.
//! - A *visitor* is Holdshort itself, wanting to run a command. It passes the command's streams on.
//! - A *builder* (`view`) is a visitor's short-lived fork. It joins the holder's user namespace, mounts
//!   the command's view of the files, and hands that mount namespace over.
//!
//! The holder and the supervisor take orders only on sockets in the state folder, which no command can
//! see. A sandbox runs if those answer, so no process id is ever recorded. The one socket that commands
//! can reach takes no bounds.

mod aside;
mod asleep;
mod caches;
mod calls;
mod command;
mod init;
mod inside;
mod ports;
mod streams;
mod supervisor;
mod view;
mod wire;

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

pub use self::aside::{reopen, set_aside};
pub use self::calls::end_as_the_command_did;
pub use self::inside::{ask_outside, is_inside};
pub use self::ports::machine_ports;
pub use self::supervisor::hold;
use self::supervisor::{Call, Order, Standing};
use super::Outcome;
use super::confine::report::Attempt;
pub use super::confine::report::Fault;
use crate::cancel::Cancel;
use crate::engine::wit::sandbox::{Activity, Entry, Holder, Listener, Renewal, RunningProcess};
use crate::state;

/// In the sandbox's folder.
const LOCK: &str = "lock";
const SUPERVISOR: &str = "supervisor";
const HOLDER: &str = "holder";
const SHARED: &str = "shared";
const WATCHED: &str = "watched";
/// How long the supervisor or the holder may take to answer.
const PATIENCE: Duration = Duration::from_secs(60);

/// The sandbox's lock, with a connection to its holder once that is known to run.
pub struct Visit {
    pub folder: String,
    lock: File,
    holder: Option<Namespaces>,
}

/// What the holder hands to each visitor.
struct Namespaces {
    channel: UnixStream,
    user: OwnedFd,
    mount: OwnedFd,
    /// The folder of the mounts that commands share.
    shared: OwnedFd,
}

impl Visit {
    pub fn lock(folder: &str, cancel: &Cancel) -> io::Result<Self> {
        let lock = state::lock(&Path::new(folder).join(LOCK), true, cancel)?;
        Ok(Self {
            folder: folder.to_owned(),
            lock: lock.ok_or(ErrorKind::Interrupted)?,
            holder: None,
        })
    }

    pub fn open(&mut self, holder: &Holder) -> Result<Activity, Fault> {
        // A project that was made again at the same path is another one.
        let project = fs::metadata(&holder.project).step(&holder.project)?;
        let identity = format!("{} {} {}", holder.identity, project.dev(), project.ino());
        let call = Call::Enter(std::env::vars_os().collect());
        let mut ended = 0;
        if self.greet(&call).ok().is_none_or(|standing| standing.identity != identity) {
            ended = self.end().step("ending the earlier sandbox")?;
            supervisor::start(&Order::of(holder, identity))?;
            self.greet(&call).step("reaching the sandbox")?;
        }
        Ok(Activity { ended, ..self.activity(Vec::new()) })
    }

    pub fn look(&mut self) -> io::Result<Activity> {
        match self.greet(&Call::Look) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Err(error),
            standing => {
                let ports = standing.map(|standing| standing.ports).unwrap_or_default();
                let asleep = self.holder.as_ref().and_then(|holder| asleep::stamp(&holder.shared));
                Ok(Activity { asleep, ..self.activity(ports) })
            }
        }
    }

    pub fn stop(&mut self) -> io::Result<Activity> {
        let running = self.look()?.running;
        let ended = self.end()?;
        caches::heal(&self.folder);
        Ok(Activity { running, ended, ..self.activity(Vec::new()) })
    }

    pub fn renew(&self, renewal: &Renewal) -> Result<(), Fault> {
        self.holder.as_ref().map_or(Ok(()), |holder| view::renew(holder, renewal))
    }

    /// With the end of its output.
    pub fn run(mut self, mut entry: Entry, cancel: &Cancel) -> Result<(Outcome, Vec<u8>), Fault> {
        let holder =
            self.holder.take().ok_or(ErrorKind::NotConnected).step("entering the sandbox")?;
        for folder in &entry.folders {
            // One that stays missing cannot be made from inside either.
            let _ = DirBuilder::new().mode(0o700).create(folder);
        }
        let view = view::build(&holder, &format!("{}/{SHARED}", self.folder), &mut entry)?;
        command::run(self, holder, view, entry, cancel).step("running it in the sandbox")
    }

    fn greet(&mut self, call: &Call) -> io::Result<Standing> {
        self.holder = None;
        let (supervisor, channel) =
            (connect(&self.folder, SUPERVISOR)?, connect(&self.folder, HOLDER)?);
        wire::send(&supervisor, call, &[])?;
        let ((), [user, mount, shared]) = wire::receive_exactly(&channel)?;
        self.holder = Some(Namespaces { channel, user, mount, shared });
        Ok(wire::receive(&supervisor)?.0)
    }

    /// Returns once its processes are gone, and says how many there were.
    fn end(&mut self) -> io::Result<u32> {
        let processes = self.holder.take().map_or(0, |holder| process_ids(&holder.shared).len());
        if let Ok(mut supervisor) = connect(&self.folder, SUPERVISOR)
            && wire::send(&supervisor, &Call::Stop, &[]).is_ok()
            && let Err(error) = supervisor.read(&mut [0])
            && error.kind() == ErrorKind::WouldBlock
        {
            return Err(ErrorKind::TimedOut.into());
        }
        Ok(processes as u32)
    }

    fn activity(&self, ports: Vec<(u16, bool)>) -> Activity {
        let processes = self.holder.iter().flat_map(|Namespaces { shared, .. }| {
            process_ids(shared).into_iter().map(move |id| {
                let line = fs::read(calls::below(shared, &format!("proc/{id}/cmdline")));
                let line = String::from_utf8_lossy(&line.unwrap_or_default()).into_owned();
                RunningProcess {
                    id,
                    command: line.split_terminator('\0').map(str::to_owned).collect(),
                }
            })
        });
        Activity {
            running: self.holder.is_some(),
            processes: processes.collect(),
            listeners: ports
                .into_iter()
                .map(|(port, published)| Listener { port, published })
                .collect(),
            ended: 0,
            asleep: None,
            user: rustix::process::geteuid().as_raw(),
        }
    }
}

impl Drop for Visit {
    /// Closing would not do, while a fork has a copy of the descriptor.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

/// Through the folder's descriptor, since a socket's path must be short.
fn connect(folder: &str, name: &str) -> io::Result<UnixStream> {
    let folder = File::open(folder)?;
    let stream = UnixStream::connect(calls::below(&folder, name))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    Ok(stream)
}

/// All but the holder, as the sandbox numbers them. New ids are higher, and the listing goes upwards,
/// so a process cannot slip past it by forking.
fn process_ids(shared: &OwnedFd) -> Vec<u32> {
    let entries = fs::read_dir(calls::below(shared, "proc")).into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter(|id| *id != 1).collect()
}
