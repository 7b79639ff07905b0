//! Answering a tool call: its decision, and what must be noted or saved before it runs.

use std::collections::{BTreeMap, BTreeSet};

use super::event::Event;
use super::tool_decision::{self, ToolDecision};
use super::{Host, confining, has_checks, saving, visits};
use crate::agents::active_rules::ActiveRules;
use crate::agents::adapters::Route;
use crate::agents::log::Entry;
use crate::agents::tool_call::Call;
use crate::commands::judge::Sandboxing;
use crate::commands::shell_context::NotReady;
use crate::io::queries::Queries;
use crate::json::Keyword as _;
use crate::wit::commands::{CommandDecision as Decision, RulesSource};
use crate::wit::hooks::{HookAnswer, HookFacts, HookStep, LogLine, SaveRequest};
use crate::wit::types::Platform;

/// `folder` and `is_in_a_worktree` come from [`super::project::folder`].
pub(super) fn respond<'a>(
    host: Host<'a>,
    facts: &HookFacts,
    (event, call): (&Event, &Call),
    (folder, is_in_a_worktree): (String, bool),
    queries: &'a Queries<'a>,
) -> Result<HookStep, NotReady> {
    let platform = facts.platform;
    let cwd = event.cwd.as_deref().unwrap_or(&folder);
    // As for `decide`, rules that were named count alone, and need nobody's consent.
    let has_named_rules = *host.rules() != RulesSource::Usual;
    let route = queries.settled(|| {
        let route = match confining::route(queries, facts, event, call, &folder) {
            Route::Prefix { .. } | Route::Rewrite { .. } if host != Host::Program => Route::Bare,
            route => route,
        };
        let sandboxing = confining::sandboxing(queries, &route);
        (if has_named_rules { Sandboxing::Ignored } else { sandboxing }, route)
    });
    let sandboxing = route.as_ref().map_or(Sandboxing::InForce, |(sandboxing, _)| *sandboxing);
    let mut active =
        ActiveRules::chosen(queries, platform, (&folder, host.project()), host.rules())?;
    active.sandboxing = sandboxing;
    let is_unguarded = active.sources.is_empty() && !has_checks(queries, platform, &folder)?;
    let judged = queries.settled(|| {
        let decided = tool_decision::of(queries, &active, call, cwd);
        match has_named_rules {
            true => (BTreeMap::new(), decided),
            false => (visits::find(queries, &active, &decided.reach), decided),
        }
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
    changed.extend(visits.values().flat_map(|visit| visit.changes.clone()));
    changed.extend(is_in_a_worktree.then(|| folder.clone()));
    let is_gated = !(is_unguarded && visits.is_empty());
    let (notes, entered) = match decided.decision {
        Decision::Deny => Default::default(),
        _ => notes_for_the_gate(queries, platform, event, changed, is_gated),
    };
    let (_, route) = route.ok_or(NotReady::Pending)?;
    let answer_to = |decided: &ToolDecision| {
        let answer =
            confining::answer(queries, facts, (event, &route), decided, &active.rules.notes);
        let log = log_line(facts, (event, call), cwd, &active, decided);
        let lines = notes.iter().cloned().chain(log).collect();
        HookAnswer { lines, entered: entered.clone(), ..answer }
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

/// The lines that tell the gate of a call that may run, and which of the `changed` folders are new to it.
fn notes_for_the_gate(
    queries: &Queries<'_>,
    platform: Platform,
    event: &Event,
    changed: BTreeSet<String>,
    is_gated: bool,
) -> (Vec<LogLine>, Vec<String>) {
    let (note, entered) = visits::note(queries, platform, event, changed).unzip();
    let sign_of_life = is_gated.then(|| visits::sign_of_life(queries, platform, event)).flatten();
    (note.into_iter().chain(sign_of_life).collect(), entered.unwrap_or_default())
}

fn log_line(
    facts: &HookFacts,
    (event, call): (&Event, &Call),
    cwd: &str,
    active: &ActiveRules<'_>,
    decided: &ToolDecision,
) -> Option<LogLine> {
    let (tool, subject) = decided.is_worth_a_line.then(|| call.subject())?;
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
    entry.line(active.queries, active)
}
