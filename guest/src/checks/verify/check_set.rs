//! The checks that `verify` or `status` is asked about, from a policy that the user has seen.

use serde::{Deserialize, Serialize};

use super::commit;
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path;
use crate::checks::confine::Level;
use crate::checks::expected::check_expected;
use crate::checks::policy::{self, Check, Policy, Source};
use crate::checks::{settings, snapshot};
use crate::document::kind::Kind;
use crate::io::queries::{NoFact, Queries};
use crate::io::session::{Session, needed};
use crate::project::{CHECKS, Project, TO_TURN_OFF};
use crate::wit::session::VerifyOptions;
use crate::wit::snapshots::{InputSnapshot, SnapshotEffect};
use crate::wit::types::{Document, ReadFailure, Style};

pub struct CheckSet {
    pub project: Project,
    /// The policy, as it was read.
    pub document: Document,
    pub policy: Policy,
    /// The object id of `--commit`.
    pub commit: Option<String>,
    /// The user accepts checks that run with all their rights.
    pub unconfined: bool,
    /// Only a run that could see no ignored file counts.
    pub clean: bool,
    /// Whether a file that looks unchanged is read all the same.
    rereads: bool,
    /// For an agent's Stop, what to hold the session to from here on.
    pub held: Option<HeldPolicy>,
    /// The policy is the project's file, and no copy that stands in for it.
    pub is_on_disk: bool,
    /// Indices into the policy's checks.
    chosen: Vec<usize>,
}

/// The policy that a session answers to. Both fields are digests in hex.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldPolicy {
    policy: String,
    /// Of the policy that was last trusted then.
    latest: String,
}

/// Which policy and settings count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Admit<'h> {
    Any,
    Trusted,
    /// In place of a file that is not trusted, the copy that last was.
    TrustedCopy(Option<&'h HeldPolicy>),
}

impl CheckSet {
    pub async fn open(
        session: &Session,
        options: &VerifyOptions,
        revision: Option<&str>,
    ) -> Result<Self> {
        Self::read(session, options, revision, Admit::Trusted).await
    }

    /// For an agent's Stop, which no edit of the files may get around. It has only the required checks.
    pub async fn open_as_trusted(session: &Session, held: Option<&HeldPolicy>) -> Result<Self> {
        let options = &VerifyOptions::about_all(Style::Text);
        let mut set = Self::read(session, options, None, Admit::TrustedCopy(held)).await?;
        set.chosen
            .retain(|&index| set.policy.checks.get(index).is_some_and(|check| check.required));
        Ok(set)
    }

    /// For a command that launches nothing, and so needs neither trust nor settings.
    pub async fn open_untrusted(
        session: &Session,
        options: &VerifyOptions,
        revision: Option<&str>,
    ) -> Result<Self> {
        Self::read(session, options, revision, Admit::Any).await
    }

    async fn read(
        session: &Session,
        options: &VerifyOptions,
        revision: Option<&str>,
        admit: Admit<'_>,
    ) -> Result<Self> {
        let may_launch = admit != Admit::Any;
        let project = Project::find(session).await?;
        let mut commit = None;
        let mut committed = None;
        if let Some(revision) = revision {
            let id = commit.insert(commit::resolve(session, &project, revision).await?);
            committed = commit::policy(session, &project, id).await?;
        }
        let is_pinned = options.expect_policy.is_some();
        if options.unconfined && !is_pinned {
            let fix = "run `holdshort trust --unconfined`, or give --expect-policy too";
            return Err(Error::new("--unconfined", "only CI takes it here", fix));
        }
        let needs_trust = may_launch && !is_pinned;
        let (document, policy, unconfined, held, is_on_disk) = session
            .observe(|queries| {
                let files = TrustedFiles { queries, project: &project, needs_trust, admit };
                let document = committed.clone().map_or_else(|| files.read(CHECKS), Ok)?;
                let (document, held) = files.hold(document);
                let is_on_disk = queries.read(&project.path(CHECKS), MAX_BYTES) == Ok(&document);
                files.admit(CHECKS, &document, "--expect-policy", &options.expect_policy)?;
                let mut policy = policy::read(&document)
                    .map_err(|rejection| Error::rejected(CHECKS, &rejection))?;
                refuse_controls(&policy)?;
                if may_launch && policy.needs_settings() {
                    let path = settings::DEFAULT_PATH;
                    let document = files.read(path)?;
                    files.admit(path, &document, "--expect-settings", &options.expect_settings)?;
                    settings::merge(&mut policy, &document, session.platform())?;
                }
                let trust = project.trust.as_ref().filter(|_| needs_trust);
                let unconfined =
                    trust.map_or(options.unconfined, |trust| trust.allows_unconfined(queries));
                Ok((document, policy, unconfined, held, is_on_disk))
            })
            .await?;
        let chosen = choose(&policy, &options.ids)?;
        let clean = options.clean || commit.is_some();
        Ok(Self {
            project,
            document,
            policy,
            commit,
            unconfined,
            clean,
            held,
            is_on_disk,
            rereads: false,
            chosen,
        })
    }

