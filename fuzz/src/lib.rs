//! Tests that feed generated input to the evaluator, which is linked natively.
//!
//! Each has a short, seeded run in `cargo test`, and a long one in `fuzz.just`.

pub mod draw;
mod judging;
mod quoting;
pub mod shell_model;
pub mod targets;
mod wildcards;
