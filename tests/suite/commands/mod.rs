//! Command rules.

#[cfg(unix)]
mod decide;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod shells;
