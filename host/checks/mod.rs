//! Observing a project for the `checks` commands.

mod complete;
mod diff;
mod init;
mod plan;
mod project;
mod review;
mod run;

pub use complete::{Completion, Evidence};
pub use diff::Diff;
pub use init::Init;
pub use plan::{capture_plan, plan, plan_checks};
pub use project::Project;
pub use review::Reviewed;
pub use run::Run;
