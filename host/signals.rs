//! Turning signals into a cancellation. Only the command does this, never the library.

use std::ffi::c_int;
use std::io;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::cancel::Cancel;

/// SIGINT and SIGTERM cancel, instead of ending the process.
pub fn catch_interrupts() -> io::Result<Cancel> {
    catch(&[SIGINT, SIGTERM])
}

/// For commands that launch. A child has no terminal, so a hang-up or Ctrl-\ reaches only us, and
/// we must live to end its group.
pub fn catch_endings() -> io::Result<Cancel> {
    #[cfg(unix)]
    return catch(&[SIGINT, SIGTERM, libc::SIGHUP, libc::SIGQUIT]);
    #[cfg(windows)]
    return catch(&[SIGINT, SIGTERM, signal_hook::consts::SIGBREAK]);
}

fn catch(signals: &[c_int]) -> io::Result<Cancel> {
    let cancel = Cancel::new();
    for signal in signals {
        signal_hook::flag::register(*signal, cancel.flag())?;
    }
    Ok(cancel)
}
