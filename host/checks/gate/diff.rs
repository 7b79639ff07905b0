//! `checks diff`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::review::Subject;
use crate::cancel::Cancel;
use crate::checks::project::{Project, answer};
use crate::engine::Engine;
use crate::engine::wit::changes::{Counterpart, ReviewPaths, Side};
use crate::engine::wit::gate::ProjectFile;
use crate::engine::wit::types::Style;
use crate::observe::{self, tool};
use crate::report::Report;

/// What a saved file is compared with.
pub enum Comparison {
    Saved(PathBuf),
    /// The project as it is now. The saved file names what is not given here.
    Project {
        project: Project,
        settings: Option<String>,
    },
}

pub fn diff(saved: &Path, against: Comparison, style: Style) -> Report {
    answer(|engine| {
        let before = read(engine, saved)?;
        let after = match against {
            Comparison::Saved(path) => Some(Side::Saved(read(engine, &path)?)),
            Comparison::Project { project, settings } => {
                match engine.changes(|it, store| it.call_counterpart_of(store, &before.content))? {
                    Some(Counterpart::Plan) => {
                        let now = project.observe(engine, &Cancel::new())?;
                        return engine.sources(|it, store| {
                            it.call_diff(store, &before, &now.plan, &now.source, style)
                        });
                    }
                    Some(Counterpart::Review(paths)) => {
                        Some(observe(engine, project, settings, paths)?)
                    }
                    None => None,
                }
            }
        };
        engine.changes(|it, store| it.call_diff(store, &before, after.as_ref(), style))
    })
}

fn observe(
    engine: &mut Engine,
    project: Project,
    settings: Option<String>,
    paths: ReviewPaths,
) -> Result<Side> {
    let subject = Subject {
        project: Project { config: project.config.or(Some(paths.config)), ..project },
        settings: settings.or(Some(paths.settings)),
        expect_policy: None,
        expect_settings: None,
    };
    subject.observe(engine, tool::this_executable(), &Cancel::new()).map(Side::Review)
}

fn read(engine: &mut Engine, path: &Path) -> Result<ProjectFile> {
    let max_bytes = engine.changes(|it, store| it.call_max_saved_bytes(store))?;
    Ok(ProjectFile {
        path: path.display().to_string(),
        content: observe::read_selected(path, max_bytes),
    })
}
