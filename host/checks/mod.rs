//! Observing a project for the `checks` commands.

mod gate;
mod init;
mod plan;
mod project;

pub use gate::{Completion, Diff, Evidence, Reviewed, Run};
pub use init::Init;
pub use plan::{capture_plan, plan, plan_checks};
pub use project::Project;
