//! From plan to proof: the review, the run, its evidence, and the verdict on it.

mod complete;
mod diff;
mod review;
mod run;

pub use complete::{Completion, Evidence};
pub use diff::Diff;
pub use review::Reviewed;
pub use run::Run;
