//! Writing and debugging action documents. Results here are for a file's owner, and quote it.

mod catalog;
mod difference;
mod explain;
mod presence;
mod read;
mod request;
mod rules;
mod show;

pub use catalog::{add_entry, remove_entry};
pub use explain::explain;
pub use presence::requested_paths;
pub use request::write_request;
pub use rules::{add_rule, list_rules, remove_rule};
