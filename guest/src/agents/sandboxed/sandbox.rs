//! One project's sandbox, and the effects that reach it.

use super::record::Record;
use crate::agents::active_rules::ActiveRules;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::{contains, join};
use crate::commands::rules::Rules;
use crate::io::queries::Queries;
use crate::io::session::{Session, needed};
use crate::project::Project;
use crate::project::checkout::{Checkout, pointer};
use crate::project::store::{State, name_for};
use crate::sandbox::{self, LINUX, availability, home};
use crate::wit::effects::{Effect, StoredFile};
use crate::wit::sandbox::{Activity, Found, Holder, SandboxEffect, SandboxOutcome, Search};

/// Starting again costs a few milliseconds, so it need not linger.
const IDLE_MS: u32 = 30_000;
const SWEEP_MS: u32 = 15_000;
const RECORD: &str = "record.json";
const MAX_RECORD_BYTES: u32 = 64 << 20;

pub struct Sandbox<'s> {
    pub session: &'s Session,
    pub project: Project,
    pub state: State,
    pub rules: Rules,
    /// Real paths: its folder in the state folder, the user's home, and the repository's git folder.
    pub folder: String,
    pub home: Option<String>,
    pub git_folder: Option<String>,
    pub was_available: Option<bool>,
}

pub fn fault(cause: &str) -> Error {
    Error::new("the sandbox", cause, "fix that, or run `holdshort sandbox stop` and try again")
        .of_kind(ErrorKind::Environment)
}

fn unavailable(cause: &str, fix: &str) -> Error {
    Error::new("the sandbox cannot start, so nothing ran", cause, fix)
        .of_kind(ErrorKind::Environment)
}

