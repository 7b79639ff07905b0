//! A stop: each project is compared with its base, judged if need be, and the records are brought up to date.

use std::collections::BTreeSet;

use super::base::{self, Base, Mark};
use super::decision::{Finding, Kind, Situation, Step};
use super::judge::{self, Work};
use super::record::{Gate, Phase, SentBack, SessionRecord, Standing};
use super::{message, prompt};
use crate::agents::active_rules::ActiveRules;
use crate::agents::adapters::Background;
use crate::agents::hook::answer;
use crate::agents::hook::event::Stop;
use crate::agents::log::{Entry, Tool};
use crate::base::error::Result;
use crate::checkpoints::{Checkpoints, Why};
use crate::checks::verify::check_set::{CheckSet, per_check};
use crate::checks::verify::check_state::State;
use crate::checks::verify::edits::{self, Edit};
use crate::checks::verify::{self, installed};
use crate::io::session::Session;
use crate::io::task::apart;
use crate::project::Project;
use crate::wit::effects::Effect;
use crate::wit::types::Output;

const MAX_BUSY_FILES: usize = 100;

/// One project at this stop.
struct Review {
    project: Project,
    standing: Standing,
    /// Nothing if no checkpoint could be taken.
    now: Option<Mark>,
    /// When a build folder was last written to.
    built_ms: Option<u64>,
    step: Step,
    findings: Vec<Finding>,
    /// The base from here on, if the turn ends.
    next_base: Option<Base>,
    /// What to remember if the agent is sent back.
    sent_back: Option<SentBack>,
}

pub async fn end(gate: &Gate<'_>, stop: &Stop) -> Result<Output> {
    let mut record = gate.record().await?;
    let projects = gate.projects(&record).await?;
    if projects.is_empty() {
        return Ok(answer::nothing());
    }
    record.projects = projects.iter().map(|project| project.checks_dir.to_string()).collect();
    if std::mem::take(&mut record.phase) != Phase::Working {
        // No prompt was seen. If this stop is cut short, the next prompt must not excuse the work.
        if !stop.is_repeated {
            record.history.begin_turn();
        }
        gate.save_record(&record).await;
    }
    let mut reviews = Vec::new();
    for project in projects {
        reviews.push(apart(Review::of(gate, stop, &record, project)).await?);
    }

    let judged = reviews.iter().filter(|review| review.step == Step::Judge);
    let found = Vec::from_iter(judged.flat_map(|review| &review.findings).map(|found| found.kind));
    let mut is_sent_back = false;
    if let Some(history) = record.history.send_back(&found) {
        record.history = history;
        // Where no count can be kept, only the agent's word that it was blocked ends a loop.
        let may_be_repeated = stop.is_repeated || gate.event.caller.forgets_blocks();
        is_sent_back = gate.save_record(&record).await || !may_be_repeated;
    }
    let has_ended = !is_sent_back && stop.background != Background::Subagent;
    for review in &mut reviews {
        if is_sent_back {
            review.remember_the_block();
        } else if has_ended {
            review.end_the_turn();
        }
        gate.save_standing(&review.project, &review.standing).await;
    }
    if has_ended {
        gate.forget_calls().await;
        let is_idle = stop.background == Background::Nothing;
        record.phase = if is_idle { Phase::Idle } else { Phase::Waiting };
        gate.save_record(&record).await;
    }

    let places = Vec::from_iter(reviews.iter().map(|review| {
        let folder = review.project.checks_dir.as_str();
        ((folder != gate.project.checks_dir.as_str()).then_some(folder), &review.findings[..])
    }));
    apart(log(gate, &reviews, &places, is_sent_back)).await;
    let caller = gate.event.caller;
    Ok(match message::for_the_user(&places) {
        _ if is_sent_back => answer::sent_back(caller, &message::for_the_model(&places)),
        Some(message) => answer::tell_the_user(caller, &message),
        None => answer::nothing(),
    })
}

impl Review {
    async fn of(
        gate: &Gate<'_>,
        stop: &Stop,
        record: &SessionRecord,
        project: Project,
    ) -> Result<Self> {
        let session = &gate.session.in_folder(&project.checks_dir);
        let standing = match gate.standing(&project.checks_dir).await? {
            Some(standing) => standing,
            None => {
                Standing { policy: prompt::inherited(gate, &project).await?, ..Standing::default() }
            }
        };
        let taken = gate.checkpoint(&project, Why::Stop).await;
        let mut review = Self {
            next_base: standing.base.clone(),
            now: taken.as_ref().map(Mark::of),
            project,
            standing,
            built_ms: None,
            step: Step::Pass,
            findings: Vec::new(),
            sent_back: None,
        };
        if !session.observe(|queries| Ok(review.project.has_checks(queries))).await? {
            review.next_base = review.now.clone().map(|now| Base::at(now, String::new()));
            return Ok(review);
        }
        let is_excused = stop.is_planning || stop.background == Background::Subagent;
        let held = review.standing.policy.as_ref();
        match per_check(CheckSet::open_as_trusted(session, held).await)? {
            Ok(set) => {
                if let Some(taken) = &taken {
                    review.built_ms = installed::last_built_ms(session, &set, taken).await;
                }
                let is_blind = taken.is_none_or(|taken| !taken.sees_every_change());
                apart(review.compare(session, &set, record, is_excused, is_blind)).await?;
            }
            Err(_) if is_excused => {}
            Err(error) => {
                review.step = Step::Judge;
                review.findings.push(judge::without_a_policy(&error));
            }
        }
        Ok(review)
    }

