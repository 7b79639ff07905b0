//! Command rules: judging the shell strings that agents send.
//!
//! `shell` reads a string into parts, and `programs` says what each part's program does. `judge`
//! holds those against the `rules` and the `paths`, and `report` tells what it found.

pub(crate) mod decide;
mod glob;
mod invocations;
pub mod judge;
pub(crate) mod paths;
pub(crate) mod pattern;
mod prefetch;
pub mod programs;
pub mod quote;
mod report;
pub mod rules;
pub mod selection;
pub mod shell;
pub mod shell_context;
pub mod verdict;
mod windows;
pub mod word;
pub(crate) mod work;

pub use decide::{LINE_LIMITS, decide, describe};
