//! Asking running work to stop.

use std::ffi::c_int;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};

/// Stops a check from another thread. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    parent: Option<Arc<Cancel>>,
}

impl Cancel {
    /// One that is not cancelled yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels, for good.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::SeqCst);
    }

    /// Whether this or any clone was cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::SeqCst) || self.parent.as_deref().is_some_and(Self::is_cancelled)
    }

    /// One that is cancelled with this one, and can also be cancelled alone.
    pub(crate) fn child(&self) -> Self {
        Self { flag: Arc::default(), parent: Some(Arc::new(self.clone())) }
    }

    /// One that SIGINT and SIGTERM cancel, instead of ending the process.
    pub(crate) fn on_signals() -> io::Result<Self> {
        Self::on(&[SIGINT, SIGTERM])
    }

    /// For commands that launch. A child has no terminal, so a hang-up or Ctrl-\ reaches only us,
    /// and we must live to end its group.
    pub(crate) fn on_ending_signals() -> io::Result<Self> {
        #[cfg(unix)]
        return Self::on(&[SIGINT, SIGTERM, libc::SIGHUP, libc::SIGQUIT]);
        #[cfg(windows)]
        return Self::on(&[SIGINT, SIGTERM, signal_hook::consts::SIGBREAK]);
    }

    fn on(signals: &[c_int]) -> io::Result<Self> {
        let cancel = Self::new();
        for signal in signals {
            signal_hook::flag::register(*signal, Arc::clone(&cancel.flag))?;
        }
        Ok(cancel)
    }
}