    async fn compare(
        &mut self,
        session: &Session,
        set: &CheckSet,
        record: &SessionRecord,
        is_excused: bool,
        is_blind: bool,
    ) -> Result<()> {
        self.standing.policy.clone_from(&set.held);
        let installed = installed::stamp(session, set).await?;
        let mut work = None;
        if let (Some(base), Some(now)) = (&self.standing.base, &self.now)
            && let Ok(all) = per_check(base.edits(session, set, &now.tree).await)?
        {
            let edits = edits::concerning(session, set, &all).await;
            let has_other_build =
                base.has_unjudged_build || self.built_ms.is_some_and(|ms| ms > base.mark.at_ms);
            // Until the work is judged, the base does not move past it.
            let mut next = base.carrying(now.clone(), &edits).unwrap_or_else(|| base.clone());
            next.has_unjudged_build = has_other_build;
            self.next_base = Some(next);
            work = Some(Work {
                edits,
                all,
                has_other_packages: !base.installed.is_empty() && base.installed != installed,
                has_other_build,
                is_blind,
                since_ms: base.mark.at_ms,
                now: now.tree.clone(),
            });
        }
        let has_changed =
            !work.as_ref().is_some_and(|work| work.edits.is_empty() && work.is_whole())
                || !is_excused && self.can_catch_up(session, set).await;
        let since_the_block = match self.standing.sent_back.as_ref().filter(|_| has_changed) {
            Some(last) if last.installed == installed && last.built_ms >= self.built_ms => {
                self.since(session, set, &last.tree).await
            }
            _ => None,
        };
        let busy = self.standing.sent_back.as_ref().map_or(&[][..], |last| &last.busy);
        let is_as_sent_back = (since_the_block.as_ref())
            .is_some_and(|edits| edits.iter().all(|edit| busy.contains(&edit.path)));
        self.step = record.history.step(Situation { is_excused, has_changed, is_as_sent_back });

        if self.step == Step::Repeat {
            let last = self.standing.sent_back.iter().flat_map(|last| &last.findings);
            self.findings = last.cloned().collect();
            let is_the_same = since_the_block.is_some_and(|edits| edits.is_empty());
            let fails = |found: &Finding| matches!(found.kind, Kind::NewFailure | Kind::OldFailure);
            // The agent may have mended it and run `verify` itself.
            let may_be_mended = !is_the_same || self.findings.iter().any(fails);
            if may_be_mended && unmet(session, set).await.is_some_and(|unmet| unmet.is_empty()) {
                self.step = Step::Judge;
            } else if is_the_same {
                self.move_the_base(installed);
            } else if !is_as_sent_back {
                self.findings.push(message::unchecked());
            }
        }
        match self.step {
            Step::Pass => self.recall_failures(session, set).await,
            Step::Repeat => {}
            Step::Judge => apart(self.judge(session, set, record, work.as_ref())).await?,
        }
        Ok(())
    }

    async fn judge(
        &mut self,
        session: &Session,
        set: &CheckSet,
        record: &SessionRecord,
        work: Option<&Work>,
    ) -> Result<()> {
        let mut since_the_block = None;
        if let (Some(first), Some(now)) = (&self.standing.first_block, &self.now)
            && let Ok(all) = base::between(session, set, first, &now.tree).await
        {
            let edits = edits::concerning(session, set, &all).await;
            since_the_block = Some(Work { edits, all, now: now.tree.clone(), ..Work::default() });
        }
        let judged = judge::Case {
            session,
            set,
            work,
            tests_since: work.or(since_the_block.as_ref()),
            unjudged: &self.standing.unjudged,
            obstacles: &self.standing.obstacles,
            after_the_block: since_the_block.as_ref().map(|work| &work.edits[..]),
            began_at_ms: record.began_at_ms,
        };
        self.findings = apart(judged.findings()).await?;
        // Another session may hold the next project, and wait for this one.
        let _ = session.perform(Effect::Unlock).await;
        let installed = installed::stamp(session, set).await?;
        let mut after = self.now.as_ref().map(|now| now.tree.clone());
        let mut busy = Vec::new();
        // A check may have written ignored files, and a server its log.
        if let Some(before) = after.take_if(|_| !self.findings.is_empty())
            && let Ok(later) = Checkpoints::of(&set.project)?.look(session).await
        {
            let tree = later.checkpoint.tree;
            let edits = base::between(session, set, &before, &tree).await.unwrap_or_default();
            let edits = edits::concerning(session, set, &edits).await;
            busy.extend(edits.into_iter().take(MAX_BUSY_FILES).map(|edit| edit.path));
            after = Some(tree);
        }
        let is_unjudged = |found: &Finding| {
            found.kind == Kind::Unsettled || found.kind == Kind::CannotRun && found.check.is_none()
        };
        if !self.findings.iter().any(is_unjudged) {
            self.move_the_base(installed.clone());
        }
        let findings = self.findings.clone();
        self.sent_back = Some(SentBack {
            tree: after,
            installed,
            built_ms: Some(session.now_ms()),
            busy,
            findings,
        });
        Ok(())
    }

