//! Observing a project for the `checks` commands.

mod plan;
mod project;

pub use plan::{capture_plan, plan, plan_checks};
pub use project::Project;
