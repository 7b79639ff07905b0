//! `verify`: run each check that has no current pass, and keep what it showed.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::check_set::CheckSet;
use super::check_state::{CheckState, Reader, Shown};
use super::evidence::{Evidence, LISTINGS, LastBuild, LastRun, Lost, OUTPUT, Store};
use super::ignored::{self, CLEAN};
use super::key::Key;
use super::project_state::{Drift, PreparedCheck, ProjectState};
use super::report::Verdict;
use super::{launch, mtimes};
use crate::base::error::Result;
use crate::base::escape::visible;
use crate::base::summary::{command, shortened};
use crate::checks::confine::Level;
use crate::io::session::Session;
use crate::wit::session::VerifyOptions;

/// A run that has ended, before the project is looked at again.
#[derive(Serialize, Deserialize)]
struct Attempt {
    evidence: Evidence,
    output: Option<String>,
    listing: String,
    ignored: String,
    /// Why it is no evidence, whatever the project looks like now.
    void: Option<String>,
    tampered: bool,
}

/// The ignored files that a run can see.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sight {
    /// There are none, or only those that this command's checks made, as they would in a clone.
    Nothing,
    Hidden,
    All,
}

struct Runner<'s> {
    set: &'s CheckSet,
    store: Store<'s>,
    show_output: bool,
    began_at_ms: u64,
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
    let (store, asked_at_ms) = (Store::of(set), session.now_ms());
    let waited = store.lock(session).await?;
    let runner =
        Runner { set, store, show_output: options.show_output, began_at_ms: session.now_ms() };
    let store = &runner.store;
    let mut view = ProjectState::observe(session, set).await?;
    let (mut runs, mut lost, mut guarded) = (BTreeMap::new(), None, None);
    let (mut best, mut only_own_writes) = (Level::Isolated, false);
    if let Some(folder) = view.snapshot.crowded.as_ref().filter(|_| !set.clean) {
        session.say(format!("note: {}\n", visible(&ignored::too_many(folder)))).await;
    }
    for position in 0..view.checks.len() {
        let Some(prepared) = view.checks.get(position) else { break };
        // A failure counts too if it came while we waited, so that both get one answer from one run.
        let settles = |it: Evidence| {
            it.failure.is_none() || waited && it.started_at_ms + it.duration_ms >= asked_at_ms
        };
        let reader = Reader { set, store, now_ms: session.now_ms(), crlf: &[] };
        let is_settled = session
            .observe(|queries| Ok(reader.current(queries, prepared).is_some_and(settles)))
            .await?;
        if is_settled && !force {
            continue;
        }
        if guarded.as_ref() != Some(&view.snapshot)
            && mtimes::refresh_mtimes(session, set, store, &view.snapshot.listing).await?
        {
            view = ProjectState::observe(session, set).await?;
        }
        guarded = Some(Rc::clone(&view.snapshot));
        let Some(prepared) = view.checks.get(position) else { break };
        let is_empty = view.snapshot.ignored.is_empty() && view.snapshot.crowded.is_none();
        let sight = match set.clean {
            _ if is_empty || only_own_writes => Sight::Nothing,
            true => Sight::Hidden,
            false => Sight::All,
        };
        let attempt = runner.attempt(session, &view, prepared, best, sight).await?;
        let level = attempt.evidence.confinement;
        if !prepared.check.unconfined {
            best = level;
        }
        let writes_last = level < Level::Isolated;
        let after = view.after_a_run(session, set, writes_last).await?;
        only_own_writes = sight == Sight::Nothing
            && (writes_last || view.snapshot.ignored == after.snapshot.ignored);
        let changed_during_run = changed_during_run(set, &view, &after, position, writes_last);
        let (finding, unkept) =
            runner.conclude(session, prepared, attempt, sight, changed_during_run).await?;
        runs.insert(position, (prepared.key.clone(), finding));
        lost = lost.or(unkept);
        view = after;
    }
    if !runs.is_empty() {
        store.prune(session).await?;
    }
    let findings = runner.findings(session, &view, &runs).await?;
    Ok(Verdict::of(set, options, findings).having_lost(lost))
}

