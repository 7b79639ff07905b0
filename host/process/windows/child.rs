//! A child in a job of its own. It is held by its handle, so its id cannot pass to another process.

use std::io::{self, ErrorKind, PipeWriter};
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, path};

use windows_sys::Win32::Foundation::ERROR_BAD_EXE_FORMAT;
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED};

use super::job::Job;
use crate::process::model::{Exit, Launch, StartError, Step};

/// Windows' own libraries need it, and Node aborts without it.
const SYSTEM_ROOT: &str = "SystemRoot";

pub struct Child {
    process: std::process::Child,
    job: Job,
}

impl Child {
    pub fn start(launch: &Launch, writers: [PipeWriter; 2]) -> Result<Self, StartError> {
        let job = Job::new().map_err(|error| Step::Create.failed(error))?;
        let mut process = spawn(launch, writers).map_err(|error| match error.kind() {
            ErrorKind::NotADirectory => Step::EnterDirectory.failed(error),
            _ => Step::Execute.failed(error),
        })?;
        if let Err(error) = job.adopt_and_resume(&process) {
            let _ = process.kill();
            return Err(Step::Detach.failed(error));
        }
        Ok(Self { process, job })
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }

    /// A child with no console cannot be asked.
    pub fn ask_to_end(&mut self) -> bool {
        false
    }

    /// Kills the whole job, and says whether that worked.
    pub fn kill(&mut self) -> bool {
        self.job.kill().is_ok()
    }

    /// Nothing if the child has not exited.
    pub fn reap(mut self) -> Option<Exit> {
        self.process.try_wait().ok()?.map(|status| Exit { code: status.code(), signal: None })
    }
}

/// The standard library gives a batch file to the system's `cmd.exe`, with each argument quoted.
fn spawn(launch: &Launch, [out, err]: [PipeWriter; 2]) -> io::Result<std::process::Child> {
    let executable = path::absolute(&launch.executable)?;
    let name = executable.to_string_lossy().to_ascii_lowercase();
    if !launch.may_be_batch_file && (name.ends_with(".bat") || name.ends_with(".cmd")) {
        return Err(io::Error::from_raw_os_error(ERROR_BAD_EXE_FORMAT.cast_signed()));
    }
    Command::new(executable)
        .args(&launch.args)
        .current_dir(&launch.cwd)
        .env_clear()
        .envs(env::var_os(SYSTEM_ROOT).map(|folder| (SYSTEM_ROOT, folder)))
        .envs(launch.env.iter().map(|(name, value)| (name, value)))
        .creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED)
        .stdin(launch.open_input()?.map_or_else(Stdio::null, Stdio::from))
        .stdout(out)
        .stderr(err)
        .spawn()
}
