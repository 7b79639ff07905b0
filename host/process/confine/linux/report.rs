//! How the forked processes tell Holdshort what they achieved.

use std::fmt::Display;
use std::io::{self, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::RawFd;
use std::os::unix::net::UnixStream;
use std::thread::{self, JoinHandle};

use serde::{Deserialize, Serialize};

use super::sys;
use crate::engine::wit::confinement::Achieved;

#[derive(Serialize, Deserialize)]
pub enum Fault {
    Unavailable(String),
    Failed(String),
}

impl From<Fault> for Achieved {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Unavailable(reason) => Self::Unavailable(reason),
            Fault::Failed(reason) => Self::Failed(reason),
        }
    }
}

/// Names what was tried, in an error.
pub trait Attempt<T> {
    /// For what works on any machine that gives the level.
    fn step(self, what: impl Display) -> Result<T, Fault>;

    /// For what a machine may lack or forbid. A passing shortage is no reason for a lower level.
    fn feature(self, what: impl Display) -> Result<T, Fault>;
}

impl<T, E: Into<io::Error>> Attempt<T> for Result<T, E> {
    fn step(self, what: impl Display) -> Result<T, Fault> {
        self.map_err(|error| Fault::Failed(format!("{what}: {}", error.into())))
    }

    fn feature(self, what: impl Display) -> Result<T, Fault> {
        self.map_err(Into::into).or_else(|error: io::Error| match error.raw_os_error() {
            Some(libc::EAGAIN | libc::ENOMEM | libc::EMFILE | libc::ENFILE) => {
                Err(error).step(what)
            }
            _ => Err(Fault::Unavailable(format!("{what}: {error}"))),
        })
    }
}

type Message = Result<Vec<String>, Fault>;

/// A socket, which the program's exec closes. Its first message counts. A thread reads it, since a
/// long one must not keep the reaper from ending.
pub struct Report {
    writer: UnixStream,
    reader: JoinHandle<Option<Message>>,
}

impl Report {
    pub fn new() -> Result<Self, Fault> {
        let (writer, reader) = UnixStream::pair().step("making a socket pair")?;
        let read = || {
            let mut reader = serde_json::Deserializer::from_reader(BufReader::new(reader));
            Message::deserialize(&mut reader).ok()
        };
        Ok(Self { writer, reader: thread::Builder::new().spawn(read).step("starting a thread")? })
    }

    pub fn descriptor(&self) -> RawFd {
        sys::number(&self.writer)
    }

    pub fn write_fault(&self, fault: Fault) {
        self.write(&Err(fault));
    }

    pub fn write_changes(&self, changed: Vec<String>) {
        self.write(&Ok(changed));
    }

    /// A message that is absent or cut short reads as "not known".
    fn write(&self, message: &Message) {
        let _ = (&self.writer).write_all(&serde_json::to_vec(message).unwrap_or_default());
    }

    pub fn read(self) -> Achieved {
        // This ends the reading even if a process that is stuck still holds the socket.
        let _ = self.writer.shutdown(Shutdown::Write);
        match self.reader.join().ok().flatten() {
            Some(Ok(changed)) => Achieved::Applied(Some(changed)),
            Some(Err(fault)) => fault.into(),
            None => Achieved::Applied(None),
        }
    }
}
