//! Check policies: did the checks pass on these bytes?

pub mod approval;
pub mod attest;
pub mod confine;
pub mod editing;
pub mod exclude;
pub mod expected;
pub mod fields;
pub mod format;
pub mod git;
pub mod ignored;
pub mod listing;
pub mod outcome;
pub mod paths;
pub mod plan;
pub mod policy;
pub mod results;
pub mod scope;
pub mod settings;
pub mod shebang;
pub mod snapshot;
pub mod tools;
pub mod verify;
pub mod watch;

pub use plan::walk::select;
pub use plan::{locate_policy, plan, survey_policy};
