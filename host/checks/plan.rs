//! `checks plan`.

use std::path::Path;

use anyhow::Result;

use super::project::Project;
use crate::cancel::Cancel;
use crate::report::Report;
use crate::sandbox::wit::checks::PlanFacts;
use crate::sandbox::wit::types::Style;
use crate::sandbox::{Budget, Sandbox};

/// `holdshort checks plan`: a project's checks, and the digests of their inputs.
///
/// `config` is relative to `target`, and defaults to `.agentic/checks.json`.
pub fn plan_checks(target: &Path, config: Option<&str>) -> Report {
    let project = Project {
        target: target.to_owned(),
        config: config.map(str::to_owned),
        shows_progress: false,
    };
    plan(&project, Style::Json)
}

pub fn plan(project: &Project, style: Style) -> Report {
    Report::or_unavailable(observed(project).and_then(|(mut sandbox, facts)| {
        sandbox.checks(|it, store| it.call_plan(store, &facts, style)).map(Report::new)
    }))
}

pub fn capture_plan(project: &Project, style: Style) -> Report {
    Report::or_unavailable(observed(project).and_then(|(mut sandbox, facts)| {
        sandbox
            .captures(|it, store| it.call_capture_plan(store, &facts, style))
            .map(Report::success)
    }))
}

fn observed(project: &Project) -> Result<(Sandbox, PlanFacts)> {
    let mut sandbox = Sandbox::new(Budget::TREES)?;
    let facts = project.observe(&mut sandbox, &Cancel::new())?;
    Ok((sandbox, facts))
}
