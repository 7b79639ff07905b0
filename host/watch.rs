//! A deadline and a cancellation, which also end the wait for a read that is stuck in the kernel.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::cancel::Cancel;
use crate::engine::wit::actions::Interruption;

/// How long a cancellation may go unnoticed.
const TICK: Duration = Duration::from_millis(10);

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

    /// Runs `work` on a thread, which is left behind if it is stuck. A late answer is dropped.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Result<T, Interruption>> {
        if let Some(interruption) = self.interruption() {
            return Ok(Err(interruption));
        }
        let (sender, receiver) = mpsc::sync_channel(1);
        on_this_core(|| thread::Builder::new().spawn(move || drop(sender.send(work()))))?;
        loop {
            let answer = receiver.recv_timeout(TICK);
            match (self.interruption(), answer) {
                (Some(interruption), _) => return Ok(Err(interruption)),
                (None, Ok(answer)) => return Ok(Ok(answer)),
                (None, Err(RecvTimeoutError::Timeout)) => {}
                (None, Err(RecvTimeoutError::Disconnected)) => bail!("the reading thread failed"),
            }
        }
    }
}

/// A thread started in here stays on this core, which is about to idle. Waking another core, and
/// being woken by it, takes longer than reading two small files.
#[cfg(target_os = "linux")]
fn on_this_core<T>(start: impl FnOnce() -> T) -> T {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
    let Ok(allowed) = sched_getaffinity(None) else { return start() };
    let mut this = CpuSet::new();
    this.set(sched_getcpu());
    let _ = sched_setaffinity(None, &this);
    let started = start();
    let _ = sched_setaffinity(None, &allowed);
    started
}

#[cfg(not(target_os = "linux"))]
fn on_this_core<T>(start: impl FnOnce() -> T) -> T {
    start()
}
