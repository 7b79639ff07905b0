//! A child process: what is ordered, and what was seen of it.

use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::base::search_path::is_batch_file;
use crate::wit::process::{StartError, StartFailure, StartStep};
use crate::wit::types::Platform;
use crate::wit::{execution, gate, process};

/// Start exactly this, with no shell and no stdin.
#[derive(Clone)]
pub struct Launch {
    pub executable: String,
    pub args: Vec<String>,
    pub cwd: String,
    /// The child's whole environment.
    pub env: Vec<(String, String)>,
    pub timeout_ms: u64,
    /// Over both streams.
    pub max_output_bytes: u64,
}

/// What ended the wait for a child.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    SpawnFailed,
    Exited,
    TimedOut,
    OutputLimit,
    Cancelled,
}

pub struct Stream {
    pub bytes: u64,
    /// Nothing if the host gave none that is well formed.
    pub digest: Option<Digest>,
    /// Its end was seen.
    pub complete: bool,
}

pub struct Outcome {
    pub ending: Ending,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    /// The child's exit was seen.
    pub reaped: bool,
    /// Its process group was signalled, or was empty.
    pub group_ended: bool,
    pub out: Stream,
    pub err: Stream,
    /// The last byte read came from stderr.
    pub stderr_last: bool,
    /// From the start of the run, on a clock that never steps. Both are 0 if it was not timed.
    pub started_ms: u64,
    pub ended_ms: u64,
    /// Why it was not started.
    pub start_failure: Option<StartFailure>,
    /// Some process still held its output after its group was killed.
    pub outlived: bool,
}

impl Outcome {
    /// The cause of a failed start and its fix, with the caller's words for the two paths.
    pub fn why_not_started(&self, executable: &str, cwd: &str) -> Option<Error> {
        let StartFailure { step, error, description } = self.start_failure.as_ref()?;
        let what = match step {
            StartStep::Create => "no process could be created".to_owned(),
            StartStep::Detach => "its process could not be set up".to_owned(),
            StartStep::EnterDirectory => format!("{cwd} could not be entered"),
            StartStep::Execute => format!("{executable} could not be started"),
        };
        let fix = match (step, error) {
            (_, StartError::ProcessLimit) => "the limit on processes is reached (see `ulimit -u`)",
            (_, StartError::Exhausted) => "check the limits on open files and memory",
            (StartStep::EnterDirectory, _) => "it must be a directory that you may enter",
            (StartStep::Execute, StartError::NotFound) => {
                "check that it exists, and the interpreter on its #! line if it has one"
            }
            (StartStep::Execute, StartError::PermissionDenied) => {
                "it must be a file that you may execute, on a file system that allows it"
            }
            (StartStep::Execute, StartError::UnknownFormat) => {
                "a script needs a #! line, and a program must be built for this machine"
            }
            (StartStep::Execute, StartError::TooLong) => "shorten its arguments or environment",
            _ => "fix that, and try again",
        };
        Some(Error::new(what, description, fix))
    }
}

/// A batch file's arguments pass through cmd. Quoting keeps them text, but for these characters.
pub fn require_text_arguments(platform: Platform, launch: &process::Launch) -> Result<(), Error> {
    let is_read_by_cmd = platform == Platform::Windows && is_batch_file(&launch.executable);
    if is_read_by_cmd && launch.args.iter().any(|it| it.contains(['%', '\n', '\r'])) {
        let cause = "a batch file cannot be given a `%` or a line break as text";
        let fix = "start the program that it wraps, or move the argument into a script";
        return Err(Error::new(&launch.executable, cause, fix));
    }
    Ok(())
}

impl From<Launch> for process::Launch {
    fn from(launch: Launch) -> Self {
        let Launch { executable, args, cwd, env, timeout_ms, max_output_bytes } = launch;
        Self { executable, args, cwd, env, timeout_ms, max_output_bytes }
    }
}

impl From<&process::Outcome> for Outcome {
    fn from(seen: &process::Outcome) -> Self {
        let stream = |it: &process::ObservedStream| Stream {
            bytes: it.bytes,
            digest: Digest::from_hex(&it.digest),
            complete: it.complete,
        };
        Self {
            ending: match seen.ending {
                process::Ending::SpawnFailed => Ending::SpawnFailed,
                process::Ending::Exited => Ending::Exited,
                process::Ending::TimedOut => Ending::TimedOut,
                process::Ending::OutputLimit => Ending::OutputLimit,
                process::Ending::Cancelled => Ending::Cancelled,
            },
            exit_code: seen.exit_code,
            signal: seen.signal,
            reaped: seen.reaped,
            group_ended: seen.group_ended,
            out: stream(&seen.out),
            err: stream(&seen.err),
            stderr_last: false,
            started_ms: 0,
            ended_ms: 0,
            start_failure: seen.start_failure.clone(),
            outlived: seen.outlived,
        }
    }
}

impl From<&gate::Attempt> for Outcome {
    fn from(attempt: &gate::Attempt) -> Self {
        let gate::Attempt { started_ms, ended_ms, ref outcome } = *attempt;
        Self { started_ms, ended_ms, ..outcome.into() }
    }
}

impl From<&execution::RunFacts> for Outcome {
    fn from(facts: &execution::RunFacts) -> Self {
        Self { stderr_last: facts.stderr_last, ..(&facts.outcome).into() }
    }
}
