//! `verify`: run each check that has no current pass, and save what it showed.

use std::rc::Rc;

use super::check_set::{CheckSet, PerCheck, per_check};
use super::check_state::{Basis, CheckState, Reader, Shown};
use super::evidence::{Evidence, LISTINGS, LastBuild, LastRun, OUTPUT, SaveError, Store};
use super::ignored::{self, CLEAN};
use super::key::Key;
use super::launch::{self, Run, Terms};
use super::mtimes::refresh_mtimes;
use super::project_state::{Drift, PreparedCheck, ProjectState};
use super::report::Verdict;
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::path;
use crate::base::summary::{command, shortened};
use crate::checks::confine::Level;
use crate::checks::policy::Check;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::wit::session::VerifyOptions;
use crate::wit::snapshots::InputSnapshot;

/// The ignored files that a run can see.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sight {
    /// There are none, or only those that this command's checks made, as they would in a clone.
    Nothing,
    Hidden,
    All,
}

/// What came of one check's turn.
enum Attempt {
    /// It had evidence already.
    Skipped,
    CannotRun(Error),
    /// With the key that it ran under.
    Ran(Box<Key>, CheckState),
}

struct Runner<'s> {
    session: &'s Session,
    set: &'s CheckSet,
    store: Store<'s>,
    project: ProjectState<'s>,
    force: bool,
    show_output: bool,
    /// When this command began to wait for another `verify`, if it had to.
    waited_since_ms: Option<u64>,
    began_at_ms: u64,
    /// The best level that may still be had. One that a launch did not get is not tried again.
    best_level: Level,
    /// Every ignored file was made by this command's checks.
    only_own_writes: bool,
    /// The last snapshot in which no modification time could mislead a build tool.
    refreshed: Option<Rc<InputSnapshot>>,
    save_error: Option<SaveError>,
}

pub async fn verify(session: &Session, options: &VerifyOptions, force: bool) -> Result<Verdict> {
    let set = CheckSet::open(session, options, None).await?;
    run(session, &set, options, force).await
}

pub async fn run(
    session: &Session,
    set: &CheckSet,
    options: &VerifyOptions,
    force: bool,
) -> Result<Verdict> {
    let store = Store::of(set);
    let asked_at_ms = session.now_ms();
    let waited = store.lock(session).await;
    let began_at_ms = session.now_ms();
    let project = ProjectState::observe(session, set, set.checks().take(1)).await?;
    if let Some(folder) = project.snapshot.crowded.as_ref().filter(|_| !set.clean) {
        session.say(format!("note: {}\n", visible(&ignored::too_many(folder)))).await;
    }
    let mut runner = Runner {
        session,
        set,
        store,
        project,
        force,
        show_output: options.show_output,
        waited_since_ms: waited.then_some(asked_at_ms),
        began_at_ms,
        best_level: Level::Isolated,
        only_own_writes: false,
        refreshed: None,
        save_error: None,
    };
    let mut attempts = Vec::new();
    for check in set.checks() {
        attempts.push(runner.attempt(check).await?);
    }
    if attempts.iter().any(|attempt| matches!(attempt, Attempt::Ran(..))) {
        runner.store.prune(session).await;
    }
    let states = runner.final_states(&attempts).await?;
    Ok(Verdict::of(set, options, states).with_save_error(runner.save_error))
}

impl<'s> Runner<'s> {
    async fn attempt(&mut self, check: &'s Check) -> Result<Attempt> {
        let session = self.session;
        let mut prepared = self.project.prepare(session, check).await?;
        if let Ok(found) = &prepared {
            if !self.force && self.is_settled(found).await? {
                return Ok(Attempt::Skipped);
            }
            prepared = match self.refresh_mtimes().await? {
                Ok(()) => self.project.prepare(session, check).await?,
                Err(error) => Err(error),
            };
        }
        match prepared {
            Ok(prepared) => self.run_check(prepared).await,
            Err(error) => Ok(Attempt::CannotRun(error)),
        }
    }

