//! Command rules.

#[cfg(unix)]
mod decide;
mod programs;
#[cfg(unix)]
mod shells;
