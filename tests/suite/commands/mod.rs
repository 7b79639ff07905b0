//! Command rules.

#[cfg(unix)]
mod decide;
#[cfg(unix)]
mod shells;
