//! Launches and outcomes as they cross the boundary.

use std::io::{self, ErrorKind};
use std::time::Duration;

#[cfg(windows)]
use windows_sys::Win32::Foundation::ERROR_BAD_EXE_FORMAT;

use super::model::{Ending, Launch, Outcome, StartError, Step, StreamSummary};
use crate::engine::wit::process::{self as wit, StartFailure, StartStep};

impl From<wit::Launch> for Launch {
    fn from(launch: wit::Launch) -> Self {
        let wit::Launch { executable, args, cwd, env, timeout_ms, max_output_bytes } = launch;
        let timeout = Duration::from_millis(timeout_ms);
        Self {
            executable,
            args,
            cwd,
            env,
            input: Vec::new(),
            timeout,
            max_output_bytes,
            confinement: None,
            may_be_batch_file: false,
        }
    }
}

impl Outcome {
    pub fn fact(&self) -> wit::Outcome {
        wit::Outcome {
            ending: match self.ending {
                Ending::NotStarted(_) => wit::Ending::SpawnFailed,
                Ending::Exited => wit::Ending::Exited,
                Ending::TimedOut => wit::Ending::TimedOut,
                Ending::OutputLimit => wit::Ending::OutputLimit,
                Ending::Cancelled => wit::Ending::Cancelled,
            },
            start_failure: match &self.ending {
                Ending::NotStarted(error) => Some(start_failure(error)),
                _ => None,
            },
            exit_code: self.exit.and_then(|exit| exit.code),
            signal: self.exit.and_then(|exit| exit.signal),
            reaped: self.exit.is_some(),
            group_ended: self.group_ended,
            outlived: self.outlived,
            out: stream(&self.out),
            err: stream(&self.err),
        }
    }
}

fn start_failure(StartError { step, error }: &StartError) -> StartFailure {
    let step = match step {
        Step::Create => StartStep::Create,
        Step::Detach => StartStep::Detach,
        Step::EnterDirectory => StartStep::EnterDirectory,
        Step::Execute => StartStep::Execute,
    };
    StartFailure { step, error: start_error(error), description: error.to_string() }
}

fn start_error(error: &io::Error) -> wit::StartError {
    use wit::StartError::*;
    match (error.kind(), error.raw_os_error()) {
        (ErrorKind::NotFound | ErrorKind::NotADirectory, _) => NotFound,
        (ErrorKind::PermissionDenied, _) => PermissionDenied,
        (ErrorKind::ArgumentListTooLong, _) => TooLong,
        (ErrorKind::WouldBlock, _) => ProcessLimit,
        (ErrorKind::OutOfMemory, _) => Exhausted,
        #[cfg(unix)]
        (_, Some(libc::EMFILE | libc::ENFILE)) => Exhausted,
        #[cfg(unix)]
        (_, Some(libc::ENOEXEC)) => UnknownFormat,
        #[cfg(windows)]
        (_, Some(code)) if code.cast_unsigned() == ERROR_BAD_EXE_FORMAT => UnknownFormat,
        _ => Other,
    }
}

fn stream(StreamSummary { bytes, digest, complete }: &StreamSummary) -> wit::ObservedStream {
    wit::ObservedStream { bytes: *bytes, digest: digest.clone(), complete: *complete }
}
