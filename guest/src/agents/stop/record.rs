//! What is kept of a session from one event to the next: one record for it, and one for each project.
//!
//! They are apart so that a subagent can enter a project while a stop is running another's checks.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::base::{Base, Mark};
use super::decision::{Finding, History};
use crate::agents::hook::event::Event;
use crate::agents::hook::visits;
use crate::base::error::Result;
use crate::base::path;
use crate::checkpoints::{Checkpoints, Extent, Label, Taken, Why};
use crate::checks::verify::check_set::HeldPolicy;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::project::store::name_for;
use crate::project::{Project, records};
use crate::wit::effects::{Effect, LockEffect};
use crate::wit::queries::FileKind;

const VERSION: u8 = 1;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Whatever changes may be the agent's doing.
    #[default]
    Working,
    /// The turn has ended, but the agent has gone on, or a command that it started is still running.
    Waiting,
    /// Whatever changes is the user's doing.
    Idle,
}

#[derive(Default, Serialize, Deserialize)]
pub struct SessionRecord {
    pub phase: Phase,
    pub began_at_ms: Option<u64>,
    /// The folders of the checks of each project that it has been seen in.
    pub projects: BTreeSet<String>,
    pub history: History,
}

/// Where a session stands in one project.
#[derive(Default, Serialize, Deserialize)]
pub struct Standing {
    /// Nothing if it is not known.
    pub base: Option<Base>,
    pub policy: Option<HeldPolicy>,
    /// The project when the agent was first sent back in this turn.
    pub first_block: Option<String>,
    pub sent_back: Option<SentBack>,
    /// The ids of the checks that its work left failing.
    pub left_failing: BTreeSet<String>,
    /// The ids of the checks that could not run on work which the base has moved past.
    pub unjudged: BTreeSet<String>,
    /// Why checks could not run at the base, where a stop has seen that.
    pub obstacles: BTreeSet<String>,
}

/// The project when the agent was last sent back in this turn.
#[derive(Serialize, Deserialize)]
pub struct SentBack {
    pub tree: Option<String>,
    pub installed: String,
    /// A build that is later than this is a change.
    pub built_ms: Option<u64>,
    /// The files that changed while the checks ran.
    pub busy: Vec<String>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u8,
    record: T,
}

/// One event, and the records of its session.
pub struct Gate<'g> {
    pub session: &'g Session,
    pub event: &'g Event,
    /// The agent's own, or the one that a tool call enters.
    pub project: Project,
    /// Why a checkpoint could not be taken.
    pub checkpoint_failure: OnceCell<String>,
    /// What the paths of the records start with. Nothing if none can be kept.
    stem: Option<String>,
}

impl<'g> Gate<'g> {
    pub async fn open(session: &'g Session, event: &'g Event) -> Result<Self> {
        let project = Project::find(session).await?;
        let stem = project.state.as_ref().and_then(|state| event.record_path(state));
        Ok(Self { session, event, project, checkpoint_failure: OnceCell::new(), stem })
    }

