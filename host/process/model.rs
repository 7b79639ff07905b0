//! What to start, and what came of it. The WIT types appear only in `facts`.

use std::io::{self, PipeReader, Write};
use std::thread;
use std::time::{Duration, Instant};

use super::confine::Confinement;

/// Start exactly this, with no shell.
pub struct Launch {
    pub executable: String,
    pub args: Vec<String>,
    pub cwd: String,
    /// The child's whole environment.
    pub env: Vec<(String, String)>,
    /// All that it can read from stdin.
    pub input: Vec<u8>,
    pub timeout: Duration,
    /// Over both streams.
    pub max_output_bytes: u64,
    /// With none, the child has the user's rights.
    pub confinement: Option<Confinement>,
    /// Windows runs one through `cmd.exe`, which an exact action may not have.
    #[cfg_attr(unix, expect(dead_code, reason = "only Windows has batch files"))]
    pub may_be_batch_file: bool,
}

impl Launch {
    /// The child's stdin, unless there is no input. A thread writes it, so that a child which prints
    /// before it has read everything does not block. The thread ends when the pipe closes.
    pub(super) fn open_input(&self) -> io::Result<Option<PipeReader>> {
        if self.input.is_empty() {
            return Ok(None);
        }
        let (reader, mut writer) = io::pipe()?;
        let input = self.input.clone();
        thread::Builder::new().spawn(move || writer.write_all(&input))?;
        Ok(Some(reader))
    }
}

pub struct Outcome {
    pub ending: Ending,
    /// Nothing unless the child's exit was seen.
    pub exit: Option<Exit>,
    /// Its process group was signalled, or was empty.
    pub group_ended: bool,
    /// Some process still held the child's output after that.
    pub outlived: bool,
    pub out: StreamSummary,
    pub err: StreamSummary,
    /// Where the last byte came from. That may be the one past the bound.
    pub last_stream: Option<Stream>,
    /// From just before the start, until the child and its group were ended.
    pub started: Instant,
    pub ended: Instant,
}

/// What ended the wait for a child.
pub enum Ending {
    NotStarted(StartError),
    Exited,
    TimedOut,
    OutputLimit,
    Cancelled,
}

#[derive(Clone, Copy)]
pub struct Exit {
    pub code: Option<i32>,
    pub signal: Option<i32>,
}

/// One of a child's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

pub struct StreamSummary {
    pub bytes: u64,
    /// SHA-256 in hex.
    pub digest: String,
    /// Its end was seen.
    pub complete: bool,
}

/// Why nothing was started, with the system's own error.
pub struct StartError {
    pub step: Step,
    pub error: io::Error,
}

/// The parts of a start, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Making the pipes, the supervising thread and the process.
    Create,
    /// Giving the child its own session, streams and signals, and confining it.
    Detach,
    EnterDirectory,
    Execute,
}

impl Step {
    pub fn failed(self, error: impl Into<io::Error>) -> StartError {
        StartError { step: self, error: error.into() }
    }
}
