//! A deadline and a cancellation, which also end the wait for a read that is stuck in the kernel.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TryRecvError};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use anyhow::{Result, bail};

use crate::cancel::Cancel;
use crate::engine::wit::actions::Interruption;

/// How long a cancellation may go unnoticed.
const TICK: Duration = Duration::from_millis(10);
/// How long a thread looks for a message before it sleeps.
const AWAKE: Duration = Duration::from_millis(1);

pub struct Watch<'a> {
    pub deadline: Instant,
    pub cancel: &'a Cancel,
}

impl Watch<'_> {
    pub fn interruption(&self) -> Option<Interruption> {
        if self.cancel.is_cancelled() {
            Some(Interruption::Cancelled)
        } else {
            (Instant::now() >= self.deadline).then_some(Interruption::TimedOut)
        }
    }

    /// Runs `work` on a new thread, which is left behind if it is stuck.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Result<T, Interruption>> {
        self.run_on(&Worker::start(), work)
    }

    /// Runs `work` on `worker`. A late answer is dropped.
    pub fn run_on<T: Send + 'static>(
        &self,
        worker: &Worker,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Result<T, Interruption>> {
        if let Some(interruption) = self.interruption() {
            return Ok(Err(interruption));
        }
        let jobs = worker.0.as_ref().map_err(|error| NoThread(error.to_string()))?;
        let (sender, receiver) = mpsc::sync_channel(1);
        // If the thread has gone, the job is dropped, and its sender with it.
        let _ = jobs.send(Box::new(move || drop(sender.send(work()))));
        let mut early = soon(&receiver);
        loop {
            let answer = early.take().map_or_else(|| receiver.recv_timeout(TICK), Ok);
            match (self.interruption(), answer) {
                (Some(interruption), _) => return Ok(Err(interruption)),
                (None, Ok(answer)) => return Ok(Ok(answer)),
                (None, Err(RecvTimeoutError::Timeout)) => {}
                (None, Err(RecvTimeoutError::Disconnected)) => bail!("the reading thread failed"),
            }
        }
    }
}

/// The system's words for why it gave us no thread.
#[derive(Debug)]
pub struct NoThread(String);

impl fmt::Display for NoThread {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "no thread could be started: {}", self.0)
    }
}

impl std::error::Error for NoThread {}

type Job = Box<dyn FnOnce() + Send>;

/// A thread for work that may get stuck. Waking a core for it takes longer than reading two small
/// files, so a check starts it first, and loads the evaluator meanwhile. It ends when dropped.
pub struct Worker(io::Result<SyncSender<Job>>);

impl Worker {
    /// A failure shows when there is work for it.
    pub fn start() -> Self {
        let (sender, jobs) = mpsc::sync_channel::<Job>(1);
        let serve = move || {
            while let Some(job) = soon(&jobs).or_else(|| jobs.recv().ok()) {
                job();
            }
        };
        Self(thread::Builder::new().spawn(serve).map(|_| sender))
    }
}

/// A message that comes within moments. Staying awake for it spares both threads a wake-up.
fn soon<T>(receiver: &Receiver<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match receiver.try_recv() {
            Err(TryRecvError::Empty) if started.elapsed() < AWAKE => thread::yield_now(),
            received => return received.ok(),
        }
    }
}
