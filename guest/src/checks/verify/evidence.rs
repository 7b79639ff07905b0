//! The evidence store: the latest outcome for each key, with what explains it.

use serde::{Deserialize, Serialize};

use super::check_set::CheckSet;
use super::findings::Findings;
use super::ignored::Written;
use super::key::Key;
use crate::base::digest::Digest;
use crate::base::path;
use crate::checks::confine::Level;
use crate::checks::results::Counts;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::json;
use crate::project::records;
use crate::project::store::{State, name_for};
use crate::wit::effects::{Effect, LockEffect, PruneEffect, StoredFile};

/// A folder of the store, and the files and bytes that it is pruned to.
#[derive(Clone, Copy)]
pub struct StoreDir {
    name: &'static str,
    max_files: u32,
    max_bytes: u64,
}

const EVIDENCE: StoreDir = StoreDir { name: "evidence", max_files: 20_000, max_bytes: 16 << 20 };
/// Each check's and each project's latest run.
const LATEST: StoreDir = StoreDir { name: "latest", max_files: 10_000, max_bytes: 16 << 20 };
/// For each project, the ignored files that its checks wrote.
const WRITTEN: StoreDir = StoreDir { name: "written", max_files: 500, max_bytes: 256 << 20 };
/// What checks gave in trials, and last gave on some inputs. None of it is evidence.
const TRIALS: StoreDir = StoreDir { name: "trials", max_files: 2_000, max_bytes: 16 << 20 };
const TRIAL_VERSION: u8 = 1;
/// These two are named by their digests.
pub const OUTPUT: StoreDir = StoreDir { name: "output", max_files: 4_000, max_bytes: 128 << 20 };
pub const LISTINGS: StoreDir = StoreDir { name: "inputs", max_files: 500, max_bytes: 256 << 20 };

#[derive(Clone, Serialize, Deserialize)]
pub struct Evidence {
    /// Nothing for a pass.
    pub failure: Option<String>,
    pub started_at_ms: u64,
    pub duration_ms: u64,
    pub confinement: Level,
    /// The name of what is kept of its output.
    pub output: Option<String>,
    pub output_bytes: u64,
    /// Of its tests, if its runner was recognised.
    pub counts: Option<Counts>,
    /// The name of its findings, which are kept beside its output.
    pub findings: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Trial {
    version: u8,
    pub evidence: Evidence,
    pub is_void: bool,
    pub is_of_a_copy: bool,
}

impl Trial {
    pub fn new(evidence: Evidence, is_void: bool, is_of_a_copy: bool) -> Self {
        Self { version: TRIAL_VERSION, evidence, is_void, is_of_a_copy }
    }
}

/// What a check last ran on.
#[derive(Serialize, Deserialize)]
pub struct LastRun {
    pub key: Key,
    pub listing: String,
    /// The listing of the ignored files.
    pub ignored: Option<String>,
    /// The name of its tool, if that lay in the project.
    pub own_tool: Option<String>,
}

/// What any check of a project last ran on, and so what its build tools may have cached.
#[derive(Serialize, Deserialize)]
pub struct LastBuild {
    pub listing: String,
    pub started_at_ms: u64,
    /// Nothing if it was killed.
    pub ended_at_ms: Option<u64>,
    /// The latest time that any run saw. It lies in the future once the clock is set back.
    #[serde(default)]
    pub latest_ms: u64,
}

/// Why something was not saved.
pub struct SaveError(pub String);

pub struct Store<'s> {
    state: Option<&'s State>,
    top: &'s str,
}

impl<'s> Store<'s> {
    pub fn of(set: &'s CheckSet) -> Self {
        Self { state: set.project.state.as_ref(), top: &set.project.checks_dir }
    }

    fn path(&self, dir: StoreDir, name: &str) -> Option<String> {
        Some(self.state?.path(&format!("{}/{name}", dir.name)))
    }

    fn latest(&self, id: Option<&str>) -> Option<String> {
        self.path(LATEST, &name_for(&Vec::from_iter([self.top].into_iter().chain(id))))
    }

    pub fn evidence(&self, queries: &Queries<'_>, key: &Key) -> Option<Evidence> {
        records::read(queries, &self.path(EVIDENCE, &key.name())?)
    }

    /// Nothing for the evidence of an older release, or once they are pruned.
    pub fn findings(&self, queries: &Queries<'_>, evidence: &Evidence) -> Option<Findings> {
        let name = evidence.findings.as_ref()?;
        let bytes = self.bytes(queries, OUTPUT, name)?;
        Findings::parse(bytes).filter(|_| Digest::of(bytes).hex() == name)
    }

