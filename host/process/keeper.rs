//! The thread that owns a child: it starts it, waits, ends its group, and only then reaps it.

use std::io::{self, PipeWriter};
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::system::Child;
use crate::cancel::Cancel;
use crate::engine::wit::process::{Ending, Launch};

/// How long a killed child has to exit, and its pipes to close.
pub const GRACE: Duration = Duration::from_secs(1);
/// Pauses double from the first to the last, so a quick child is seen quickly and a slow one cheaply.
const FIRST_PAUSE: Duration = Duration::from_micros(100);
const LAST_PAUSE: Duration = Duration::from_millis(10);

/// What the reader has seen.
pub enum News {
    Drained,
    Overflow,
}

pub struct Fate {
    pub ending: Ending,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub reaped: bool,
    pub group_ended: bool,
}

pub const NOT_STARTED: Fate = Fate {
    ending: Ending::SpawnFailed,
    exit_code: None,
    signal: None,
    reaped: false,
    group_ended: true,
};

pub struct Keeper<'a> {
    pub launch: &'a Launch,
    pub cancel: &'a Cancel,
    pub news: Receiver<News>,
    /// Set when the child has exited or is being killed.
    pub ended: &'a OnceLock<Instant>,
}

impl Keeper<'_> {
    /// Linux kills the child when the thread that started it ends, so this does it all on one.
    pub fn keep(self, writers: [PipeWriter; 2]) -> io::Result<Fate> {
        let mut child = Child::start(self.launch, writers)?;
        let ending = self.wait(&mut child);
        let group_ended = child.kill();
        let ended = self.ended.get_or_init(Instant::now);
        let mut pause = FIRST_PAUSE;
        while !child.has_exited() && ended.elapsed() < GRACE {
            thread::sleep(pause);
            pause = LAST_PAUSE.min(pause * 2);
        }
        let exit = child.reap();
        let (exit_code, signal) = exit.unwrap_or_default();
        Ok(Fate { ending, exit_code, signal, reaped: exit.is_some(), group_ended })
    }

    fn wait(&self, child: &mut Child) -> Ending {
        let started = Instant::now();
        let mut pause = FIRST_PAUSE;
        loop {
            if child.has_exited() {
                return Ending::Exited;
            } else if self.cancel.is_cancelled() {
                return Ending::Cancelled;
            } else if started.elapsed() >= Duration::from_millis(self.launch.timeout_ms) {
                return Ending::TimedOut;
            }
            pause = match self.news.recv_timeout(pause) {
                Ok(News::Overflow) => return Ending::OutputLimit,
                Ok(News::Drained) => FIRST_PAUSE,
                Err(RecvTimeoutError::Timeout) => LAST_PAUSE.min(pause * 2),
                // The reader panicked.
                Err(RecvTimeoutError::Disconnected) => return Ending::Cancelled,
            };
        }
    }
}
