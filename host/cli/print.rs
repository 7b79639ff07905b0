//! Writing results.

use std::io::{self, ErrorKind, Write};

use crate::report::Report;

pub fn report(report: &Report) -> u8 {
    let _ = io::stderr().write_all(report.stderr.as_bytes());
    bytes(report.stdout.as_bytes(), report.status)
}

/// A reader that has gone is no error, but output that was lost any other way is.
pub fn bytes(output: &[u8], status: u8) -> u8 {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(output).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => lost(&error),
        _ => status,
    }
}

/// Says that stdout could not be written.
pub fn lost(error: &io::Error) -> u8 {
    let message = format!("stdout could not be written: {}", error.kind());
    report(&Report::diagnostic("output-failed", &message))
}
