//! Turning signals into a cancellation. Only the command does this, never the library.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::cancel::Cancel;

static CAUGHT: OnceLock<Cancel> = OnceLock::new();

/// What signals cancel, if they no longer end the process. Whatever waits must then watch it.
pub fn caught() -> Option<&'static Cancel> {
    CAUGHT.get()
}

/// While `work` runs, SIGINT and SIGTERM cancel it. Afterwards they end the process again.
pub fn interruptible<T>(work: impl FnOnce(&Cancel) -> T) -> T {
    let (cancel, over) = (Cancel::new(), Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        // Without a handler a signal still ends the process.
        let _ = flag::register_conditional_default(signal, Arc::clone(&over))
            .and_then(|_| flag::register(signal, cancel.flag()));
    }
    let result = work(&cancel);
    over.store(true, Ordering::SeqCst);
    if cancel.is_cancelled() {
        let _ = CAUGHT.set(cancel);
    }
    result
}

/// For commands that launch, from now on. A child has no terminal, so a hang-up or Ctrl-\ reaches
/// only us, and we must live to end its group.
pub fn catch_endings() -> io::Result<Cancel> {
    let cancel = CAUGHT.get_or_init(Cancel::new);
    #[cfg(unix)]
    let signals = {
        survive_file_size_limit();
        let hang_up = (!is_ignored(libc::SIGHUP)).then_some(libc::SIGHUP);
        [SIGINT, SIGTERM, libc::SIGQUIT].into_iter().chain(hang_up)
    };
    #[cfg(windows)]
    let signals = [SIGINT, SIGTERM, signal_hook::consts::SIGBREAK];
    for signal in signals {
        flag::register(signal, cancel.flag())?;
    }
    Ok(cancel.clone())
}

/// A write past the limit then only fails. Children get the default again, as with any handler.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = flag::register(libc::SIGXFSZ, Arc::default());
}

/// If whoever started us ignored SIGCHLD, the kernel would reap our children and free their ids
/// behind our back. The launcher would then see no exit, and nothing would pass.
#[cfg(unix)]
#[expect(unsafe_code, reason = "a signal's disposition has no safe interface")]
pub fn keep_exited_children() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

/// As `nohup` leaves SIGHUP.
#[cfg(unix)]
#[expect(unsafe_code, reason = "a signal's disposition has no safe interface")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
