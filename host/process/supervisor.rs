//! The thread that owns a child: it starts it, waits, ends its group, and only then reaps it.

use std::io::PipeWriter;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::model::{Ending, Exit, Launch, StartError};
use super::system::Child;
use crate::cancel::Cancel;

/// How long a killed child has to exit, and its pipes to close.
pub const GRACE: Duration = Duration::from_secs(1);
/// From SIGTERM to SIGKILL, for removing locks and the like. It is waited out in full: while we
/// hold the child's id, nothing tells whether the rest of its group is done.
pub const CLEAN_UP_TIME: Duration = Duration::from_millis(500);
/// Pauses double from the first to the last, so a quick child is seen quickly and a slow one cheaply.
const FIRST_PAUSE: Duration = Duration::from_micros(100);
const LAST_PAUSE: Duration = Duration::from_millis(10);

/// Why the reading of the output stopped.
pub enum ReadEnd {
    Drained,
    Overflow,
}

/// The supervisor's part of an outcome.
pub struct Supervised {
    pub ending: Ending,
    pub exit: Option<Exit>,
    pub group_ended: bool,
    pub ended: Instant,
}

impl Supervised {
    pub fn not_started(error: StartError) -> Self {
        let ending = Ending::NotStarted(error);
        Self { ending, exit: None, group_ended: true, ended: Instant::now() }
    }
}

pub struct Supervisor<'a> {
    pub launch: &'a Launch,
    pub started: Instant,
    pub cancel: &'a Cancel,
    pub read_end: Receiver<ReadEnd>,
    /// Set when the group is killed, which also follows the child's own exit.
    pub killed: &'a OnceLock<Instant>,
}

impl Supervisor<'_> {
    /// Linux kills the child when the thread that started it ends, so this does it all on one.
    pub fn run(self, writers: [PipeWriter; 2]) -> Result<Supervised, StartError> {
        let mut child = Child::start(self.launch, writers)?;
        let ending = self.wait(&mut child);
        if matches!(ending, Ending::TimedOut | Ending::Cancelled) && child.ask_to_end() {
            thread::sleep(CLEAN_UP_TIME);
        }
        let group_ended = child.kill();
        let killed = self.killed.get_or_init(Instant::now);
        let mut pause = FIRST_PAUSE;
        while !child.has_exited() && killed.elapsed() < GRACE {
            thread::sleep(pause);
            pause = LAST_PAUSE.min(pause * 2);
        }
        Ok(Supervised { ending, exit: child.reap(), group_ended, ended: Instant::now() })
    }

    fn wait(&self, child: &mut Child) -> Ending {
        let mut pause = FIRST_PAUSE;
        loop {
            if child.has_exited() {
                return Ending::Exited;
            } else if self.cancel.is_cancelled() {
                return Ending::Cancelled;
            } else if self.started.elapsed() >= self.launch.timeout {
                return Ending::TimedOut;
            }
            pause = match self.read_end.recv_timeout(pause) {
                Ok(ReadEnd::Overflow) => return Ending::OutputLimit,
                Ok(ReadEnd::Drained) => FIRST_PAUSE,
                Err(RecvTimeoutError::Timeout) => LAST_PAUSE.min(pause * 2),
                // The reader panicked.
                Err(RecvTimeoutError::Disconnected) => return Ending::Cancelled,
            };
        }
    }
}