    #[must_use]
    pub fn reading_every_byte(self, rereads: bool) -> Self {
        Self { rereads, ..self }
    }

    pub async fn snapshot(&self, session: &Session) -> Result<InputSnapshot> {
        match session.snapshot(self.snapshot_effect()).await {
            Err(error) if self.policy.source == Source::Git => {
                Err(self.blame_for_git(session, error).await)
            }
            taken => taken,
        }
    }

    /// Git fails both when the repository is damaged and when git itself is missing or broken. Only
    /// the second keeps it from printing its version.
    pub async fn blame_for_git(&self, session: &Session, error: Error) -> Error {
        let may_be_git =
            self.project.checkout.is_some() && error.kinds().all(|kind| kind == ErrorKind::Invalid);
        if may_be_git && session.git(&self.project.checks_dir, &["version"]).await.is_err() {
            return error.of_kind(ErrorKind::MissingTool);
        }
        error
    }

    fn snapshot_effect(&self) -> SnapshotEffect {
        let state = self.project.state.as_ref().map(|state| state.path(""));
        let state = state.as_deref().and_then(|state| path::parent(state.trim_end_matches('/')));
        SnapshotEffect {
            target: self.project.checks_dir.to_string(),
            config: CHECKS.to_owned(),
            policy: self.document.clone(),
            commit: self.commit.clone(),
            cache: (!self.rereads)
                .then(|| snapshot::cache(&self.project, &self.document))
                .flatten(),
            own_folder: state
                .and_then(|state| Some(path::below(&self.project.checks_dir, state)?.to_owned())),
        }
    }

    /// The least confinement under which a check may run, and its evidence counts. A `versions`
    /// command is no check.
    pub fn least_level(&self, check: Option<&Check>) -> Level {
        if self.unconfined || check.is_some_and(|check| check.unconfined) {
            Level::None
        } else {
            self.policy.confine.level
        }
    }

    /// In the policy's order.
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.chosen.iter().filter_map(|&index| self.policy.checks.get(index))
    }
}

impl VerifyOptions {
    pub fn about_all(style: Style) -> Self {
        Self {
            ids: Vec::new(),
            style,
            show_output: false,
            expect_policy: None,
            expect_settings: None,
            unconfined: false,
            clean: false,
        }
    }
}

pub fn refuse_controls(policy: &Policy) -> Result<()> {
    let cause = "it has required_controls, which only a governance report can verify";
    let refuse = || {
        Error::new(CHECKS, cause, "use `holdshort checks complete`").of_kind(ErrorKind::Untrusted)
    };
    policy.required_controls.is_empty().then_some(()).ok_or_else(refuse)
}

fn choose(policy: &Policy, ids: &[String]) -> Result<Vec<usize>> {
    let known = Vec::from_iter(policy.checks.iter().map(|check| check.id.as_str()));
    if let Some(id) = ids.iter().find(|id| !known.contains(&id.as_str())) {
        return Err(Error::new(id, "no such check", format!("name any of {}", known.join(", "))));
    }
    let is_chosen = |id: &str| ids.is_empty() || ids.iter().any(|chosen| chosen == id);
    Ok(known.iter().enumerate().filter(|(_, id)| is_chosen(id)).map(|(index, _)| index).collect())
}

/// Lets a file count only if it is trusted, or pinned by a digest that is kept elsewhere.
struct TrustedFiles<'a, 'q> {
    queries: &'a Queries<'q>,
    project: &'a Project,
    needs_trust: bool,
    admit: Admit<'a>,
}

