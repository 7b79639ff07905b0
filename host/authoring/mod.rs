//! Writing and debugging documents: the reads, look-ups and writes that the evaluator cannot do.

mod draw;
mod edit;
mod explain;
mod path_search;
mod paths;
mod reader;
mod replace;
mod request;
pub mod schemas;
mod validate;

pub use edit::{RuleChoice, add_entry, add_rule, list_rules, remove_rule};
pub use explain::explain;
pub use request::request;
pub use validate::{Rendering, validate};
