//! Stdin and stdout that block, even if the client made them non-blocking.
//!
//! The flag is shared with whoever else holds the stream, so it is left as it is.

use std::io::{self, ErrorKind, Read, Stdin, Stdout, Write};

pub struct Input(Stdin);
pub struct Output(Stdout);

pub fn input() -> Input {
    Input(io::stdin())
}

pub fn output() -> Output {
    Output(io::stdout())
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        retry(|| self.0.read(buffer), wait::for_input)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        retry(|| self.0.write(bytes), wait::for_output)
    }

    fn flush(&mut self) -> io::Result<()> {
        retry(|| self.0.flush(), wait::for_output)
    }
}

fn retry<T>(mut attempt: impl FnMut() -> io::Result<T>, wait: fn()) -> io::Result<T> {
    loop {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => wait(),
            done => return done,
        }
    }
}

/// A failed wait only brings the next attempt forward.
#[cfg(unix)]
mod wait {
    use std::io;

    use rustix::event::{PollFd, PollFlags, poll};

    pub fn for_input() {
        let _ = poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], None);
    }

    pub fn for_output() {
        let _ = poll(&mut [PollFd::new(&io::stdout(), PollFlags::OUT)], None);
    }
}

#[cfg(windows)]
mod wait {
    pub use self::pause as for_input;
    pub use self::pause as for_output;

    pub fn pause() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