    pub async fn record(&self) -> Result<SessionRecord> {
        let mut record: SessionRecord = self.read("session").await?.unwrap_or_default();
        // Another hook can keep the agent going after we have let it stop, and no prompt comes then.
        let marker = self.path(visits::ACTIVE).filter(|_| record.phase == Phase::Idle);
        let is_active = |queries: &Queries<'_>| {
            let found = marker.as_ref().and_then(|path| queries.resolve(path).ok());
            Ok(found.is_some_and(|found| found.kind != FileKind::Missing))
        };
        if self.session.observe(is_active).await? {
            record.phase = Phase::Waiting;
        }
        Ok(record)
    }

    /// Forgets that the agent has called a tool.
    pub async fn forget_calls(&self) {
        let _ =
            self.session.perform(Effect::Remove(Vec::from_iter(self.path(visits::ACTIVE)))).await;
    }

    /// Says whether it was saved.
    pub async fn save_record(&self, record: &SessionRecord) -> bool {
        self.write("session", record).await
    }

    pub async fn standing(&self, checks_dir: &str) -> Result<Option<Standing>> {
        self.read(&name_for(&[checks_dir])).await
    }

    /// Also keeps its base from being pruned.
    pub async fn save_standing(&self, project: &Project, standing: &Standing) {
        let name = name_for(&[&project.checks_dir]);
        if self.write(&name, standing).await
            && let (Some(base), Some(owner)) = (&standing.base, self.path(&name))
            && let Ok(checkpoints) = Checkpoints::of(project)
        {
            let _ = checkpoints.pin(self.session, &owner, &base.checkpoint_ids()).await;
        }
    }

    /// Makes other calls of this session that enter the project wait. Projects share 256 locks.
    pub async fn lock_entry(&self) {
        let name = name_for(&[&self.project.checks_dir]);
        let lock = format!("locks/entry-{}", name.get(..2).unwrap_or_default());
        if let Some(state) = &self.project.state {
            let effect = LockEffect { path: state.path(&lock), wait: true };
            let _ = self.session.perform(Effect::Lock(effect)).await;
        }
    }

    /// The folders that tool calls may have changed, outside the agent's own project.
    pub fn visited(&self, queries: &Queries<'_>) -> BTreeSet<String> {
        let notes =
            self.project.state.as_ref().and_then(|state| visits::notes_path(state, self.event));
        notes.map(|path| visits::noted(queries, &path)).unwrap_or_default()
    }

    /// Each project that is set up and that the session answers for, its own first.
    pub async fn projects(&self, record: &SessionRecord) -> Result<Vec<Project>> {
        let platform = self.session.platform();
        let find = |queries: &Queries<'_>| {
            let is_set_up = self.project.is_set_up(queries);
            let mut projects = Vec::from_iter(is_set_up.then(|| self.project.clone()));
            // An agent with no checks of its own is held to those of the project that it stands in.
            let cwd = self.event.cwd.as_ref().filter(|_| !self.project.has_checks(queries));
            let cwd = cwd.map(|cwd| path::with_slashes(platform, cwd));
            let cwd = cwd.filter(|cwd| path::is_absolute(platform, cwd));
            for folder in record.projects.iter().chain(&self.visited(queries)).chain(&cwd) {
                let is_there =
                    queries.resolve(folder).is_ok_and(|found| found.kind == FileKind::Directory);
                let project = Project::around(queries, platform, folder).ok().filter(|project| {
                    is_there
                        && project.is_set_up(queries)
                        && projects.iter().all(|other| other.checks_dir != project.checks_dir)
                });
                projects.extend(project);
            }
            Ok(projects)
        };
        self.session.observe(find).await
    }

    /// Nothing if none could be taken.
    pub async fn checkpoint(&self, project: &Project, why: Why) -> Option<Taken> {
        let agent = self.event.caller.name().to_owned();
        let label = Label { why, agent, session: self.event.session.clone().unwrap_or_default() };
        let taken = Checkpoints::of(project).ok()?.take(self.session, label, Extent::Files).await;
        taken.map_err(|error| self.checkpoint_failure.set(error.to_string())).ok()
    }

    pub async fn mark(&self, project: &Project, why: Why) -> Option<Mark> {
        self.checkpoint(project, why).await.as_ref().map(Mark::of)
    }

    fn path(&self, name: &str) -> Option<String> {
        Some(format!("{}.{name}", self.stem.as_ref()?))
    }

    async fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some(path) = self.path(name) else { return Ok(None) };
        let read = |queries: &Queries<'_>| Ok(records::read::<Versioned<T>>(queries, &path));
        let read = self.session.observe(read).await?;
        Ok(read.filter(|read| read.version == VERSION).map(|read| read.record))
    }

    async fn write(&self, name: &str, record: &impl Serialize) -> bool {
        let Some(path) = self.path(name) else { return false };
        let effect = records::write(&path, &Versioned { version: VERSION, record });
        let is_saved = self.session.perform(effect).await.is_ok();
        if !is_saved {
            // An older record could say that the session is idle. Removing it needs no room.
            let _ = self.session.perform(Effect::Remove(vec![path])).await;
        }
        is_saved
    }
}
