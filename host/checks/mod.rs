//! Observing a project for the `checks` commands.

pub mod approval;
#[cfg(feature = "cli")]
mod init;
mod plan;
pub mod snapshot;
mod status;

#[cfg(feature = "cli")]
pub use init::init;
pub use plan::project::{self, Project};
pub use plan::{capture_plan, plan, plan_checks};
pub use status::status;
