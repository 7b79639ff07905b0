//! Command rules: asking the evaluator about shell strings, and answering its queries.

mod batch;
mod decider;
mod library;

pub use batch::batch;
pub use decider::{Decider, programs};
pub use library::{CommandDecision, CommandRules, CommandVerdict, Place};
