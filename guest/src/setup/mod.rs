//! `init`, `init --remove`, `doctor` and `hook remove`.
//!
//! `checks` and `rules` propose a project's two files, and `hooks` edits the agents' settings.

mod checks;
mod doctor;
mod hooks;
mod init;
mod installed;
mod machine;
mod remove;
pub mod rule_edits;
mod rules;
mod sandboxing;
pub mod trust;
mod turn_off;

pub use self::doctor::doctor;
pub use self::init::init;
pub use self::remove::remove_hooks;
pub use self::turn_off::turn_off;
use crate::checks::policy::{self, Policy};
use crate::project::CHECKS;
use crate::setup::trust::Candidate;

fn policy_among(files: &[Candidate]) -> Option<Policy> {
    policy::read(files.iter().find(|file| file.path == CHECKS)?.now.as_ref()?).ok()
}

/// A JSON list that is a top-level member's value, with an item on each line.
fn column(items: &[String]) -> String {
    format!("[\n    {}\n  ]", items.join(",\n    "))
}

/// A whole JSON document, from its members' keys and texts.
fn document(members: &[(&str, String)]) -> String {
    let lines = Vec::from_iter(members.iter().map(|(key, value)| format!("  \"{key}\": {value}")));
    format!("{{\n{}\n}}\n", lines.join(",\n"))
}

/// A file for a project that has none, and what the user should know of it.
struct Proposal {
    content: Option<String>,
    /// Not yet escaped.
    notes: Vec<String>,
}
