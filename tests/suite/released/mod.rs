//! What a release wrote, printed and promised still holds. `tests/released` keeps it.

#[cfg(target_os = "linux")]
mod daily;
#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
mod output;
mod wit;

const LATEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.1.0-3c7f124");
const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.1.0");
