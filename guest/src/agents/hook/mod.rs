//! `holdshort hook`: one event of an agent in, its answer out.
//!
//! The agent waits for this before every tool call, so [`step`] is a pure function that needs no
//! session. It is given the facts observed so far, and returns either the answer or the queries that
//! it still needs. The host then calls it again from the start.
//!
//! `event` reads the payload through the agent's adapter, and `project` finds whose rules apply.
//! `call` then takes a tool call through its stages: `tool_decision` judges it, `visits` adds the say of
//! other projects that it reaches into, `confining` sends a command to the sandbox, and `answer` gives
//! the reply. The start and the end of a turn need effects, such as running the checks,
//! so for those `step` tells the host to start the command in [`super::stop`].
//! It does the same with [`save`] for a command that would destroy files.
//!
//! Agents take most failures of a hook for consent. So a tool call that cannot be read or judged is
//! blocked, with the one exit status that all of them obey.

pub(super) mod answer;
mod call;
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
use super::adapters::HookPoint;
pub use super::payload::EVENT_LIMITS;
use crate::base::error::Error;
use crate::base::path;
use crate::commands::shell_context::NotReady;
use crate::io::queries::Queries;
use crate::project::Project;
use crate::wit::commands::RulesSource;
use crate::wit::embedding::EmbeddedHook;
use crate::wit::hooks::{HookAnswer, HookFacts, HookStep, TurnRequest};
use crate::wit::queries::Query;
use crate::wit::types::{Output, Platform};

/// Who runs the evaluator.
#[derive(Clone, Copy, PartialEq)]
enum Host<'a> {
    /// `holdshort hook`.
    Program,
    /// A library or package, which only observes. Its paths are absolute.
    Embedder { rules: &'a RulesSource, project: Option<&'a str> },
}

impl<'a> Host<'a> {
    fn rules(self) -> &'a RulesSource {
        match self {
            Self::Program => &RulesSource::Usual,
            Self::Embedder { rules, .. } => rules,
        }
    }

    fn project(self) -> Option<&'a str> {
        match self {
            Self::Program => None,
            Self::Embedder { project, .. } => project,
        }
    }
}

pub fn step(facts: &HookFacts) -> HookStep {
    step_for(Host::Program, facts)
}

/// The answer for a host that can save no file, confine no command and run no check.
pub fn embedded(
    EmbeddedHook { facts, rules, project }: &EmbeddedHook,
) -> Result<Output, Vec<Query>> {
    let absolute = |path: &String| path::absolute(facts.platform, &facts.directory, path);
    let file = if let RulesSource::File(path) = rules { Some(absolute(path)) } else { None };
    let (file, project) = (file.map(RulesSource::File), project.as_ref().map(absolute));
    let rules = file.as_ref().unwrap_or(rules);
    match step_for(Host::Embedder { rules, project: project.as_deref() }, facts) {
        HookStep::Observe(wanted) => Err(wanted),
        HookStep::Answer(answer) => Ok(answer.output),
        HookStep::Save(request) => Ok(request.if_failed.output),
        HookStep::Turn(request) => Ok(request.if_failed),
    }
}

fn step_for(host: Host<'_>, facts: &HookFacts) -> HookStep {
    let event = match Event::read(&facts.agent, &facts.event, facts.platform) {
        Ok(event) => event,
        Err(error) => return unlogged(answer::blocked(&error)),
    };
    let queries = Queries::new(&facts.observations);
    let step = respond(host, facts, &event, &queries);
    let wanted = queries.wanted();
    match step {
        _ if !wanted.is_empty() => HookStep::Observe(wanted),
        Ok(step) => step,
        Err(stop) => unlogged(answer::failed(&event, &stop.into())),
    }
}

fn respond<'a>(
    host: Host<'a>,
    facts: &HookFacts,
    event: &Event,
    queries: &'a Queries<'a>,
) -> Result<HookStep, NotReady> {
    let point = match event.kind {
        EventKind::Tool(_) => HookPoint::BeforeTool,
        EventKind::TurnBegins { .. } => HookPoint::TurnBegins,
        EventKind::Stop { .. } => HookPoint::Stop,
        EventKind::Other => return Ok(unlogged(answer::nothing())),
    };
    // Copilot runs a project's hooks for Claude Code besides its own, and nothing is judged twice.
    if host == Host::Program
        && event.caller.name() != facts.agent
        && event.caller.has_own_hook(queries, facts.platform, point)
    {
        return Ok(unlogged(answer::nothing()));
    }
    let start = project::folder(queries, facts, event, host)?;
    match (&event.kind, host) {
        (EventKind::Tool(call), _) => call::respond(host, facts, (event, call), start, queries),
        (_, Host::Program) => {
            Ok(HookStep::Turn(TurnRequest { folder: start.0, if_failed: answer::crashed(event) }))
        }
        // Silence would pass for checks that passed.
        (EventKind::Stop(_), _) if has_checks(queries, facts.platform, &start.0)? => {
            let fix = "give the events of a turn to the command `holdshort hook`";
            Err(Error::new("the project's checks", "a library cannot run them", fix).into())
        }
        _ => Ok(unlogged(answer::nothing())),
    }
}

fn has_checks(queries: &Queries<'_>, platform: Platform, folder: &str) -> Result<bool, NotReady> {
    Ok(NotReady::unless(Project::around(queries, platform, folder), folder)?.has_checks(queries))
}

fn unlogged(output: Output) -> HookStep {
    HookStep::Answer(HookAnswer { output, ticket: None, lines: Vec::new(), entered: Vec::new() })
}
