//! Command rules: judging the shell strings that agents send.

pub mod programs;
pub mod shell;
pub mod word;
