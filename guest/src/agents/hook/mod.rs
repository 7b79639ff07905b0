//! `holdshort hook`: one event of an agent in, its answer out.
//!
//! The agent waits for this before every tool call, so [`step`] is a pure function that needs no
//! session. It is given the facts observed so far, and returns either the answer or the queries that
//! it still needs. The host then calls it again from the start. Each round costs time, which is why
//! facts are prefetched before it is certain that they are needed.
//!
//! `event` reads the payload through the agent's adapter, and `project` finds whose rules apply.
//! `tool_decision` judges the call, `visits` adds the say of other projects that it reaches into,
//! `confining` sends a command to the sandbox, and `answer` gives the reply.
//! The start and the end of a turn need effects, such as running the checks,
//! so for those `step` tells the host to start the command in [`super::stop`].
//! It does the same with [`save`] for a command that would destroy files.
//!
//! Agents take most failures of a hook for consent. So a tool call that cannot be read or judged is
//! blocked, with the one exit status that all of them obey.

pub(super) mod answer;
pub(super) mod confining;
pub(super) mod event;
mod project;
mod reach;
mod saving;
mod surrogates;
mod tool_decision;
pub(super) mod visits;

use self::event::{Event, EventKind};
pub use self::saving::save;
use self::tool_decision::ToolDecision;
use super::active_rules::ActiveRules;
use super::adapters::HookPoint;
use super::log::Entry;
pub use super::payload::EVENT_LIMITS;
use crate::commands::judge::Sandboxing;
use crate::commands::shell_context::NotReady;
use crate::io::queries::Queries;
use crate::json::Keyword;
use crate::project::Project;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::hooks::{HookAnswer, HookFacts, HookStep, SaveRequest, TurnRequest};
use crate::wit::types::Output;

pub fn step(facts: &HookFacts) -> HookStep {
    let event = match Event::read(&facts.agent, &facts.event, facts.platform) {
        Ok(event) => event,
        Err(error) => return unlogged(answer::blocked(&error)),
    };
    let queries = Queries::new(&facts.observations);
    let step = respond(facts, &event, &queries);
    let wanted = queries.wanted();
    match step {
        _ if !wanted.is_empty() => HookStep::Observe(wanted),
        Ok(step) => step,
        Err(stop) => unlogged(answer::failed(&event, &stop.into())),
    }
}

fn respond(facts: &HookFacts, event: &Event, queries: &Queries<'_>) -> Result<HookStep, NotReady> {
    let platform = facts.platform;
    let has_checks = |folder: &str| {
        let project = Project::around(queries, platform, folder);
        Ok::<_, NotReady>(NotReady::unless(project, folder)?.has_checks(queries))
    };
    let point = match event.kind {
        EventKind::Tool(_) => HookPoint::BeforeTool,
        EventKind::TurnBegins { .. } => HookPoint::TurnBegins,
        EventKind::Stop { .. } => HookPoint::Stop,
        EventKind::Other => return Ok(unlogged(answer::nothing())),
    };
    // Copilot runs a project's hooks for Claude Code besides its own, and nothing is judged twice.
    if event.caller.name() != facts.agent && event.caller.has_own_hook(queries, platform, point) {
        return Ok(unlogged(answer::nothing()));
    }
    let (folder, is_in_a_worktree) = project::folder(queries, facts, event)?;
    let EventKind::Tool(call) = &event.kind else {
        return Ok(HookStep::Turn(TurnRequest { folder, if_failed: answer::crashed(event) }));
    };
    let cwd = event.cwd.as_deref().unwrap_or(&folder);
    let route = queries.settled(|| {
        let route = confining::route(queries, facts, event, call, &folder);
        (confining::sandboxing(queries, &route), route)
    });
    let sandboxing = route.as_ref().map_or(Sandboxing::InForce, |(sandboxing, _)| *sandboxing);
    let mut active = ActiveRules::around(queries, platform, &folder).inspect_err(|_| {
        // While the rules are being read, so that they are parsed in only one round.
        queries.prefetch(|| {
            ActiveRules::for_prefetch(queries, platform, &folder).map(|unruled| {
                tool_decision::of(queries, &ActiveRules { sandboxing, ..unruled }, call, cwd)
            })
        });
    })?;
    active.sandboxing = sandboxing;
    let is_unguarded = active.sources.is_empty() && !has_checks(&folder)?;
    let judged = queries.settled(|| {
        let decided = tool_decision::of(queries, &active, call, cwd);
        (visits::find(queries, &active, &decided.reach), decided)
    });
    let (mut visits, mut decided) = judged.ok_or(NotReady::Pending)?;
    let mut changed = visits::about_to_be_made(queries, call, &decided.reach);
    if is_unguarded {
        (decided.decision, decided.is_worth_a_line) = (Decision::Defer, false);
        decided.runs_unasked = false;
    }
    let (project, stakes) =
        (active.shell_context.project, std::mem::take(&mut decided.reach.stakes));
    let (active, mut decided) =
        visits::strictest(queries, (active, decided), &mut visits, call, cwd)?;
    let may_run = decided.decision != Decision::Deny;
    changed.extend(visits.values().flat_map(|visit| visit.changes.clone()));
    changed.extend(is_in_a_worktree.then(|| folder.clone()));
    let note = may_run.then(|| visits::note(queries, platform, event, changed)).flatten();
    let (note, entered) = note.unzip();
    let is_gated = may_run && !(is_unguarded && visits.is_empty());
    let sign_of_life = is_gated.then(|| visits::sign_of_life(queries, platform, event)).flatten();
    let (_, route) = route.ok_or(NotReady::Pending)?;
    let answer_to = |decided: &ToolDecision| {
        let answer =
            confining::answer(queries, facts, (event, &route), decided, &active.rules.notes);
        let log = decided.is_worth_a_line.then(|| call.subject()).and_then(|(tool, subject)| {
            let entry = Entry {
                at_ms: facts.now_ms,
                agent: event.caller.name().into(),
                project: active.shell_context.project.into(),
                cwd: cwd.into(),
                tool,
                subject,
                decision: decided.decision.word().into(),
                reason: decided.reason.as_str().into(),
            };
            entry.line(queries, &active)
        });
        let lines = note.clone().into_iter().chain(sign_of_life.clone()).chain(log).collect();
        HookAnswer { lines, entered: entered.clone().unwrap_or_default(), ..answer }
    };
    let answer = answer_to(&decided);
    let saving = saving::wanted(event, project, stakes, &visits);
    // The sandbox takes a checkpoint of its own, and what that cannot save is read-only there.
    let runs_bare = decided.decision == Decision::Allow && decided.confined.is_none();
    let Some(saving) = saving.filter(|_| runs_bare) else {
        return Ok(HookStep::Answer(answer));
    };
    saving::refuse(&mut decided, &saving, active.rules.otherwise);
    let if_failed = answer_to(&decided);
    Ok(HookStep::Save(SaveRequest { folder, saving, if_saved: answer, if_failed }))
}

fn unlogged(output: Output) -> HookStep {
    HookStep::Answer(HookAnswer { output, ticket: None, lines: Vec::new(), entered: Vec::new() })
}
