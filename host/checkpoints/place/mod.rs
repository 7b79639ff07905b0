//! An open folder, and changing what is in it without following links.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::{Place, file_mode};
