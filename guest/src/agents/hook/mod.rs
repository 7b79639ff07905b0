//! `holdshort hook`: one event of an agent in, its answer out.

mod answer;
mod call;
mod event;
mod patch;
mod project;
mod reach;
mod ruling;
mod search;
mod surrogates;
mod turn;
mod visits;

pub use self::event::EVENT_LIMITS;
use self::event::{Event, Happening};
pub use self::turn::turn;
use super::guard::Guard;
use super::log::Entry;
use crate::commands::setting::Stop;
use crate::io::queries::Queries;
use crate::json::Keyword;
use crate::project::Project;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::hooks::{HookAnswer, HookFacts, HookStep, TurnOrder};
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

fn respond(facts: &HookFacts, event: &Event, queries: &Queries<'_>) -> Result<HookStep, Stop> {
    let platform = facts.platform;
    let has_checks = |folder: &str| {
        let project = Project::around(queries, platform, folder);
        Ok::<_, Stop>(Stop::unless(project, folder)?.has_checks(queries))
    };
    if let Happening::Other = event.happening {
        return Ok(unlogged(answer::nothing()));
    }
    let folder = project::folder(queries, facts, event)?;
    let Happening::Tool(call) = &event.happening else {
        return Ok(HookStep::Turn(TurnOrder { folder, if_failed: answer::crashed(event) }));
    };
    let cwd = event.cwd.as_deref().unwrap_or(&folder);
    let guard = Guard::around(queries, platform, &folder).inspect_err(|_| {
        // While the rules are being read, so that they are parsed in only one round.
        let _ =
            Guard::scout(queries, platform, &folder).map(|it| ruling::of(queries, &it, call, cwd));
    })?;
    let is_unguarded = guard.sources.is_empty() && !has_checks(&folder)?;
    let judged = queries.settled(|| {
        let ruling = ruling::of(queries, &guard, call, cwd);
        (visits::find(queries, &guard, &ruling.reach), ruling)
    });
    let (mut visits, mut ruling) = judged.ok_or(Stop::Pending)?;
    if is_unguarded {
        (ruling.decision, ruling.is_worth_a_line) = (Decision::Defer, false);
    }
    let (guard, ruling) = visits::strictest(queries, (guard, ruling), &mut visits, call, cwd)?;
    let may_run = ruling.decision != Decision::Deny;
    let note = may_run.then(|| visits::note(queries, platform, event, &visits)).flatten();
    let output = answer::tool(event, &ruling, &guard.rules.notes);
    let log = ruling.is_worth_a_line.then(|| call.subject()).and_then(|(tool, subject)| {
        let entry = Entry {
            at_ms: facts.now_ms,
            agent: event.caller.word().into(),
            project: guard.setting.project.into(),
            cwd: cwd.into(),
            tool,
            subject,
            decision: ruling.decision.word().into(),
            reason: ruling.reason.as_str().into(),
        };
        entry.line(queries, &guard)
    });
    Ok(HookStep::Answer(HookAnswer { output, lines: note.into_iter().chain(log).collect() }))
}

fn unlogged(output: Output) -> HookStep {
    HookStep::Answer(HookAnswer { output, lines: Vec::new() })
}
