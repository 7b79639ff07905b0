//! What the observing process must be like before anything is read, asked or launched.

use crate::base::error::Refusal;
use crate::wit::types::{Platform, Runtime, Terminal};

impl Runtime {
    /// The runtime guard.
    pub fn is_supported(self) -> bool {
        self.platform != Platform::Other && !self.permission_runtime && !self.child_logging
    }

    /// For a command that is about to launch.
    pub(crate) fn require_supported(self) -> Result<(), Refusal> {
        let cause = "this process is set-uid, set-gid or traced";
        let refuse = || Refusal::new("runtime", cause, "run it as an ordinary process");
        self.is_supported().then_some(()).ok_or_else(|| refuse().for_the_user())
    }
}

impl Terminal {
    /// Stdout does not count.
    pub fn is_available(self) -> bool {
        self.input && self.errors
    }
}
