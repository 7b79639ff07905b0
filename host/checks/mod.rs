//! Observing a project for the `checks` commands.

pub mod approval;
#[cfg(feature = "cli")]
mod init;
mod plan;
mod status;

#[cfg(feature = "cli")]
pub use init::init;
pub use plan::{capture_plan, plan, plan_checks};
pub use status::status;
