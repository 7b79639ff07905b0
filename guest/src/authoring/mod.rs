//! Writing and debugging documents. Results here are for a file's owner, and quote it.

mod catalog;
mod complaint;
mod diagnostic;
mod difference;
mod draft;
mod explain;
mod kind;
mod presence;
mod request;
mod rules;
mod show;
mod validate;

pub use catalog::add_entry;
pub use explain::explain;
pub use kind::ANY_DOCUMENT;
pub use presence::requested_paths;
pub use request::write_request;
pub use rules::{add_rule, list_rules, remove_rule};
pub use validate::{report_validations, validate};
