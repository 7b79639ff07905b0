//! `verify`: run each check that has no current pass, and save what it showed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use super::check_set::{CheckSet, PerCheck, per_check};
use super::check_state::{Basis, CheckState, Discarded, Reader, Shown};
use super::evidence::{Evidence, LISTINGS, LastBuild, LastRun, OUTPUT, SaveError, Store, Trial};
use super::ignored::{self, CLEAN};
use super::key::Key;
use super::launch::{self, Run, Terms};
use super::mtimes::refresh_mtimes;
use super::project_state::{Drift, PreparedCheck, ProjectState};
use super::report::Verdict;
use super::secrets::Secrets;
use super::waves;
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::path;
use crate::base::summary::{command, shortened};
use crate::checks::confine::Level;
use crate::checks::policy::Check;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::io::task::{apart, join_limited};
use crate::json;
use crate::wit::session::VerifyOptions;
use crate::wit::snapshots::InputSnapshot;
use crate::wit::types::Platform;

const DEFAULT_JOBS: u32 = 4;

/// The ignored files that a run can see.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sight {
    /// There are none, or only those that this command's checks made, as they would in a clone.
    Nothing,
    Hidden,
    All,
}

/// What came of the turn of a check that had no evidence yet.
enum Attempt {
    CannotRun(Error),
    /// With the key that it ran under.
    Ran(Box<Key>, Box<CheckState>),
}

struct Runner<'s> {
    session: &'s Session,
    set: &'s CheckSet,
    store: Store<'s>,
    project: ProjectState<'s>,
    force: bool,
    jobs: usize,
    show_output: bool,
    failures_since_ms: Option<u64>,
    began_at_ms: u64,
    /// The best level that may still be had. One that a launch did not get is not tried again.
    best_level: Level,
    /// Every ignored file was made by this command's checks.
    only_own_writes: bool,
    /// The last snapshot in which no modification time could mislead a build tool.
    refreshed: Option<Rc<InputSnapshot>>,
    save_error: Option<SaveError>,
    /// These two are by the checks' ids.
    attempts: BTreeMap<&'s str, Attempt>,
    announced: RefCell<BTreeSet<&'s str>>,
}

/// Which checks are run again, and how many at once.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    /// Even those that have passed.
    pub force: bool,
    pub jobs: Option<u32>,
    /// A failure that ended at this time or later counts, as a pass does.
    pub failures_since_ms: Option<u64>,
}

pub async fn verify(session: &Session, options: &VerifyOptions, pace: Pace) -> Result<Verdict> {
    let set = CheckSet::open(session, options, None).await?.reading_every_byte(pace.force);
    Ok(run(session, &set, options, pace).await?.0)
}

/// Also gives the project as it was after the last run.
pub async fn run<'s>(
    session: &'s Session,
    set: &'s CheckSet,
    options: &VerifyOptions,
    Pace { force, jobs, failures_since_ms }: Pace,
) -> Result<(Verdict, ProjectState<'s>)> {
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
        jobs: jobs.unwrap_or(DEFAULT_JOBS).max(1) as usize,
        show_output: options.show_output,
        failures_since_ms: failures_since_ms.or(waited.then_some(asked_at_ms)),
        began_at_ms,
        best_level: Level::Isolated,
        only_own_writes: false,
        refreshed: None,
        save_error: None,
        attempts: BTreeMap::new(),
        announced: RefCell::default(),
    };
    let mut waiting = VecDeque::from_iter(set.checks());
    while !waiting.is_empty() {
        let wave = apart(runner.next_wave(&mut waiting)).await?;
        for check in runner.attempt(&wave).await? {
            runner.attempt(&[check]).await?;
        }
    }
    if runner.attempts.values().any(|attempt| matches!(attempt, Attempt::Ran(..))) {
        runner.store.prune(session).await;
    }
    let states = apart(runner.final_states()).await?;
    Ok((Verdict::of(set, options, states).with_save_error(runner.save_error), runner.project))
}

