//! `checks diff`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::review::Reviewed;
use crate::cancel::Cancel;
use crate::checks::project::{Project, answer};
use crate::engine::Engine;
use crate::engine::wit::changes::{Counterpart, Side};
use crate::engine::wit::gate::ProjectFile;
use crate::engine::wit::types::Style;
use crate::observe::{self, tool};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Diff {
    /// A saved plan, review or run
    saved: PathBuf,
    #[command(flatten)]
    project: Project,
    /// The settings, if they are no longer where the saved file says
    #[arg(long, value_name = "PATH")]
    settings: Option<String>,
    /// Compare with this second saved file, not with the project
    #[arg(long, value_name = "FILE", conflicts_with_all = ["target", "config", "settings"])]
    against: Option<PathBuf>,
}

impl Diff {
    pub fn run(self, style: Style) -> Report {
        answer(|engine| {
            let before = read(engine, &self.saved)?;
            let after = match &self.against {
                Some(path) => Some(Side::Saved(read(engine, path)?)),
                None => {
                    let counterpart = engine
                        .changes(|it, store| it.call_counterpart_of(store, &before.content))?;
                    counterpart.map(|counterpart| self.observe(engine, counterpart)).transpose()?
                }
            };
            engine.changes(|it, store| it.call_diff(store, &before, after.as_ref(), style))
        })
    }

    fn observe(self, engine: &mut Engine, counterpart: Counterpart) -> Result<Side> {
        let Counterpart::Review(paths) = counterpart else {
            return self.project.observe(engine, &Cancel::new()).map(Side::Plan);
        };
        let reviewed = Reviewed {
            project: Project { config: self.project.config.or(Some(paths.config)), ..self.project },
            settings: self.settings.or(Some(paths.settings)),
            expect_policy: None,
            expect_settings: None,
        };
        reviewed.observe(engine, tool::this_executable(), &Cancel::new()).map(Side::Review)
    }
}

fn read(engine: &mut Engine, path: &Path) -> Result<ProjectFile> {
    let max_bytes = engine.changes(|it, store| it.call_max_saved_bytes(store))?;
    Ok(ProjectFile {
        path: path.display().to_string(),
        content: observe::read_selected(path, max_bytes),
    })
}
