//! The evidence store: the latest outcome for each key, with what explains it.

use serde::{Deserialize, Serialize};

use super::ignored::Written;
use super::job::Job;
use super::key::Key;
use crate::base::digest::Digest;
use crate::checks::confine::Level;
use crate::io::queries::Queries;
use crate::io::session::{BUSY, Flow, Steps};
use crate::json;
use crate::project::records;
use crate::project::store::State;
use crate::project::store::name_for;
use crate::wit::steps::{LockOrder, Order, PruneOrder, StoredFile};

/// A folder of the store, and the files and bytes that it is pruned to.
#[derive(Clone, Copy)]
pub struct Shelf(&'static str, u32, u64);

const EVIDENCE: Shelf = Shelf("evidence", 20_000, 16 << 20);
/// Each check's and each project's latest run.
const LATEST: Shelf = Shelf("latest", 10_000, 16 << 20);
/// For each project, the ignored files that its checks wrote.
const WRITTEN: Shelf = Shelf("written", 500, 256 << 20);
/// These two are named by their digests.
pub const OUTPUT: Shelf = Shelf("output", 2_000, 128 << 20);
pub const LISTINGS: Shelf = Shelf("inputs", 500, 256 << 20);

#[derive(Clone, Serialize, Deserialize)]
pub struct Evidence {
    /// Nothing for a pass.
    pub failure: Option<String>,
    pub started_at_ms: u64,
    pub duration_ms: u64,
    pub confinement: Level,
    /// The name of the kept end of its output.
    pub output: Option<String>,
    pub output_bytes: u64,
}

/// What a check last ran on.
#[derive(Serialize, Deserialize)]
pub struct LastRun {
    pub key: Key,
    pub listing: String,
    /// The listing of the ignored files.
    pub ignored: Option<String>,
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

/// Why something was not kept.
pub type Lost = Option<String>;

pub struct Store<'j> {
    state: Option<&'j State>,
    top: &'j str,
}

impl<'j> Store<'j> {
    pub fn of(job: &'j Job) -> Self {
        Self { state: job.project.state.as_ref(), top: &job.project.checks_dir }
    }

    fn path(&self, Shelf(folder, ..): Shelf, name: &str) -> Option<String> {
        Some(self.state?.path(&format!("{folder}/{name}")))
    }

    fn latest(&self, id: Option<&str>) -> Option<String> {
        self.path(LATEST, &name_for(&Vec::from_iter([self.top].into_iter().chain(id))))
    }

    pub fn evidence(&self, queries: &Queries<'_>, key: &Key) -> Option<Evidence> {
        records::read(queries, &self.path(EVIDENCE, &key.name())?)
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

    pub fn keep_written(&self, steps: &mut Steps<'_>, written: &Written) -> Flow<Lost> {
        write(steps, self.path(WRITTEN, &name_for(&[self.top])), |path| {
            Order::Store(StoredFile { path: path.into(), content: json::compact(written).into() })
        })
    }

    /// The bytes as they are on disk, which may be damaged.
    pub fn bytes<'a>(&self, queries: &Queries<'a>, shelf: Shelf, name: &str) -> Option<&'a [u8]> {
        queries.read(&self.path(shelf, name)?, 64 << 20).ok()?.bytes().ok()
    }

    /// Makes other runs in this project wait. Says whether this one had to.
    pub fn lock(&self, steps: &mut Steps<'_>) -> Flow<bool> {
        let Some(state) = self.state else { return Ok(false) };
        let path = state.path(&format!("locks/{}", name_for(&[self.top])));
        let order = |wait| Order::Lock(LockOrder { path: path.clone(), wait });
        // Where no lock can be made, nothing will be kept either.
        let is_busy = steps.carry_out(|| order(false))? == Err(BUSY);
        if is_busy {
            steps.say("waiting for another `holdshort verify` in this project\n")?;
            let _ = steps.carry_out(|| order(true))?;
        }
        Ok(is_busy)
    }

    /// Returns their name. Evidence stands without them, so a failure is not reported.
    pub fn keep_bytes(&self, steps: &mut Steps<'_>, shelf: Shelf, bytes: &[u8]) -> Flow<String> {
        let name = Digest::of(bytes).hex().to_owned();
        let store =
            |path: &str| Order::Store(StoredFile { path: path.into(), content: bytes.into() });
        write(steps, self.path(shelf, &name), store)?;
        Ok(name)
    }

    pub fn keep_build(&self, steps: &mut Steps<'_>, build: &LastBuild) -> Flow<Lost> {
        write(steps, self.latest(None), |path| records::write(path, build))
    }

    pub fn keep(
        &self,
        steps: &mut Steps<'_>,
        id: &str,
        run: &LastRun,
        evidence: &Evidence,
    ) -> Flow<Lost> {
        let path = self.path(EVIDENCE, &run.key.name());
        let lost = write(steps, path.clone(), |path| records::write(path, evidence))?;
        if lost.is_none() {
            write(steps, self.latest(Some(id)), |path| records::write(path, run))?;
        } else if evidence.failure.is_some() {
            // The latest outcome counts, and removing an earlier pass needs no room on the disk.
            write(steps, path, |path| Order::Remove(vec![path.to_owned()]))?;
        }
        Ok(lost)
    }

    pub fn prune(&self, steps: &mut Steps<'_>) -> Flow<()> {
        for shelf @ Shelf(_, max_files, max_bytes) in [EVIDENCE, LATEST, WRITTEN, OUTPUT, LISTINGS]
        {
            write(steps, self.path(shelf, ""), |folder| {
                Order::Prune(PruneOrder { folder: folder.to_owned(), max_files, max_bytes })
            })?;
        }
        Ok(())
    }
}

fn write(steps: &mut Steps<'_>, path: Option<String>, order: impl Fn(&str) -> Order) -> Flow<Lost> {
    let Some(path) = path else { return Ok(Some("there is no state folder".to_owned())) };
    let folder = crate::base::path::parent(&path).unwrap_or(&path);
    Ok(steps.carry_out(|| order(&path))?.err().map(|cause| format!("{folder}: {cause}")))
}
