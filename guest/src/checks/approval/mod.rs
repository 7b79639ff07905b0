//! From plan to proof: the review, the run, its evidence, and the verdict on it.

mod changes;
mod complete;
mod diff;
mod evidence;
pub mod governance;
pub mod init;
mod ledger;
mod line_endings;
pub mod manifest;
mod pinned;
pub mod review;
mod run;
mod run_rules;
pub mod saved;
mod saved_result;

pub use complete::complete;
pub use diff::{counterpart_of, diff};
pub use evidence::{evidence, evidence_files};
pub use line_endings::changed_files;
pub use manifest::{locate_manifest, manifest_files};
pub use review::{next_tool, prepare};
pub use run::run;