    pub fn trial(&self, queries: &Queries<'_>, name: &str) -> Option<Trial> {
        let trial = records::read::<Trial>(queries, &self.path(TRIALS, name)?);
        trial.filter(|trial| trial.version == TRIAL_VERSION)
    }

    /// Without this record the trial is only run again, so a failure is not reported.
    pub async fn save_trial(&self, session: &Session, name: &str, trial: &Trial) {
        let _ = write(session, self.path(TRIALS, name), |path| records::write(path, trial)).await;
    }

    pub fn last_run(&self, queries: &Queries<'_>, id: &str) -> Option<LastRun> {
        records::read(queries, &self.latest(Some(id))?)
    }

    pub fn last_build(&self, queries: &Queries<'_>) -> Option<LastBuild> {
        records::read(queries, &self.latest(None)?)
    }

    pub fn written(&self, queries: &Queries<'_>) -> Written {
        let bytes = self.bytes(queries, WRITTEN, &name_for(&[self.top]));
        bytes.and_then(|bytes| serde_json::from_slice(bytes).ok()).unwrap_or_default()
    }

    /// Without this record a check's own writes only make evidence stale, so a failure is not reported.
    pub async fn save_written(&self, session: &Session, written: &Written) {
        let content = json::compact(written);
        let path = self.path(WRITTEN, &name_for(&[self.top]));
        let _ = write(session, path, |path| store(path, content.as_bytes())).await;
    }

    /// The bytes as they are on disk, which may be damaged.
    pub fn bytes<'a>(&self, queries: &Queries<'a>, dir: StoreDir, name: &str) -> Option<&'a [u8]> {
        queries.read(&self.path(dir, name)?, 64 << 20).ok()?.bytes().ok()
    }

    /// Makes other runs in this project wait. Says whether this one had to.
    pub async fn lock(&self, session: &Session) -> bool {
        let Some(state) = self.state else { return false };
        let path = state.path(&format!("locks/{}", name_for(&[self.top])));
        let effect = |wait| Effect::Lock(LockEffect { path: path.clone(), wait });
        // Where no lock can be made, nothing will be kept either.
        let is_busy = session.is_busy(effect(false)).await;
        if is_busy {
            session.say("waiting for another `holdshort verify` in this project\n").await;
            let _ = session.perform(effect(true)).await;
        }
        is_busy
    }

    /// Returns their name. Evidence stands without them, so a failure is not reported.
    pub async fn save_bytes(&self, session: &Session, dir: StoreDir, bytes: &[u8]) -> String {
        let name = Digest::of(bytes).hex().to_owned();
        let _ = write(session, self.path(dir, &name), |path| store(path, bytes)).await;
        name
    }

    /// A store that cannot be written is reported once, when the evidence is saved.
    pub async fn save_build(&self, session: &Session, build: &LastBuild) {
        let _ = write(session, self.latest(None), |path| records::write(path, build)).await;
    }

    pub async fn save(
        &self,
        session: &Session,
        id: &str,
        run: &LastRun,
        evidence: &Evidence,
    ) -> Result<(), SaveError> {
        let path = self.path(EVIDENCE, &run.key.name());
        let saved = write(session, path.clone(), |path| records::write(path, evidence)).await;
        if saved.is_ok() {
            let _ = write(session, self.latest(Some(id)), |path| records::write(path, run)).await;
        } else if evidence.failure.is_some() {
            // The latest outcome counts, and removing an earlier pass needs no room on the disk.
            let _ = write(session, path, |path| Effect::Remove(vec![path.to_owned()])).await;
        }
        saved
    }

    pub async fn prune(&self, session: &Session) {
        for dir in [EVIDENCE, LATEST, WRITTEN, TRIALS, OUTPUT, LISTINGS] {
            let StoreDir { max_files, max_bytes, .. } = dir;
            let prune = |folder: &str| {
                Effect::Prune(PruneEffect { folder: folder.to_owned(), max_files, max_bytes })
            };
            let _ = write(session, self.path(dir, ""), prune).await;
        }
    }
}

fn store(path: &str, content: &[u8]) -> Effect {
    Effect::Store(StoredFile { path: path.into(), content: content.into() })
}

async fn write(
    session: &Session,
    path: Option<String>,
    effect: impl Fn(&str) -> Effect,
) -> Result<(), SaveError> {
    let path = path.ok_or_else(|| SaveError("there is no state folder".to_owned()))?;
    let folder = path::parent(&path).unwrap_or(&path);
    session.perform(effect(&path)).await.map_err(|cause| SaveError(format!("{folder}: {cause}")))
}
