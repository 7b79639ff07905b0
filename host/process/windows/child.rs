//! A child, held by its handle, so its id cannot pass to another process.

use std::io::{self, ErrorKind, PipeWriter};
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};

use crate::process::model::{Exit, Launch, StartError, Step};

/// Keeps the child off the operator's console.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub struct Child(std::process::Child);

impl Child {
    pub fn start(launch: &Launch, writers: [PipeWriter; 2]) -> Result<Self, StartError> {
        Self::spawn(launch, writers).map_err(|error| match error.kind() {
            ErrorKind::NotADirectory => Step::EnterDirectory.failed(error),
            _ => Step::Execute.failed(error),
        })
    }

    fn spawn(launch: &Launch, [out, err]: [PipeWriter; 2]) -> io::Result<Self> {
        // Windows would hand these to a shell.
        let name = std::path::absolute(&launch.executable)?.to_string_lossy().to_ascii_lowercase();
        if name.ends_with(".bat") || name.ends_with(".cmd") {
            return Err(ErrorKind::InvalidInput.into());
        }
        Command::new(&launch.executable)
            .args(&launch.args)
            .current_dir(&launch.cwd)
            .env_clear()
            .envs(launch.env.iter().map(|(name, value)| (name, value)))
            .creation_flags(CREATE_NO_WINDOW)
            .stdin(Stdio::null())
            .stdout(out)
            .stderr(err)
            .spawn()
            .map(Self)
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }

    /// A child with no console cannot be asked.
    pub fn ask_to_end(&mut self) -> bool {
        false
    }

    /// The child is all the group that there is.
    pub fn kill(&mut self) -> bool {
        self.0.kill().is_ok()
    }

    /// Nothing if the child has not exited.
    pub fn reap(mut self) -> Option<Exit> {
        self.0.try_wait().ok()?.map(|status| Exit { code: status.code(), signal: None })
    }
}
