//! The terminal's input, unbuffered, so that nothing typed for one prompt reaches the next.

pub use self::system::{discard, read};

const BUFFER_BYTES: usize = 256;

pub enum Keys {
    /// Empty if nothing came in time.
    Typed(Vec<u8>),
    Ended,
}

impl Keys {
    fn from_read(read: impl FnOnce(&mut [u8]) -> std::io::Result<usize>) -> Self {
        let mut bytes = vec![0; BUFFER_BYTES];
        let Ok(length @ 1..) = read(&mut bytes) else { return Self::Ended };
        bytes.truncate(length);
        Self::Typed(bytes)
    }
}

#[cfg(unix)]
mod system {
    use std::io;
    use std::time::Duration;

    use rustix::io::Errno;
    use rustix::termios::{QueueSelector, tcflush};

    use super::Keys;
    use crate::ready::{self, Ready};

    /// Drops what was typed so far, a line in the making included.
    pub fn discard() -> io::Result<()> {
        Ok(tcflush(io::stdin(), QueueSelector::IFlush)?)
    }

    pub fn read(wait: Duration) -> Keys {
        let stdin = io::stdin();
        match ready::wait(&stdin, Ready::ToRead, Some(wait)) {
            Ok(false) | Err(Errno::INTR) => Keys::Typed(Vec::new()),
            Ok(true) => Keys::from_read(|buffer| Ok(rustix::io::read(&stdin, buffer)?)),
            Err(_) => Keys::Ended,
        }
    }
}

/// A console cannot be polled for a line, so one thread reads it for the whole process.
#[cfg(windows)]
mod system {
    use std::io::{self, Read};
    use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
    use std::sync::{LazyLock, Mutex, PoisonError};
    use std::thread;
    use std::time::Duration;

    use super::Keys;

    const QUIET: Duration = Duration::from_millis(50);

    static KEYS: LazyLock<Mutex<Receiver<Keys>>> = LazyLock::new(|| {
        let (sender, keys) = mpsc::sync_channel(0);
        let forward = move || {
            while sender.send(Keys::from_read(|buffer| io::stdin().read(buffer))).is_ok() {}
        };
        // Without the thread, the input reads as ended.
        let _ = thread::Builder::new().spawn(forward);
        Mutex::new(keys)
    });

    /// Drops the lines that were typed so far. A line in the making stays, and spoils the answer.
    pub fn discard() -> io::Result<()> {
        while matches!(read(QUIET), Keys::Typed(bytes) if !bytes.is_empty()) {}
        Ok(())
    }

    pub fn read(wait: Duration) -> Keys {
        match KEYS.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(wait) {
            Ok(keys) => keys,
            Err(RecvTimeoutError::Timeout) => Keys::Typed(Vec::new()),
            Err(RecvTimeoutError::Disconnected) => Keys::Ended,
        }
    }
}
