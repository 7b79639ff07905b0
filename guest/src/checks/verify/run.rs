//! `verify`: run each check that has no current pass, and keep what it showed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, LISTINGS, LastBuild, LastRun, Lost, OUTPUT, Store};
use super::finding::{Finding, Reader, Shown};
use super::ignored::{self, CLEAN};
use super::job::Job;
use super::key::Key;
use super::report::Verdict;
use super::view::{Drift, Ready, View};
use super::{caches, launch};
use crate::base::escape::visible;
use crate::base::summary::{command, shortened};
use crate::checks::confine::Level;
use crate::io::session::{Flow, Steps};
use crate::wit::verification::Question;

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

struct Runner<'j> {
    job: &'j Job,
    store: Store<'j>,
    show_output: bool,
    began_at_ms: u64,
}

pub fn verify(steps: &mut Steps<'_>, question: &Question, force: bool) -> Flow<Verdict> {
    let job = Job::open(steps, question, None)?;
    run(steps, &job, question, force)
}

pub fn run(steps: &mut Steps<'_>, job: &Job, question: &Question, force: bool) -> Flow<Verdict> {
    let (store, asked_at_ms) = (Store::of(job), steps.now_ms);
    let waited = store.lock(steps)?;
    let runner =
        Runner { job, store, show_output: question.show_output, began_at_ms: steps.now_ms };
    let store = &runner.store;
    let mut view = View::observe(steps, job)?;
    let (mut runs, mut lost, mut guarded) = (BTreeMap::new(), None, None);
    let (mut best, mut only_own_writes) = (Level::Isolated, false);
    if let Some(folder) = view.stock.crowded.as_ref().filter(|_| !job.clean) {
        steps.say(format!("note: {}\n", visible(&ignored::too_many(folder))))?;
    }
    for position in 0..view.checks.len() {
        let Some(ready) = view.checks.get(position) else { break };
        // A failure counts too if it came while we waited, so that both get one answer from one run.
        let settles = |it: Evidence| {
            it.failure.is_none() || waited && it.started_at_ms + it.duration_ms >= asked_at_ms
        };
        let is_settled = steps.fold(|steps| {
            let reader = Reader { job, store, now_ms: steps.now_ms, crlf: &[] };
            steps.observe(|queries| Ok(reader.current(queries, ready).is_some_and(settles)))
        })?;
        if is_settled && !force {
            continue;
        }
        if !guarded.is_some_and(|stock| std::ptr::eq(stock, view.stock))
            && steps.fold(|steps| caches::guard(steps, job, store, &view.stock.listing))?
        {
            view = View::observe(steps, job)?;
        }
        guarded = Some(view.stock);
        let Some(ready) = view.checks.get(position) else { break };
        let is_empty = view.stock.ignored.is_empty() && view.stock.crowded.is_none();
        let sight = match job.clean {
            _ if is_empty || only_own_writes => Sight::Nothing,
            true => Sight::Hidden,
            false => Sight::All,
        };
        let attempt = steps.fold(|steps| runner.attempt(steps, &view, ready, best, sight))?;
        let level = attempt.evidence.confinement;
        if !ready.check.unconfined {
            best = level;
        }
        let writes_last = level < Level::Isolated;
        let after = view.after_a_run(steps, job, writes_last)?;
        only_own_writes =
            sight == Sight::Nothing && (writes_last || view.stock.ignored == after.stock.ignored);
        let (finding, unkept) = steps.fold(|steps| {
            let disturbance = disturbance(job, &view, &after, position, writes_last);
            runner.conclude(steps, ready, attempt, sight, disturbance)
        })?;
        runs.insert(position, (ready.key.clone(), finding));
        lost = lost.or(unkept);
        view = after;
    }
    if !runs.is_empty() {
        steps.fold(|steps| store.prune(steps))?;
    }
    let findings = runner.findings(steps, &view, &runs)?;
    Ok(Verdict::of(job, question, findings).having_lost(lost))
}

