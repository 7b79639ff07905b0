//! Stdin and stdout that block, even if the client made them non-blocking.
//!
//! The flag is shared with whoever else holds the stream, so it is left as it is.

use std::io::{self, Read, Write};

use crate::console;

pub struct Input;
pub struct Output;

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = io::stdin().read(buffer);
        #[cfg(unix)]
        if read.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
            use crate::ready::{self, Ready};
            ready::wait(io::stdin(), Ready::ToRead, None)?;
            // A reader tries again after this error.
            return Err(io::ErrorKind::Interrupted.into());
        }
        read
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        console::write_all(io::stdout(), bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
