//! Check policies: what would be checked, and on which bytes.

pub mod exclude;
pub mod fields;
pub mod format;
pub mod paths;
pub mod plan;
mod plan_summary;
pub mod policy;
pub mod snapshot;
pub mod summary;
pub mod walk;

pub use plan::{locate_policy, plan, survey_policy};
pub use walk::select;
