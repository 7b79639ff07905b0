//! `checks plan`.

use std::path::Path;

use super::project::{Project, answer};
use crate::cancel::Cancel;
use crate::report::Report;
use crate::sandbox::wit::types::{Output, Style};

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
    answer(|sandbox| {
        let facts = project.observe(sandbox, &Cancel::new())?;
        sandbox.checks(|it, store| it.call_plan(store, &facts, style))
    })
}

pub fn capture_plan(project: &Project, style: Style) -> Report {
    answer(|sandbox| {
        let facts = project.observe(sandbox, &Cancel::new())?;
        let out = sandbox.captures(|it, store| it.call_capture_plan(store, &facts, style))?;
        Ok(Output { out, err: String::new(), status: 0 })
    })
}
