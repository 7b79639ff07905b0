//! From plan to proof: the review, the run, its evidence, and the verdict on it.

mod complete;
mod diff;
mod review;
#[cfg(feature = "cli")]
mod run;

pub use complete::{Completion, complete, evidence};
pub use diff::{Comparison, diff};
pub use review::{Subject, prepare};
#[cfg(feature = "cli")]
pub use run::{RunOptions, run};