impl<'s> Sandbox<'s> {
    /// That of the project around the session's folder.
    pub async fn find(session: &'s Session) -> Result<Self> {
        if session.platform() != LINUX {
            return Err(unavailable(
                "only Linux has one",
                "on Windows, use WSL 2; on macOS, a Linux container or VM",
            ));
        }
        session.context.runtime.require_supported()?;
        let find = |queries: &Queries<'_>| {
            let was_available = availability::recorded(queries, LINUX).ok().flatten();
            let rules =
                ActiveRules::around(queries, LINUX, &session.folder).map(|active| active.rules);
            let project = needed("the project", Project::around(queries, LINUX, &session.folder))?;
            let state = project.state.clone();
            let state = state.ok_or_else(|| {
                unavailable("there is no state folder", "set HOME to an absolute path")
            })?;
            let folder = sandbox::folder_of(&state, &project.root);
            let git_folder =
                project.checkout.as_ref().and_then(|checkout| git_folder(queries, checkout));
            let folder = needed(&folder, queries.resolve(&folder))?.path.clone();
            let home = home::real(queries).map(str::to_owned);
            Ok(Self {
                session,
                project,
                state,
                rules: rules?,
                folder,
                home,
                git_folder,
                was_available,
            })
        };
        session.observe(find).await
    }

    pub async fn perform(&self, effect: SandboxEffect) -> Result<SandboxOutcome> {
        match self.session.sandbox(effect).await.map_err(|cause| fault(&cause))? {
            SandboxOutcome::Unavailable(reason) => {
                availability::record(self.session, &self.state, false).await;
                let fix = "it needs Linux 5.19 with Landlock, and an administrator can allow user namespaces \
                    (Ubuntu: an AppArmor profile with `userns`; Docker: a seccomp profile that allows them)";
                Err(unavailable(&reason, fix))
            }
            outcome => Ok(outcome),
        }
    }

    pub async fn open(&self) -> Result<Activity> {
        let (root, rules) = (&self.project.root, &self.rules);
        if root.as_str() == "/" || self.home.as_ref().is_some_and(|home| contains(root, home)) {
            let cause = format!("the project would be {root}, which holds your whole home folder");
            return Err(unavailable(
                &cause,
                "go to a project's own folder, or run `git init` in it",
            ));
        }
        // A process that was started under other rules must not outlast them.
        let (settings, paths) = (&rules.sandbox, &rules.paths);
        let terms = (
            settings.network,
            &settings.ports,
            &settings.show,
            &paths.read,
            &paths.write,
            &paths.secret,
        );
        self.activity(SandboxEffect::Open(Holder {
            folder: self.folder.clone(),
            project: root.to_string(),
            identity: name_for(&[crate::PLANNER_DIGEST, &format!("{terms:?}")]),
            network: settings.network,
            ports: settings.ports.clone(),
            idle_ms: IDLE_MS,
            sweep_ms: SWEEP_MS,
        }))
        .await
    }

    pub async fn look(&self) -> Result<Activity> {
        self.activity(SandboxEffect::Look(self.folder.clone())).await
    }

    /// Whether none of its processes has run since the latest sweep. What is new is then the user's.
    pub async fn has_slept(&self, record: &Record) -> Result<bool> {
        Ok(record.asleep.is_some() && self.look().await?.asleep == record.asleep)
    }

    pub async fn stop(&self) -> Result<Activity> {
        self.activity(SandboxEffect::Stop(self.folder.clone())).await
    }

    pub async fn release(&self) {
        let _ = self.session.sandbox(SandboxEffect::Release).await;
    }

    async fn activity(&self, effect: SandboxEffect) -> Result<Activity> {
        match self.perform(effect).await? {
            SandboxOutcome::Activity(activity) => Ok(activity),
            _ => Err(Error::protocol()),
        }
    }

    pub async fn search(&self, search: Search) -> Result<Vec<Found>> {
        let root = search.root.clone();
        match self.session.sandbox(SandboxEffect::Search(search)).await {
            Ok(SandboxOutcome::Found(found)) => Ok(found),
            Ok(_) => Err(Error::protocol()),
            Err(cause) => Err(Error::new(root, cause, "work in a smaller folder")),
        }
    }

    /// Read it, and save it, only while the lock is held.
    pub async fn record(&self) -> Result<Record> {
        let path = join(&self.folder, RECORD);
        let read = |queries: &Queries<'_>| {
            let file = queries.read(&path, MAX_RECORD_BYTES).ok();
            Ok(Record::read(file.and_then(|file| file.bytes().ok()).unwrap_or_default()))
        };
        self.session.observe(read).await
    }

    pub async fn save(&self, record: &mut Record) -> Result<()> {
        match record.changed() {
            Some(content) => self.store(&join(&self.folder, RECORD), content).await,
            None => Ok(()),
        }
    }

    pub async fn store(&self, path: &str, content: Vec<u8>) -> Result<()> {
        let stored = self
            .session
            .perform(Effect::Store(StoredFile { path: path.to_owned(), content }))
            .await;
        stored.map_err(|cause| {
            Error::new(path, cause, "make room, or make it writable")
                .of_kind(ErrorKind::Environment)
        })
    }

    /// Whether a real path lies in the project or its git folder.
    pub fn holds(&self, path: &str) -> bool {
        contains(&self.project.root, path)
            || self.git_folder.as_ref().is_some_and(|folder| contains(folder, path))
    }
}

/// Any folder can claim another repository's, and would get to write it. So that must point back.
fn git_folder(queries: &Queries<'_>, checkout: &Checkout) -> Option<String> {
    let Checkout { top, common, .. } = checkout;
    let points_back = || {
        let own = pointer(queries, LINUX, top, ".git", "gitdir: ").ok()??;
        let as_worktree =
            Checkout::linked(queries, LINUX, own).ok().flatten().filter(|_| contains(common, own));
        let as_submodule =
            super::harmless::worktree_of(queries, own).filter(|_| common.as_str() == own);
        as_worktree.or(as_submodule)
    };
    (contains(top, common) || points_back() == Some(top)).then(|| common.to_string())
}
