//! Writing to stdout and stderr, whoever reads them and however slowly.
//!
//! All that goes to stderr while work is under way is put by [`send`] in one queue, which a
//! thread empties. So no reader can hold up a child, change a verdict or delay a cancellation.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, mem, thread};

/// Past this, the oldest bytes go, and a line in their place says so.
const MAX_BACKLOG_BYTES: usize = 64 << 20;
const CHUNK_BYTES: usize = 4 << 10;
/// How often a wait asks whether to go on.
const TICK: Duration = Duration::from_millis(10);

static QUEUE: Mutex<Queue> =
    Mutex::new(Queue { backlog: VecDeque::new(), dropped: 0, started: false, busy: false });
static CHANGED: Condvar = Condvar::new();

struct Queue {
    backlog: VecDeque<u8>,
    /// Since the last write.
    dropped: usize,
    started: bool,
    /// Something that was sent is not written yet.
    busy: bool,
}

impl Queue {
    fn keep_last(&mut self, bytes: usize) {
        let excess = self.backlog.len().saturating_sub(bytes);
        self.backlog.drain(..excess);
        self.dropped += excess;
    }
}

/// Queues `bytes` for stderr, and returns at once.
pub fn send(bytes: &[u8]) {
    if bytes.is_empty() {
        return;
    }
    let mut queue = lock();
    queue.started = queue.started || thread::Builder::new().spawn(empty_queue).is_ok();
    if !queue.started {
        // With no thread to be had, the risk of waiting is better than silence.
        let _ = write_all(io::stderr(), bytes);
        return;
    }
    queue.keep_last(MAX_BACKLOG_BYTES.saturating_sub(bytes.len()));
    queue.backlog.extend(bytes);
    queue.busy = true;
    CHANGED.notify_all();
}

pub fn note(text: &str) {
    send(text.as_bytes());
}

/// Waits for all that was sent, or until `give_up`. Says whether nothing is left.
pub fn flush(mut give_up: impl FnMut() -> bool) -> bool {
    let mut queue = lock();
    while queue.busy && !give_up() {
        queue = CHANGED.wait_timeout(queue, TICK).unwrap_or_else(PoisonError::into_inner).0;
    }
    !queue.busy
}

/// Drops the backlog but for its end, which may hold a diagnostic.
pub fn skip_to_end() {
    lock().keep_last(CHUNK_BYTES);
}

fn lock() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn empty_queue() {
    loop {
        let mut queue = lock();
        while queue.backlog.is_empty() {
            queue.busy = false;
            CHANGED.notify_all();
            queue = CHANGED.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
        let mut chunk = match mem::take(&mut queue.dropped) {
            0 => Vec::new(),
            bytes => {
                format!("\n[holdshort: {bytes} bytes are left out: stderr was read too slowly]\n")
                    .into_bytes()
            }
        };
        let (oldest, _) = queue.backlog.as_slices();
        let oldest = oldest.get(..CHUNK_BYTES).unwrap_or(oldest);
        chunk.extend_from_slice(oldest);
        let taken = oldest.len();
        queue.backlog.drain(..taken);
        drop(queue);
        // There is nowhere to say that stderr failed.
        let _ = write_all(io::stderr(), &chunk);
    }
}

/// Writes with no buffer or lock, and waits for room even if the stream is non-blocking.
#[cfg(unix)]
pub fn write_all(stream: impl std::os::fd::AsFd, mut bytes: &[u8]) -> io::Result<()> {
    use rustix::io::{Errno, retry_on_intr, write};

    use crate::ready::{self, Ready};
    while !bytes.is_empty() {
        match retry_on_intr(|| write(&stream, bytes)) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => bytes = bytes.get(written..).unwrap_or_default(),
            Err(Errno::AGAIN) => {
                retry_on_intr(|| ready::wait(&stream, Ready::ToWrite, None))?;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

#[cfg(not(unix))]
pub fn write_all(mut stream: impl io::Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).and_then(|()| stream.flush())
}
