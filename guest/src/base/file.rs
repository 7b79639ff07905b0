//! A file as a host hands it over.

use crate::wit::types::{Document, ReadFailure};

impl Document {
    /// The exact bytes, however they crossed the boundary.
    pub fn bytes(&self) -> Result<&[u8], ReadFailure> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::Text(text) => Ok(text.as_bytes()),
            Self::Failed(failure) => Err(*failure),
        }
    }

    /// Whether both reads succeeded and gave the same bytes.
    pub fn same_bytes(&self, other: &Self) -> bool {
        self.bytes().is_ok() && self.bytes() == other.bytes()
    }
}

impl ReadFailure {
    pub(crate) fn cause(self) -> &'static str {
        match self {
            Self::NotFound => "not found",
            Self::PermissionDenied => "permission denied",
            Self::Link => "a symbolic link is not followed",
            Self::Directory => "a directory, not a regular file",
            Self::Special => "a FIFO, socket or device, not a regular file",
            Self::TooLarge => "too large",
            Self::Changed => "changed while it was read",
            Self::RefusedPath => "a network path, device path or alternate stream",
            Self::Exhausted => "too few free file descriptors or too little memory",
            Self::Other => "could not be read",
        }
    }

    pub(crate) fn fix(self) -> &'static str {
        match self {
            Self::NotFound => "create it, or correct the path",
            Self::PermissionDenied => "make it readable for this user",
            Self::Link => "use the real path, with no link in it",
            Self::Directory | Self::Special | Self::RefusedPath => "name an ordinary local file",
            Self::TooLarge => "make it smaller",
            Self::Changed => "try again when nothing is writing to it",
            Self::Exhausted => "raise the process's limits and try again",
            Self::Other => "check the path and the disk",
        }
    }
}
