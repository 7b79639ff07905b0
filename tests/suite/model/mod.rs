//! A second, plain statement of the rules, compared with the component on generated near misses.
//!
//! The `rules` modules share no code with the evaluator. CONTRIBUTING.md says how to run more cases.

mod actions;
pub mod cases;
mod json;
mod plans;
mod saving;
