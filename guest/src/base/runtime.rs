//! What the observing process must be like before anything is read, asked or launched.

use crate::base::error::{Error, ErrorKind};
use crate::wit::types::{Platform, Runtime, Terminal};

impl Runtime {
    /// The runtime guard.
    pub fn is_supported(self) -> bool {
        self.platform != Platform::Other && !self.permission_runtime && !self.child_logging
    }

    /// For a command that is about to launch.
    pub(crate) fn require_supported(self) -> Result<(), Error> {
        let cause = "this process is set-uid, set-gid or traced";
        let refuse = || Error::new("runtime", cause, "run it as an ordinary process");
        self.is_supported().then_some(()).ok_or_else(|| refuse().of_kind(ErrorKind::Environment))
    }
}

impl Terminal {
    /// Stdout does not count.
    pub fn is_available(self) -> bool {
        self.input && self.errors
    }
}