impl TrustedFiles<'_, '_> {
    fn read(&self, path: &str) -> Result<Document> {
        let read = self.queries.read(&self.project.path(path), MAX_BYTES);
        if let Some(trust) =
            self.project.trust.as_ref().filter(|_| matches!(self.admit, Admit::TrustedCopy(_)))
            && !read
                .is_ok_and(|file| file.bytes().is_ok_and(|bytes| trust.covers(self.queries, bytes)))
        {
            let copy = needed(path, trust.latest(self.queries, path, MAX_BYTES));
            if let Some(copy) = copy.map_err(|error| error.of_kind(ErrorKind::Environment))? {
                return Ok(copy.clone());
            }
        }
        let fix = match read {
            Err(NoFact::Failed(ReadFailure::NotFound)) if self.was_trusted(path) => TO_TURN_OFF,
            Err(NoFact::Failed(ReadFailure::NotFound)) if path == CHECKS => {
                "run `holdshort checks add test -- COMMAND`, and then `holdshort trust`"
            }
            Err(NoFact::Failed(ReadFailure::NotFound)) => {
                "formats 1 and 2 need it; write it and run `holdshort trust`, or move to format 3"
            }
            read => return needed(path, read).cloned(),
        };
        Err(Error::new(path, format_args!("not found in {}", self.project.checks_dir), fix)
            .of_kind(ErrorKind::Untrusted))
    }

    /// Every policy that was ever trusted stays so, and git can bring one back. So a session keeps its
    /// policy until the user trusts another, or the file is the latest that they trusted.
    fn hold(&self, found: Document) -> (Document, Option<HeldPolicy>) {
        let (Admit::TrustedCopy(held), Some(trust)) = (self.admit, &self.project.trust) else {
            return (found, None);
        };
        let Ok(Some(latest)) = trust.latest(self.queries, CHECKS, MAX_BYTES) else {
            return (found, None);
        };
        let hex = |file: &Document| Digest::of(file.bytes().unwrap_or_default()).hex().to_owned();
        let document = match held {
            None => &found,
            Some(held) if held.latest != hex(latest) => latest,
            Some(_) if self.queries.read(&self.project.path(CHECKS), MAX_BYTES) == Ok(latest) => {
                latest
            }
            Some(held) => trust.approved(self.queries, &held.policy, MAX_BYTES).unwrap_or(latest),
        };
        (document.clone(), Some(HeldPolicy { policy: hex(document), latest: hex(latest) }))
    }

    fn admit(
        &self,
        path: &str,
        document: &Document,
        flag: &str,
        expected: &Option<String>,
    ) -> Result<()> {
        let bytes = document.bytes().map_err(|failure| Error::unread(path, failure))?;
        check_expected(flag, expected.as_deref(), path, Digest::of(bytes))?;
        if !self.needs_trust || self.project.checks_trust()?.covers(self.queries, bytes) {
            return Ok(());
        }
        let cause = if self.was_trusted(path) {
            "it has changed since it was trusted"
        } else {
            "it is not trusted"
        };
        Err(Error::new(path, cause, "run `holdshort trust` to read it and accept it")
            .of_kind(ErrorKind::Untrusted))
    }

    fn was_trusted(&self, path: &str) -> bool {
        let copy =
            self.project.trust.as_ref().map(|trust| trust.latest(self.queries, path, MAX_BYTES));
        matches!(copy, Some(Ok(Some(_))))
    }
}

/// The settings have the same bound.
const MAX_BYTES: u32 = Kind::CheckPolicy.limits().bytes;

/// A result for one check. The error says why it cannot run.
pub type PerCheck<T> = Result<T>;

/// Keeps an error for the one check that it concerns, unless it must end the command.
pub fn per_check<T>(result: Result<T>) -> Result<PerCheck<T>> {
    let ends_the_command = |kind| matches!(kind, ErrorKind::Cancelled | ErrorKind::Protocol);
    match result {
        Err(error) if error.kinds().any(ends_the_command) => Err(error),
        result => Ok(result),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cancellation_and_a_broken_host_end_the_command() {
        let of_kind = |kind| per_check::<()>(Err(Error::new("a", "b", "c").of_kind(kind)));
        for kind in [ErrorKind::Invalid, ErrorKind::MissingTool, ErrorKind::Environment] {
            assert!(matches!(of_kind(kind), Ok(Err(_))));
        }
        for kind in [ErrorKind::Cancelled, ErrorKind::Protocol] {
            assert!(of_kind(kind).is_err());
        }
    }
}
