//! `checks diff`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::review::Subject;
use crate::cancel::Cancel;
use crate::engine::Engine;
use crate::engine::wit::changes::{Counterpart, ReviewPaths, Side};
use crate::engine::wit::checks::WantedFile;
use crate::engine::wit::gate::ProjectFile;
use crate::engine::wit::sources::Source;
use crate::engine::wit::tree::{Content, Node};
use crate::engine::wit::types::{Document, Style};
use crate::observe::{self, tool};
use crate::project::{self, Project, answer};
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
        let target = match &against {
            Comparison::Saved(_) => None,
            Comparison::Project { project, .. } => Some(project.target.clone()),
        };
        let mut source = Source::Git(Vec::new());
        let mut after = match against {
            Comparison::Saved(path) => Some(Side::Saved(read(engine, &path)?)),
            Comparison::Project { project, settings } => {
                match engine.changes(|it, store| it.call_counterpart_of(store, &before.content))? {
                    Some(Counterpart::Plan) => {
                        let now = project.observe(engine, &Cancel::new())?;
                        source = now.source;
                        Some(Side::Plan(now.plan))
                    }
                    Some(Counterpart::Review(paths)) => {
                        Some(observe(engine, project, settings, paths)?)
                    }
                    None => None,
                }
            }
        };
        if let (Some(target), Some(after)) = (target, &mut after) {
            let wanted =
                engine.changes(|it, store| it.call_changed_files(store, &before.content, after))?;
            add_bytes(&target, wanted, after);
        }
        engine.changes(|it, store| it.call_diff(store, &before, after.as_ref(), &source, style))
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

/// Gives these files their bytes in place of their digests. One that has changed since stays as it is.
fn add_bytes(target: &Path, wanted: Vec<WantedFile>, side: &mut Side) {
    let plan = match side {
        Side::Saved(_) => return,
        Side::Plan(plan) => plan,
        Side::Review(review) => &mut review.plan,
    };
    let mut wanted: BTreeMap<_, _> = wanted.into_iter().map(|it| (it.path.clone(), it)).collect();
    for entry in &mut plan.snapshot.entries {
        if let Node::File(file) = &mut entry.node
            && let Some(wanted) = wanted.remove(&entry.path)
            && let Document::Bytes(bytes) = project::read(target, wanted).content
            && bytes.len() as u64 == file.size
        {
            file.content = Content::Bytes(bytes);
        }
    }
}

fn read(engine: &mut Engine, path: &Path) -> Result<ProjectFile> {
    let max_bytes = engine.changes(|it, store| it.call_max_saved_bytes(store))?;
    Ok(ProjectFile {
        path: path.display().to_string(),
        content: observe::read_selected(path, max_bytes),
    })
}
