//! A project, and the facts that a plan of it needs.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::wit::checks::{PlanFacts, WantedFile};
use crate::engine::wit::gate::ProjectFile;
use crate::engine::wit::tree::{Entry, Node, Snapshot};
use crate::engine::wit::types::{Document, Output, ReadFailure};
use crate::engine::{Budget, Engine};
use crate::observe::{self, Folder, Progress};
use crate::report::Report;

/// What stands for a document that the evaluator did not ask for.
pub const UNREAD: Document = Document::Failed(ReadFailure::Other);

pub struct Project {
    pub target: PathBuf,
    /// The check policy, relative to the target. Nothing means the default.
    pub config: Option<String>,
    pub shows_progress: bool,
}

impl Project {
    pub fn observe(&self, engine: &mut Engine, cancel: &Cancel) -> Result<PlanFacts> {
        let config = self.config.as_deref();
        let target = Folder::open(&self.target);
        let mut facts = PlanFacts {
            target_failure: target.as_ref().err().copied(),
            config: self.config.clone(),
            policy: UNREAD,
            working_directories: Vec::new(),
            snapshot: Snapshot { entries: Vec::new(), changed: Vec::new() },
            policy_again: UNREAD,
        };
        if let Some(node) = facts.target_failure.map(Node::Failed) {
            facts.working_directories.push(Entry { path: self.target.display().to_string(), node });
        }
        let wanted = engine.checks(|it, store| it.call_locate_policy(store, config))?;
        let (Ok(target), Some(wanted)) = (target, wanted) else { return Ok(facts) };
        facts.policy = observe::read_below(&target, &wanted);
        let Some(survey) =
            engine.checks(|it, store| it.call_survey_policy(store, config, &facts.policy))?
        else {
            return Ok(facts);
        };
        facts.working_directories = survey
            .working_directories
            .iter()
            .map(|path| observe::look_below(&target, path))
            .collect();
        let progress = if self.shows_progress { Progress::on_terminal() } else { Progress::HIDDEN };
        facts.snapshot = observe::snapshot(engine, &target, &survey.scope, cancel, &progress)?;
        facts.policy_again = observe::read_below(&target, &wanted);
        Ok(facts)
    }
}

/// Reads a file below the target.
pub fn read(target: &Path, wanted: WantedFile) -> ProjectFile {
    let content =
        Folder::open(target).map_or_else(Document::Failed, |it| observe::read_below(&it, &wanted));
    ProjectFile { path: wanted.path, content }
}

/// Answers with an engine that is large enough for a project.
pub fn answer(work: impl FnOnce(&mut Engine) -> Result<Output>) -> Report {
    Report::or_unavailable(
        Engine::new(Budget::TREES).and_then(|mut engine| work(&mut engine)).map(Report::new),
    )
}