    /// A pass settles a check. So does a failure of the `verify` that this one waited for, so that
    /// both commands get their answer from one run.
    async fn is_settled(&self, prepared: &PreparedCheck<'_>) -> Result<bool> {
        let settles = |evidence: Evidence| {
            let ended_at_ms = evidence.started_at_ms + evidence.duration_ms;
            evidence.failure.is_none()
                || self.waited_since_ms.is_some_and(|since| ended_at_ms >= since)
        };
        let reader = self.reader();
        self.session
            .observe(|queries| Ok(reader.current(queries, prepared).is_some_and(settles)))
            .await
    }

    async fn refresh_mtimes(&mut self) -> Result<PerCheck<()>> {
        if self.refreshed.as_ref() == Some(&self.project.snapshot) {
            return Ok(Ok(()));
        }
        let listing = &self.project.snapshot.listing;
        match per_check(refresh_mtimes(self.session, self.set, &self.store, listing).await)? {
            Ok(true) => self.project.refresh(self.session).await?,
            Ok(false) => {}
            Err(error) => return Ok(Err(error)),
        }
        self.refreshed = Some(Rc::clone(&self.project.snapshot));
        Ok(Ok(()))
    }

    async fn run_check(&mut self, prepared: PreparedCheck<'s>) -> Result<Attempt> {
        let check = prepared.check;
        let before = Rc::clone(&self.project.snapshot);
        let has_no_ignored_files = before.ignored.is_empty() && before.crowded.is_none();
        let sight = match self.set.clean {
            _ if has_no_ignored_files || self.only_own_writes => Sight::Nothing,
            true => Sight::Hidden,
            false => Sight::All,
        };
        let last_run = self.save_listings(&prepared).await;
        let run = match per_check(self.launch(&prepared, &last_run.listing, sight).await)? {
            Ok(run) => run,
            Err(error) => return Ok(Attempt::CannotRun(error)),
        };
        if !check.unconfined {
            self.best_level = run.evidence.confinement;
        }
        let writes_last = run.evidence.confinement < Level::Isolated;
        let again = self.project.after_a_run(self.session, check, writes_last).await?;
        let after = &self.project.snapshot;
        self.only_own_writes =
            sight == Sight::Nothing && (writes_last || before.ignored == after.ignored);
        let changed = match &again {
            Ok(again) => {
                changed_during_run(self.set, (&prepared, &before), (again, after), writes_last)
            }
            Err(error) => Some(error.to_string()),
        };
        let shown = if self.show_output { Shown::Nothing } else { Shown::EndIfFailed };
        let output = shown.excerpt(&run.evidence, &run.tail);
        let basis = match changed.or(run.invalid_reason) {
            Some(reason) if !run.tampered => Basis::stale(format!("while it ran: {reason}")),
            _ => {
                self.save_evidence(&prepared, last_run, &run.evidence, sight).await;
                Basis::Evidence(run.evidence)
            }
        };
        Ok(Attempt::Ran(Box::new(prepared.key), CheckState { basis, ran: true, output }))
    }

    /// Saves what the check is about to run on, so that a later command can say what has changed.
    async fn save_listings(&self, prepared: &PreparedCheck<'_>) -> LastRun {
        let snapshot = &self.project.snapshot;
        let is_own_tool = path::contains(&self.set.project.checks_dir, &prepared.start.executable);
        LastRun {
            key: prepared.key.clone(),
            listing: self.store.save_bytes(self.session, LISTINGS, &snapshot.listing).await,
            ignored: Some(self.store.save_bytes(self.session, LISTINGS, &snapshot.ignored).await),
            own_tool: is_own_tool.then(|| prepared.check.tool().to_owned()),
        }
    }

