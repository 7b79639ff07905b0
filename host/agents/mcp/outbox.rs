//! Output that waits for its reader, so that nothing else has to.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::timeout;

/// Small, so that a slow reader is seen to read.
const CHUNK_BYTES: usize = 4 << 10;
/// How long a flush waits for a reader that takes nothing.
const STALL_TIME: Duration = Duration::from_secs(2);

pub struct Outbox {
    shared: Arc<Shared>,
    writer: Thread,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    changed: Notify,
}

#[derive(Default)]
struct Queue {
    /// A byte leaves once it is written.
    unsent: VecDeque<u8>,
    failure: Option<ErrorKind>,
    is_closed: bool,
}

impl Outbox {
    pub fn start(output: impl Write + Send + 'static) -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let writers = Arc::clone(&shared);
        let writer = thread::Builder::new().spawn(move || {
            let failure = writers.write(output).err().map(|error| error.kind());
            writers.queue().failure = failure;
            writers.changed.notify_waiters();
        })?;
        Ok(Self { shared, writer: writer.thread().clone() })
    }

    /// It never waits. The caller keeps `unsent` within bounds.
    pub fn push(&self, bytes: &[u8]) {
        self.shared.queue().unsent.extend(bytes);
        self.writer.unpark();
    }

    pub fn unsent(&self) -> usize {
        self.shared.queue().unsent.len()
    }

    /// Also returns when a write has failed.
    pub async fn drained_to(&self, bytes: usize) {
        self.until(|queue| queue.unsent.len() <= bytes || queue.failure.is_some()).await;
    }

    pub async fn failed(&self) {
        self.until(|queue| queue.failure.is_some()).await;
    }

    /// Waits for as long as the reader reads. A reader that stalls gives `TimedOut`.
    pub async fn flush(&self) -> Result<(), ErrorKind> {
        while let Some(fewer) = self.unsent().checked_sub(1) {
            timeout(STALL_TIME, self.drained_to(fewer)).await.or(Err(ErrorKind::TimedOut))?;
            self.shared.queue().failure.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    async fn until(&self, holds: impl Fn(&Queue) -> bool) {
        loop {
            let changed = self.shared.changed.notified();
            if holds(&self.shared.queue()) {
                return;
            }
            changed.await;
        }
    }
}

/// The writer goes on with what is left, and then closes the output.
impl Drop for Outbox {
    fn drop(&mut self) {
        self.shared.queue().is_closed = true;
        self.writer.unpark();
    }
}

impl Shared {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, mut output: impl Write) -> io::Result<()> {
        loop {
            let queue = self.queue();
            let (front, _) = queue.unsent.as_slices();
            let (chunk, is_closed) =
                (front.get(..CHUNK_BYTES).unwrap_or(front).to_vec(), queue.is_closed);
            drop(queue);
            if !chunk.is_empty() {
                output.write_all(&chunk)?;
                output.flush()?;
                self.queue().unsent.drain(..chunk.len());
                self.changed.notify_waiters();
            } else if is_closed {
                return Ok(());
            } else {
                thread::park();
            }
        }
    }
}
