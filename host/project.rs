//! A project, and the facts that a plan of it needs.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::wit::checks::{PlanFacts, WantedFile};
use crate::engine::wit::gate::ProjectFile;
use crate::engine::wit::snapshots::Times;
use crate::engine::wit::sources::Source;
use crate::engine::wit::tree::{Entry, Node, Snapshot};
use crate::engine::wit::types::{Document, Output, ReadFailure};
use crate::engine::{Budget, Engine};
use crate::observe::{self, DigestCache, Folder, Progress, Reader, Runner, Settled, Survey};
use crate::report::Report;

/// What stands for a document that the evaluator did not ask for.
pub const UNREAD: Document = Document::Failed(ReadFailure::Other);

pub struct Project {
    pub target: PathBuf,
    /// The check policy, relative to the target. Nothing means the default.
    pub config: Option<String>,
    pub shows_progress: bool,
}

/// All that a plan is made from.
pub struct Facts {
    pub plan: PlanFacts,
    pub source: Source,
    pub times: Vec<Times>,
    /// They are for a `snapshot` effect, and not for a plan.
    pub is_snapshot: bool,
    pub settled: Option<Settled>,
}

impl Project {
    pub fn observe(&self, engine: &mut Engine, cancel: &Cancel) -> Result<Facts> {
        let mut facts = Facts::unobserved(self.config.clone());
        let target = Folder::open(&self.target);
        if let Err(failure) = target {
            facts.fail_target(&self.target, failure);
        }
        let wanted =
            engine.checks(|it, store| it.call_locate_policy(store, self.config.as_deref()))?;
        let (Ok(target), Some(wanted)) = (&target, wanted) else { return Ok(facts) };
        facts.plan.policy = observe::read_below(target, &wanted);
        let progress =
            &if self.shows_progress { Progress::on_terminal() } else { Progress::HIDDEN };
        let reader = Reader { target, cancel, progress, digests: &DigestCache::default() };
        if facts.add_inputs(engine, &self.target, &reader)? {
            facts.plan.policy_again = observe::read_below(target, &wanted);
        }
        Ok(facts)
    }
}

impl Facts {
    pub fn unobserved(config: Option<String>) -> Self {
        let plan = PlanFacts {
            target_failure: None,
            config,
            policy: UNREAD,
            working_directories: Vec::new(),
            snapshot: Snapshot { entries: Vec::new(), changed: Vec::new() },
            policy_again: UNREAD,
        };
        Self {
            plan,
            source: Source::Git(Vec::new()),
            times: Vec::new(),
            is_snapshot: false,
            settled: None,
        }
    }

    pub fn fail_target(&mut self, given: &Path, failure: ReadFailure) {
        self.plan.target_failure = Some(failure);
        let path = given.display().to_string();
        self.plan.working_directories.push(Entry { path, node: Node::Failed(failure) });
    }

    /// Observes the inputs of the policy that is here already. False if it asks for none.
    pub fn add_inputs(
        &mut self,
        engine: &mut Engine,
        path: &Path,
        reader: &Reader<'_>,
    ) -> Result<bool> {
        let (config, policy) = (self.plan.config.as_deref(), &self.plan.policy);
        let look = |paths: &[String]| {
            Vec::from_iter(paths.iter().map(|path| observe::look_below(reader.target, path)))
        };
        let (directories, observed) =
            match engine.checks(|it, store| it.call_survey_policy(store, config, policy))? {
                Some(it) => {
                    (look(&it.working_directories), observe::snapshot(engine, &it.scope, reader)?)
                }
                None => {
                    let git = Runner::new(path, reader.target, reader.cancel);
                    let (observed, asked) =
                        Survey { config, policy, git, is_snapshot: self.is_snapshot }
                            .snapshot(engine, reader)?;
                    self.settled = observed.stamps.map(|stamps| {
                        let paths =
                            observed.snapshot.entries.iter().flat_map(|entry| [&entry.path, "\0"]);
                        Settled { runs: asked.runs, paths: paths.collect(), stamps }
                    });
                    self.source = asked.source;
                    (look(&asked.working_directories), observed)
                }
            };
        (self.plan.snapshot, self.times) = (observed.snapshot, observed.times);
        self.plan.working_directories = directories;
        Ok(!self.plan.working_directories.is_empty())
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
