//! How the forked processes tell Holdshort what they achieved.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::os::fd::RawFd;

use rustix::fs::{MemfdFlags, memfd_create};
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

/// A file in memory, which the program's exec closes. Its first message counts.
pub struct Report(File);

impl Report {
    pub fn new() -> Result<Self, Fault> {
        let file = memfd_create("report", MemfdFlags::CLOEXEC).step("making a file in memory")?;
        Ok(Self(file.into()))
    }

    pub fn descriptor(&self) -> RawFd {
        sys::number(&self.0)
    }

    pub fn write_fault(&self, fault: Fault) {
        self.write(&Err(fault));
    }

    pub fn write_changes(&self, changed: Vec<String>) {
        self.write(&Ok(changed));
    }

    /// A message that is absent or cut short reads as "not known".
    fn write(&self, message: &Message) {
        let _ = (&self.0).write_all(&serde_json::to_vec(message).unwrap_or_default());
    }

    pub fn read(mut self) -> Achieved {
        let _ = self.0.rewind();
        let mut reader = serde_json::Deserializer::from_reader(BufReader::new(self.0));
        match Message::deserialize(&mut reader) {
            Ok(Ok(changed)) => Achieved::Applied(Some(changed)),
            Ok(Err(fault)) => fault.into(),
            Err(_) => Achieved::Applied(None),
        }
    }
}
