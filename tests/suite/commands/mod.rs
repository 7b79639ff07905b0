//! Command rules.

#[cfg(unix)]
mod shells;
