//! `checks plan`.

use std::path::Path;

use crate::cancel::Cancel;
use crate::engine::Image;
use crate::engine::wit::types::{Output, Style};
use crate::project::{Project, answer};
use crate::report::Report;

/// `holdshort checks plan`: a project's checks, and the digests of their inputs.
///
/// `config` is relative to `target`, and defaults to `.agentic/checks.json`.
pub fn plan_checks(target: &Path, config: Option<&str>) -> Report {
    Image::as_data().install();
    let project = Project {
        target: target.to_owned(),
        config: config.map(str::to_owned),
        shows_progress: false,
    };
    plan(&project, Style::Json)
}

pub fn plan(project: &Project, style: Style) -> Report {
    answer(|engine| {
        let facts = project.observe(engine, &Cancel::new())?;
        engine.checks(|it, store| it.call_plan(store, &facts.plan, &facts.source, style))
    })
}

pub fn capture_plan(project: &Project, style: Style) -> Report {
    answer(|engine| {
        let facts = project.observe(engine, &Cancel::new())?;
        let out = engine
            .captures(|it, store| it.call_capture_plan(store, &facts.plan, &facts.source, style))?;
        Ok(Output { out, err: String::new(), status: 0 })
    })
}
