//! Forking, and learning whether the exec worked.
//!
//! The standard library's `Command` is not used. Its exec would hand a file that the kernel cannot
//! run to a shell, and it does not say which step failed.
#![expect(unsafe_code, reason = "fork has no safe interface")]

use std::io::{self, PipeWriter, Read};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::setup::Setup;
use crate::process::model::{Launch, StartError, Step};

/// A failed child sends back its step's place in this list, and the error's number.
const CHILD_STEPS: [Step; 3] = [Step::Detach, Step::EnterDirectory, Step::Execute];
const FAILED: i32 = 127;

pub fn start(launch: &Launch, writers: [PipeWriter; 2]) -> Result<Pid, StartError> {
    let setup = Setup::new(launch, writers)?;
    let (mut failures, tell) = io::pipe().map_err(|error| Step::Create.failed(error))?;
    // SAFETY: the child neither allocates nor locks. It makes only system calls, and never returns.
    let child = match unsafe { libc::fork() } {
        -1 => None,
        0 => {
            let Err(failure) = setup.become_child();
            let _ = rustix::io::write(&tell, &encode(&failure));
            // SAFETY: this runs no destructor and no exit handler of the parent's.
            unsafe { libc::_exit(FAILED) }
        }
        id => Pid::from_raw(id),
    };
    let child = child.ok_or_else(|| Step::Create.failed(io::Error::last_os_error()))?;
    drop((setup, tell));
    // The exec closes the pipe, with nothing in it.
    let mut message = Vec::new();
    let failure = match failures.read_to_end(&mut message) {
        Ok(0) => return Ok(child),
        Ok(_) => decode(&message),
        Err(error) => Step::Create.failed(error),
    };
    let _ = kill_process(child, Signal::KILL);
    let _ = retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()));
    Err(failure)
}

fn encode(StartError { step, error }: &StartError) -> [u8; 5] {
    let step = CHILD_STEPS.iter().position(|it| it == step).unwrap_or_default();
    let [a, b, c, d] = error.raw_os_error().unwrap_or(libc::EINVAL).to_ne_bytes();
    [step as u8, a, b, c, d]
}

fn decode(message: &[u8]) -> StartError {
    let &[step, a, b, c, d] = message else {
        return Step::Create.failed(io::ErrorKind::InvalidData);
    };
    let step = CHILD_STEPS.get(usize::from(step)).unwrap_or(&Step::Detach);
    step.failed(io::Error::from_raw_os_error(i32::from_ne_bytes([a, b, c, d])))
}