    /// Launches the check, and records when it may have built something from `listing`.
    async fn launch(
        &self,
        prepared: &PreparedCheck<'_>,
        listing: &str,
        sight: Sight,
    ) -> Result<Run> {
        let Self { session, store, .. } = self;
        let check = prepared.check;
        let last = session.observe(|queries| Ok(store.last_build(queries))).await?;
        let mut build = LastBuild {
            listing: listing.to_owned(),
            started_at_ms: session.now_ms(),
            ended_at_ms: None,
            latest_ms: last.map_or(0, |last| last.latest_ms).max(session.now_ms()),
        };
        store.save_build(session, &build).await;
        session.say(format!("running  {}: {}\n", check.id, visible(&command(&check.argv)))).await;
        let spent_ms = session.now_ms().saturating_sub(self.began_at_ms);
        let left_ms = self.set.policy.max_total_ms.saturating_sub(spent_ms);
        let terms = Terms {
            timeout_ms: check.timeout_ms.min(left_ms),
            show_output: self.show_output,
            snapshot: &self.project.snapshot,
            hides_ignored: sight == Sight::Hidden,
            best_level: self.best_level,
        };
        let run = launch::check(session, self.set, prepared, terms).await;
        build.ended_at_ms = Some(session.now_ms());
        build.latest_ms = build.latest_ms.max(session.now_ms());
        store.save_build(session, &build).await;
        let mut run = run?;
        if !run.tail.is_empty() {
            run.evidence.output = Some(store.save_bytes(session, OUTPUT, &run.tail).await);
        }
        Ok(run)
    }

    async fn save_evidence(
        &mut self,
        prepared: &PreparedCheck<'_>,
        mut run: LastRun,
        evidence: &Evidence,
        sight: Sight,
    ) {
        let counts_for: &[&str] = match sight {
            Sight::Nothing => &[CLEAN, &prepared.ignored],
            Sight::Hidden => &[CLEAN],
            Sight::All => &[&prepared.ignored],
        };
        for ignored in counts_for {
            run.key = prepared.key.with_ignored(ignored);
            if let Err(error) =
                self.store.save(self.session, &prepared.check.id, &run, evidence).await
            {
                self.save_error.get_or_insert(error);
            }
        }
    }

    /// Looks at every check again, since one may have changed what another depends on.
    async fn final_states(&mut self, attempts: &[Attempt]) -> Result<Vec<CheckState>> {
        let checks = self.project.prepare_all(self.session).await?;
        let reader = self.reader();
        let shown = if self.show_output { Shown::All } else { Shown::EndIfFailed };
        let states = |queries: &Queries<'_>| {
            let states = attempts.iter().zip(&checks).map(|pair| match pair {
                (Attempt::CannotRun(error), _) => Basis::CannotRun(error.clone()).into(),
                (Attempt::Ran(key, state), Ok(now)) if **key == now.key || state.is_stale() => {
                    state.clone()
                }
                (Attempt::Ran(..), now) => {
                    CheckState { ran: true, ..reader.state(queries, now, shown) }
                }
                (Attempt::Skipped, now) => reader.state(queries, now, shown),
            });
            Ok(states.collect())
        };
        self.session.observe(states).await
    }

    fn reader(&self) -> Reader<'_> {
        let now_ms = self.session.now_ms();
        Reader { set: self.set, snapshot: &self.project.snapshot, now_ms, crlf: &[] }
    }
}

/// What happened to the check's inputs or tools while it ran, if anything did.
fn changed_during_run(
    set: &CheckSet,
    (old, before): (&PreparedCheck<'_>, &InputSnapshot),
    (new, after): (&PreparedCheck<'_>, &InputSnapshot),
    writes_last: bool,
) -> Option<String> {
    if old.key == new.key && before == after {
        return None;
    }
    let drift = Drift::between(old.check.coverage(), &before.listing, &after.listing);
    let mut phrases = drift.phrases();
    phrases.extend(old.key.differences(&new.key).map(str::to_owned));
    if !drift.added.is_empty() {
        phrases.push("if the check makes such files, ignore or exclude them".to_owned());
    }
    if old.key.ignored != new.key.ignored {
        phrases.extend(Drift::of_ignored(set, old.check, &before.ignored, &after.ignored));
        phrases.push("if no check reads such files, name them in `exclude`".to_owned());
    } else if set.clean && !writes_last {
        let unhidden = ignored::unhidden(before, after);
        if !unhidden.is_empty() {
            phrases.push(format!("added {} (ignored)", shortened(&unhidden)));
        }
    }
    (old.key != new.key || !phrases.is_empty()).then(|| phrases.join("; "))
}