impl Runner<'_> {
    async fn attempt(
        &self,
        session: &Session,
        view: &ProjectState<'_>,
        prepared: &PreparedCheck<'_>,
        best: Level,
        sight: Sight,
    ) -> Result<Attempt> {
        let (check, store) = (prepared.check, &self.store);
        let listing = store.save_bytes(session, LISTINGS, &view.snapshot.listing).await?;
        let ignored = store.save_bytes(session, LISTINGS, &view.snapshot.ignored).await?;
        let last = session.observe(|queries| Ok(store.last_build(queries))).await?;
        let latest_ms = last.map_or(0, |last| last.latest_ms).max(session.now_ms());
        let mut build =
            LastBuild { listing, started_at_ms: session.now_ms(), ended_at_ms: None, latest_ms };
        store.save_build(session, &build).await?;
        session.say(format!("running  {}: {}\n", check.id, visible(&command(&check.argv)))).await;
        let budget_ms = self.set.policy.max_total_ms;
        let left_ms = budget_ms.saturating_sub(session.now_ms().saturating_sub(self.began_at_ms));
        let timeout_ms = check.timeout_ms.min(left_ms);
        let (show_output, hides_ignored) = (self.show_output, sight == Sight::Hidden);
        let terms = launch::Terms {
            timeout_ms,
            show_output,
            snapshot: &view.snapshot,
            hides_ignored,
            best,
        };
        let launch::Run { evidence, tail, void, tampered } =
            launch::check(session, self.set, prepared, terms).await?;
        build.ended_at_ms = Some(session.now_ms());
        build.latest_ms = latest_ms.max(session.now_ms());
        store.save_build(session, &build).await?;
        let mut evidence = evidence;
        if !tail.is_empty() {
            evidence.output = Some(store.save_bytes(session, OUTPUT, &tail).await?);
        }
        let shown = if self.show_output { Shown::Nothing } else { Shown::EndIfFailed };
        Ok(Attempt {
            output: shown.excerpt(&evidence, &tail),
            evidence,
            listing: build.listing,
            ignored,
            void,
            tampered,
        })
    }

    async fn conclude(
        &self,
        session: &Session,
        prepared: &PreparedCheck<'_>,
        Attempt { evidence, output, listing, ignored, void, tampered }: Attempt,
        sight: Sight,
        changed_during_run: Option<String>,
    ) -> Result<(CheckState, Lost)> {
        if let Some(why) = changed_during_run.or(void.map(|it| format!("while it ran: {it}")))
            && !tampered
        {
            return Ok((CheckState { evidence: Err(why.into()), ran: true, output }, None));
        }
        let counts_for: &[&str] = match sight {
            Sight::Nothing => &[CLEAN, &prepared.ignored],
            Sight::Hidden => &[CLEAN],
            Sight::All => &[&prepared.ignored],
        };
        let mut lost = None;
        for part in counts_for {
            let key = prepared.key.with_ignored(part);
            let run = LastRun { key, listing: listing.clone(), ignored: Some(ignored.clone()) };
            lost = lost.or(self.store.save(session, &prepared.check.id, &run, &evidence).await?);
        }
        Ok((CheckState { evidence: Ok(evidence), ran: true, output }, lost))
    }

    /// On the last view, since one check may have changed another's inputs.
    async fn findings(
        &self,
        session: &Session,
        view: &ProjectState<'_>,
        runs: &BTreeMap<usize, (Key, CheckState)>,
    ) -> Result<Vec<CheckState>> {
        let reader =
            Reader { set: self.set, store: &self.store, now_ms: session.now_ms(), crlf: &[] };
        let shown = if self.show_output { Shown::All } else { Shown::EndIfFailed };
        session
            .observe(|queries| {
                let finding = |(position, prepared): (usize, &PreparedCheck<'_>)| match runs
                    .get(&position)
                {
                    Some((key, run)) if *key == prepared.key || run.evidence.is_err() => {
                        run.clone()
                    }
                    Some(_) => {
                        CheckState { ran: true, ..reader.finding(queries, view, prepared, shown) }
                    }
                    None => reader.finding(queries, view, prepared, shown),
                };
                Ok(view.checks.iter().enumerate().map(finding).collect())
            })
            .await
    }
}

/// What happened to the check's inputs or tools while it ran.
fn changed_during_run(
    set: &CheckSet,
    before: &ProjectState<'_>,
    after: &ProjectState<'_>,
    position: usize,
    writes_last: bool,
) -> Option<String> {
    let (Some(old), Some(new)) = (before.checks.get(position), after.checks.get(position)) else {
        return Some("it was not observed again".to_owned());
    };
    if old.key == new.key && before.snapshot == after.snapshot {
        return None;
    }
    let drift =
        Drift::between(old.check.coverage(), &before.snapshot.listing, &after.snapshot.listing);
    let mut phrases = drift.phrases();
    phrases.extend(old.key.differences(&new.key).map(str::to_owned));
    if !drift.added.is_empty() {
        phrases.push("if the check makes such files, ignore or exclude them".to_owned());
    }
    if old.key.ignored != new.key.ignored {
        phrases.extend(Drift::of_ignored(
            set,
            old.check,
            &before.snapshot.ignored,
            &after.snapshot.ignored,
        ));
        phrases.push("if no check reads such files, name them in `exclude`".to_owned());
    } else if set.clean && !writes_last {
        let unhidden = ignored::unhidden(&before.snapshot, &after.snapshot);
        phrases.extend(
            (!unhidden.is_empty()).then(|| format!("added {} (ignored)", shortened(&unhidden))),
        );
    }
    let is_disturbed = old.key != new.key || !phrases.is_empty();
    is_disturbed.then(|| format!("while it ran: {}", phrases.join("; ")))
}
