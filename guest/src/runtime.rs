//! What the observing process must be like before anything is read, asked or launched.

use crate::wit::types::{Platform, Runtime, Terminal};

impl Runtime {
    /// The runtime guard.
    pub fn is_supported(self) -> bool {
        self.platform != Platform::Other && !self.permission_runtime && !self.child_logging
    }
}

impl Terminal {
    /// Stdout does not count.
    pub fn is_available(self) -> bool {
        self.input && self.errors
    }
}
