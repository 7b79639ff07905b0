//! Command rules: judging the shell strings that agents send.
//!
//! A string passes through these modules in order:
//!
//! 1. `shell` reads it into parts, without running anything.
//! 2. `invocations` adds the commands that those parts start in turn, as `xargs` and `sh -c` do.
//!    `programs` says what each one does with its arguments.
//! 3. `judge` holds each invocation against the `rules`, whose words are a `pattern`, and against
//!    the `paths` that it touches.
//! 4. `advice` finds the rules that would allow it, if the `verdict` does not.
//! 5. `report` renders both.
//!
//! `decide` drives all of that for a batch of strings. `work` bounds what one string may cost.

pub(crate) mod advice;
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

pub use advice::{add_to_rules, remove_from_rules};
pub use decide::{LINE_LIMITS, decide, describe};
