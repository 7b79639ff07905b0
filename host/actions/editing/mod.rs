//! Writing and debugging action documents: the reads, look-ups and writes that the evaluator cannot do.

#[cfg(feature = "cli")]
mod edit;
mod explain;
mod path_search;
pub mod reader;
mod request;

#[cfg(feature = "cli")]
pub use edit::{RuleChoice, add_entry, add_rule, list_rules, remove_entry, remove_rule};
pub use explain::explain;
pub use request::request;