impl Runner<'_> {
    fn attempt(
        &self,
        steps: &mut Steps<'_>,
        view: &View<'_, '_>,
        ready: &Ready<'_>,
        best: Level,
        sight: Sight,
    ) -> Flow<Attempt> {
        let (check, store) = (ready.check, &self.store);
        let (listing, ignored) = steps.fold(|steps| {
            let listing = store.keep_bytes(steps, LISTINGS, &view.stock.listing)?;
            Ok((listing, store.keep_bytes(steps, LISTINGS, &view.stock.ignored)?))
        })?;
        let last = steps.observe(|queries| Ok(store.last_build(queries)))?;
        let latest_ms = last.map_or(0, |last| last.latest_ms).max(steps.now_ms);
        let mut build =
            LastBuild { listing, started_at_ms: steps.now_ms, ended_at_ms: None, latest_ms };
        store.keep_build(steps, &build)?;
        steps.say(format!("running  {}: {}\n", check.id, visible(&command(&check.argv))))?;
        let budget_ms = self.job.settings.as_ref().map_or(u64::MAX, |it| it.max_total_ms);
        let left_ms = budget_ms.saturating_sub(steps.now_ms.saturating_sub(self.began_at_ms));
        let timeout_ms = check.timeout_ms.min(left_ms);
        let (show_output, hides_ignored) = (self.show_output, sight == Sight::Hidden);
        let terms =
            launch::Terms { timeout_ms, show_output, stock: view.stock, hides_ignored, best };
        let launch::Run { evidence, tail, void, tampered } =
            launch::check(steps, self.job, ready, terms)?;
        build.ended_at_ms = Some(steps.now_ms);
        build.latest_ms = latest_ms.max(steps.now_ms);
        store.keep_build(steps, &build)?;
        let kept = (!tail.is_empty()).then(|| steps.fold(|it| store.keep_bytes(it, OUTPUT, tail)));
        let evidence = Evidence { output: kept.transpose()?, ..evidence };
        let shown = if self.show_output { Shown::Nothing } else { Shown::EndIfFailed };
        Ok(Attempt {
            output: shown.excerpt(&evidence, tail),
            evidence,
            listing: build.listing,
            ignored,
            void,
            tampered,
        })
    }

    fn conclude(
        &self,
        steps: &mut Steps<'_>,
        ready: &Ready<'_>,
        Attempt { evidence, output, listing, ignored, void, tampered }: Attempt,
        sight: Sight,
        disturbance: Option<String>,
    ) -> Flow<(Finding, Lost)> {
        if let Some(why) = disturbance.or(void.map(|it| format!("while it ran: {it}")))
            && !tampered
        {
            return Ok((Finding { evidence: Err(why.into()), ran: true, output }, None));
        }
        let counts_for: &[&str] = match sight {
            Sight::Nothing => &[CLEAN, &ready.ignored],
            Sight::Hidden => &[CLEAN],
            Sight::All => &[&ready.ignored],
        };
        let mut lost = None;
        for part in counts_for {
            let key = ready.key.with_ignored(part);
            let run = LastRun { key, listing: listing.clone(), ignored: Some(ignored.clone()) };
            lost = lost.or(self.store.keep(steps, &ready.check.id, &run, &evidence)?);
        }
        Ok((Finding { evidence: Ok(evidence), ran: true, output }, lost))
    }

    /// On the last view, since one check may have changed another's inputs.
    fn findings(
        &self,
        steps: &mut Steps<'_>,
        view: &View<'_, '_>,
        runs: &BTreeMap<usize, (Key, Finding)>,
    ) -> Flow<Vec<Finding>> {
        let reader = Reader { job: self.job, store: &self.store, now_ms: steps.now_ms, crlf: &[] };
        let shown = if self.show_output { Shown::All } else { Shown::EndIfFailed };
        steps.observe(|queries| {
            let finding = |(position, ready): (usize, &Ready<'_>)| match runs.get(&position) {
                Some((key, run)) if *key == ready.key || run.evidence.is_err() => run.clone(),
                Some(_) => Finding { ran: true, ..reader.finding(queries, view, ready, shown) },
                None => reader.finding(queries, view, ready, shown),
            };
            Ok(view.checks.iter().enumerate().map(finding).collect())
        })
    }
}

/// What happened to the check's inputs or tools while it ran.
fn disturbance(
    job: &Job,
    before: &View<'_, '_>,
    after: &View<'_, '_>,
    position: usize,
    writes_last: bool,
) -> Option<String> {
    let (Some(old), Some(new)) = (before.checks.get(position), after.checks.get(position)) else {
        return Some("it was not observed again".to_owned());
    };
    if old.key == new.key && std::ptr::eq(before.stock, after.stock) {
        return None;
    }
    let drift = Drift::between(old.check.coverage(), &before.stock.listing, &after.stock.listing);
    let mut phrases = drift.phrases();
    phrases.extend(old.key.differences(&new.key).map(str::to_owned));
    if !drift.added.is_empty() {
        phrases.push("if the check makes such files, ignore or exclude them".to_owned());
    }
    if old.key.ignored != new.key.ignored {
        phrases.extend(Drift::of_ignored(
            job,
            old.check,
            &before.stock.ignored,
            &after.stock.ignored,
        ));
        phrases.push("if no check reads such files, name them in `exclude`".to_owned());
    } else if job.clean && !writes_last {
        let unhidden = ignored::unhidden(before.stock, after.stock);
        phrases.extend(
            (!unhidden.is_empty()).then(|| format!("added {} (ignored)", shortened(&unhidden))),
        );
    }
    let is_disturbed = old.key != new.key || !phrases.is_empty();
    is_disturbed.then(|| format!("while it ran: {}", phrases.join("; ")))
}