    /// The edits since `tree` that the checks can tell. Nothing if they are not known.
    async fn since(
        &self,
        session: &Session,
        set: &CheckSet,
        tree: &Option<String>,
    ) -> Option<Vec<Edit>> {
        let edits = base::between(session, set, tree.as_ref()?, &self.now.as_ref()?.tree).await;
        Some(edits::concerning(session, set, &edits.ok()?).await)
    }

    /// Whether a check that could not run on earlier work may be able to now.
    async fn can_catch_up(&self, session: &Session, set: &CheckSet) -> bool {
        let unjudged = &self.standing.unjudged;
        !unjudged.is_empty()
            && verify::status_of(session, set).await.is_ok_and(|verdict| {
                verdict
                    .unmet()
                    .any(|line| line.state == State::Stale && unjudged.contains(&line.id))
            })
    }

    fn move_the_base(&mut self, installed: String) {
        if let Some(now) = &self.now {
            self.next_base = Some(Base::at(now.clone(), installed));
        }
    }

    /// Tells of the checks that earlier turns left failing, unless they have passed since.
    async fn recall_failures(&mut self, session: &Session, set: &CheckSet) {
        let left = &mut self.standing.left_failing;
        if !left.is_empty()
            && let Some(unmet) = unmet(session, set).await
        {
            left.retain(|id| unmet.contains(id));
        }
        self.findings.extend(left.iter().map(|id| message::left_failing(id)));
    }

    fn remember_the_block(&mut self) {
        if self.standing.first_block.is_none() {
            self.standing.first_block = self.now.as_ref().map(|now| now.tree.clone());
        }
        if self.step != Step::Repeat {
            self.standing.sent_back = self.sent_back.take();
        }
    }

    fn end_the_turn(&mut self) {
        let standing = &mut self.standing;
        if self.step != Step::Pass {
            let having = |kind| self.findings.iter().filter(move |found| found.kind == kind);
            let ids = |kind| having(kind).filter_map(|found| found.check.clone());
            standing.left_failing.retain(|id| ids(Kind::OldFailure).any(|old| old == *id));
            standing.left_failing.extend(ids(Kind::NewFailure));
            standing.unjudged = ids(Kind::CannotRun).collect();
            let unmet = having(Kind::CannotRun).chain(having(Kind::NewFailure));
            standing.obstacles = unmet.map(|found| found.summary.clone()).collect();
        }
        standing.base = self.next_base.take();
        (standing.first_block, standing.sent_back) = (None, None);
    }
}

/// The required checks that have no pass on these bytes. It runs none.
async fn unmet(session: &Session, set: &CheckSet) -> Option<BTreeSet<String>> {
    let verdict = verify::status_of(session, set).await.ok()?;
    let unmet = verdict.unmet().map(|line| line.id.clone());
    Some(if verdict.state == State::Passed { BTreeSet::new() } else { unmet.collect() })
}

/// In the log of the agent's own project, and of each other that was judged.
async fn log(
    gate: &Gate<'_>,
    reviews: &[Review],
    places: &[message::Place<'_>],
    is_sent_back: bool,
) {
    let session = gate.session;
    let judged = reviews.iter().filter(|review| review.step != Step::Pass);
    let mut roots = BTreeSet::from_iter(judged.map(|review| review.project.root.as_str()));
    if roots.is_empty() {
        return;
    }
    roots.insert(&gate.project.root);
    let (outcome, reason) = message::for_the_log(places, is_sent_back);
    let lines = session.observe(|queries| {
        let lines = roots.iter().filter_map(|root| {
            let active = ActiveRules::around(queries, session.platform(), root).ok()?;
            let entry = Entry {
                at_ms: session.now_ms(),
                agent: gate.event.caller.name().into(),
                project: active.shell_context.project.into(),
                cwd: (*root).into(),
                tool: Tool::Stop,
                subject: "".into(),
                decision: outcome.into(),
                reason: reason.as_str().into(),
            };
            entry.line(queries, &active)
        });
        Ok(Vec::from_iter(lines))
    });
    for line in lines.await.unwrap_or_default() {
        let _ = session.perform(Effect::Log(line)).await;
    }
}