impl<'s> Runner<'s> {
    /// Takes checks from `waiting` for as long as they can run side by side, and leaves out those
    /// that need not run or cannot.
    async fn next_wave(&mut self, waiting: &mut VecDeque<&'s Check>) -> Result<Vec<&'s Check>> {
        let may_share = self.jobs > 1
            && self.best_level == Level::Isolated
            && self.session.platform() == Platform::Linux;
        let confine = &self.set.policy.confine;
        let mut wave = Vec::<&Check>::new();
        while let Some(check) = waiting.pop_front_if(|check| {
            wave.iter().all(|other| may_share && waves::are_apart(confine, check, other))
        }) {
            match self.project.prepare(self.session, check).await? {
                Ok(prepared) if !self.force && self.is_settled(&prepared).await? => {}
                // An earlier check of the wave may make what this one lacks.
                Err(_) if !wave.is_empty() => {
                    waiting.push_front(check);
                    break;
                }
                Err(error) => _ = self.attempts.insert(&check.id, Attempt::CannotRun(error)),
                Ok(_) => wave.push(check),
            }
        }
        Ok(wave)
    }

    /// Runs the checks of a wave. Gives back those that must be tried again, each alone.
    async fn attempt(&mut self, wave: &[&'s Check]) -> Result<Vec<&'s Check>> {
        let mut ready = Vec::new();
        for &check in wave {
            let prepared = match self.refresh_mtimes().await? {
                Ok(()) => self.project.prepare(self.session, check).await?,
                Err(error) => Err(error),
            };
            match prepared {
                Ok(prepared) => ready.push(prepared),
                Err(error) => _ = self.attempts.insert(&check.id, Attempt::CannotRun(error)),
            }
        }
        if ready.is_empty() { Ok(Vec::new()) } else { self.run_wave(ready).await }
    }

    /// A pass settles a check. So does a failure of the `verify` that this one waited for, so that
    /// both commands get their answer from one run.
    async fn is_settled(&self, prepared: &PreparedCheck<'_>) -> Result<bool> {
        let settles = |evidence: Evidence| {
            let ended_at_ms = evidence.started_at_ms + evidence.duration_ms;
            evidence.failure.is_none()
                || self.failures_since_ms.is_some_and(|since| ended_at_ms >= since)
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

    async fn run_wave(&mut self, wave: Vec<PreparedCheck<'s>>) -> Result<Vec<&'s Check>> {
        let before = Rc::clone(&self.project.snapshot);
        let has_no_ignored_files = before.ignored.is_empty() && before.crowded.is_none();
        let sight = match self.set.clean {
            _ if has_no_ignored_files || self.only_own_writes => Sight::Nothing,
            true => Sight::Hidden,
            false => Sight::All,
        };
        // What they run on is saved, so that a later command can say what has changed.
        let listing = self.store.save_bytes(self.session, LISTINGS, &before.listing).await;
        let ignored = self.store.save_bytes(self.session, LISTINGS, &before.ignored).await;
        let is_alone = wave.len() == 1;
        let launched = apart(self.launch_all(&wave, &listing, sight)).await?;

        let mut runs = Vec::new();
        let mut again = Vec::new();
        for (prepared, run) in wave.into_iter().zip(launched) {
            let check = prepared.check;
            match per_check(run)? {
                Err(error) if is_alone => {
                    self.attempts.insert(&check.id, Attempt::CannotRun(error));
                }
                Ok(run) if is_alone || !waves::may_have_missed(self.set, check, &run) => {
                    runs.push((prepared, run));
                }
                // Mostly the machine does not isolate, and then nothing was started.
                Ok(_) | Err(_) => again.push(check),
            }
        }
        let Some(level) = runs.first().map(|(_, run)| run.evidence.confinement) else {
            return Ok(again);
        };
        let checks = Vec::from_iter(runs.iter().map(|(prepared, _)| prepared.check));
        if checks.iter().any(|check| !check.unconfined) {
            self.best_level = level;
        }
        let writes_last = level < Level::Isolated;
        apart(self.project.after_a_run(self.session, &checks, writes_last)).await?;
        self.only_own_writes = sight == Sight::Nothing
            && (writes_last || before.ignored == self.project.snapshot.ignored);
        for (prepared, run) in runs {
            let top = &self.set.project.checks_dir;
            let is_own_tool = path::contains(top, &prepared.start.executable);
            let last_run = LastRun {
                key: prepared.key.clone(),
                listing: listing.clone(),
                ignored: Some(ignored.clone()),
                own_tool: is_own_tool.then(|| prepared.check.tool().to_owned()),
            };
            apart(self.conclude(prepared, run, last_run, &before, sight)).await?;
        }
        Ok(again)
    }

    /// Launches the checks, and records when they may have built something from `listing`.
    async fn launch_all(
        &self,
        wave: &[PreparedCheck<'s>],
        listing: &str,
        sight: Sight,
    ) -> Result<Vec<Result<Run>>> {
        let Self { session, store, .. } = self;
        let secrets = Secrets::read(session, self.set, &self.project.snapshot).await?;
        let last = session.observe(|queries| Ok(store.last_build(queries))).await?;
        let mut build = LastBuild {
            listing: listing.to_owned(),
            started_at_ms: session.now_ms(),
            ended_at_ms: None,
            latest_ms: last.map_or(0, |last| last.latest_ms).max(session.now_ms()),
        };
        store.save_build(session, &build).await;
        let is_alone = wave.len() == 1;
        let launches = wave.iter().map(|prepared| self.launch(prepared, is_alone, &secrets, sight));
        let runs = join_limited(self.jobs, launches).await;
        build.ended_at_ms = Some(session.now_ms());
        build.latest_ms = build.latest_ms.max(session.now_ms());
        store.save_build(session, &build).await;
        Ok(runs)
    }

    async fn launch(
        &self,
        prepared: &PreparedCheck<'s>,
        is_alone: bool,
        secrets: &Secrets,
        sight: Sight,
    ) -> Result<Run> {
        let Self { session, set, .. } = self;
        let check = prepared.check;
        if self.announced.borrow_mut().insert(&check.id) {
            let line = format!("running  {}: {}\n", check.id, visible(&command(&check.argv)));
            session.say(line).await;
        }
        let spent_ms = session.now_ms().saturating_sub(self.began_at_ms);
        let left_ms = set.policy.max_total_ms.saturating_sub(spent_ms);
        let others_keep = waves::others_keep(&set.policy.confine, check);
        let terms = Terms {
            timeout_ms: check.timeout_ms.min(left_ms),
            show_output: self.show_output,
            snapshot: &self.project.snapshot,
            hides_ignored: sight == Sight::Hidden,
            best_level: self.best_level,
            others_keep: (!is_alone).then_some(&others_keep[..]),
            secrets,
            variant: None,
        };
        launch::check(session, set, prepared, terms).await
    }

    /// Keeps a run as evidence, unless what it depends on has changed since `before`.
    async fn conclude(
        &mut self,
        prepared: PreparedCheck<'s>,
        run: Run,
        last_run: LastRun,
        before: &InputSnapshot,
        sight: Sight,
    ) -> Result<()> {
        let session = self.session;
        let Run { mut evidence, output, findings, invalid_reason, tampered } = run;
        let writes_last = evidence.confinement < Level::Isolated;
        let changed = match &self.project.prepare(session, prepared.check).await? {
            Ok(again) => {
                let after = &self.project.snapshot;
                changed_during_run(self.set, (&prepared, before), (again, after), writes_last)
            }
            Err(error) => Some(error.to_string()),
        };
        if !output.is_empty() {
            evidence.output = Some(self.store.save_bytes(session, OUTPUT, output.as_bytes()).await);
        }
        let saved = json::compact(&findings);
        evidence.findings = Some(self.store.save_bytes(session, OUTPUT, saved.as_bytes()).await);
        let shown = if self.show_output { Shown::Nothing } else { Shown::ExcerptIfFailed };
        let output = shown.of(&evidence, &findings, &output);
        let run =
            Discarded { evidence: evidence.clone(), is_its_own_doing: invalid_reason.is_some() };
        let basis = match changed.or(invalid_reason) {
            Some(reason) if !tampered => Basis::stale(format!("while it ran: {reason}")),
            _ => {
                self.save_evidence(&prepared, last_run, &evidence, sight).await;
                Basis::Evidence(evidence)
            }
        };
        let discarded = basis.evidence().is_none().then_some(run);
        let findings = Some(Rc::new(findings));
        let state = CheckState { basis, ran: true, output, findings, discarded };
        self.attempts
            .insert(&prepared.check.id, Attempt::Ran(Box::new(prepared.key), Box::new(state)));
        Ok(())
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
        let trial = Trial::new(evidence.clone(), false, false);
        self.store.save_trial(self.session, &prepared.key.name_of_inputs(), &trial).await;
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
    async fn final_states(&mut self) -> Result<Vec<CheckState>> {
        let checks = self.project.prepare_all(self.session).await?;
        let reader = self.reader();
        let shown = if self.show_output { Shown::All } else { Shown::ExcerptIfFailed };
        let states = |queries: &Queries<'_>| {
            let attempts = self.set.checks().map(|check| self.attempts.get(check.id.as_str()));
            let states = attempts.zip(&checks).map(|pair| match pair {
                (Some(Attempt::CannotRun(error)), _) => Basis::CannotRun(error.clone()).into(),
                (Some(Attempt::Ran(key, state)), Ok(now))
                    if **key == now.key || state.is_stale() =>
                {
                    CheckState::clone(state)
                }
                (Some(Attempt::Ran(_, state)), now) => match reader.state(queries, now, shown) {
                    later if later.is_stale() => state.overtaken_by(later.basis),
                    later => CheckState { ran: true, ..later },
                },
                (None, now) => reader.state(queries, now, shown),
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
