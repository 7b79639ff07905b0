//! Writing results. A reader may take as long as it likes, but a signal always ends the wait.

use std::io::{self, ErrorKind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use clap::ValueEnum;

use crate::cancel::Cancel;
use crate::engine::wit::types::Style;
use crate::report::Report;
use crate::{console, signals};

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Json,
    Text,
}

impl From<Format> for Style {
    fn from(format: Format) -> Self {
        match format {
            Format::Json => Self::Json,
            Format::Text => Self::Text,
        }
    }
}

/// What each stream's reader still gets after a signal.
const AFTER_SIGNAL: Duration = Duration::from_millis(500);
/// How long a result waits for the lines on stderr that should come before it.
const FOR_ORDER: Duration = Duration::from_secs(1);
const FOR_LAST_WORDS: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(10);
const REFUSED: u8 = 2;

pub fn report(report: &Report) -> u8 {
    write(&report.stderr, report.stdout.as_bytes(), report.status, REFUSED)
}

/// For a command whose status 2 says that nothing was launched. A lost result is then a failure.
pub fn run_report(report: &Report) -> u8 {
    write(&report.stderr, report.stdout.as_bytes(), report.status, report.status.max(1))
}

pub fn bytes(output: &[u8], status: u8) -> u8 {
    write("", output, status, REFUSED)
}

/// For a server, whose stdout is its client's. A client need not read stderr at all.
pub fn last_words(report: &Report) -> u8 {
    console::send(report.stderr.as_bytes());
    let started = Instant::now();
    console::flush(|| started.elapsed() >= FOR_LAST_WORDS);
    report.status
}

/// A reader that has gone is no error, but output that was lost any other way gives `if_lost`.
fn write(err: &str, out: &[u8], status: u8, if_lost: u8) -> u8 {
    let signals = signals::caught();
    let mut signalled = after_signal(signals);
    let note = |text: &str| match signals {
        None if console::flush(|| true) => drop(console::write_all(io::stderr(), text.as_bytes())),
        _ => console::send(text.as_bytes()),
    };
    note(err);
    let started = Instant::now();
    console::flush(|| signalled() || started.elapsed() >= FOR_ORDER && !streams_are_one());
    let lost = write_stdout(out, signals).err().filter(|it| it.kind() != ErrorKind::BrokenPipe);
    if let Some(error) = &lost {
        note(&unwritten(error).stderr);
    }
    if !console::flush(signalled) {
        console::skip_to_end();
        console::flush(after_signal(signals));
    }
    if lost.is_some() { if_lost } else { status }
}

/// One part of a longer answer. An exit status means that there is no use in going on.
pub fn part(report: &Report) -> Option<u8> {
    let _ = console::write_all(io::stderr(), report.stderr.as_bytes());
    let error = console::write_all(io::stdout(), report.stdout.as_bytes()).err()?;
    Some(if error.kind() == ErrorKind::BrokenPipe { 0 } else { self::report(&unwritten(&error)) })
}

fn unwritten(error: &io::Error) -> Report {
    Report::diagnostic("output-failed", &format!("stdout could not be written: {}", error.kind()))
}

/// Where signals are caught, a thread writes, and is left behind if it is stuck.
fn write_stdout(bytes: &[u8], signals: Option<&Cancel>) -> io::Result<()> {
    let directly = || console::write_all(io::stdout(), bytes);
    if signals.is_none() || bytes.is_empty() {
        return directly();
    }
    let (copy, (sender, written)) = (bytes.to_vec(), mpsc::channel());
    let write = move || sender.send(console::write_all(io::stdout(), &copy));
    if thread::Builder::new().spawn(write).is_err() {
        return directly();
    }
    let mut signalled = after_signal(signals);
    loop {
        match written.recv_timeout(TICK) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) if !signalled() => {}
            Err(_) => return Err(ErrorKind::Interrupted.into()),
        }
    }
}

/// Turns true a moment after it first sees that a signal has come.
fn after_signal(signals: Option<&Cancel>) -> impl FnMut() -> bool {
    let mut seen = None;
    move || {
        signals.is_some_and(Cancel::is_cancelled)
            && seen.get_or_insert_with(Instant::now).elapsed() >= AFTER_SIGNAL
    }
}

/// Whether a result that did not wait would land in the middle of stderr's lines.
#[cfg(unix)]
fn streams_are_one() -> bool {
    use rustix::fs::fstat;
    let streams = fstat(io::stdout()).ok().zip(fstat(io::stderr()).ok());
    streams.is_some_and(|(out, err)| (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino))
}

#[cfg(not(unix))]
fn streams_are_one() -> bool {
    use std::io::IsTerminal;
    io::stdout().is_terminal() && io::stderr().is_terminal()
}
