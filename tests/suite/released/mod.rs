//! What a release wrote and printed still holds. `tests/released` keeps it.

#[cfg(target_os = "linux")]
mod daily;
#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
mod output;

#[cfg(target_os = "linux")]
const LATEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.1.0-3c7f124");
#[cfg(target_os = "linux")]
const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.1.0");
