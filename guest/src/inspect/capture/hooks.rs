//! A capture of `hook`, both ways.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::observations;
use super::read::{document, string};
use super::words::Command;
use super::write::{envelope, object, saved_as};
use crate::agents;
use crate::base::error::Error;
use crate::json::{Node, record};
use crate::project::trust::UNCONFINED_COMMANDS;
use crate::wit::hooks::{HookFacts, HookStep};
use crate::wit::queries::{Answer, Observation, Query};
use crate::wit::types::{Document, Output};

pub fn hook(facts: &HookFacts) -> Output {
    if let HookStep::Turn(_) = agents::hook::step(facts) {
        let cause = "it begins or ends a turn, which may run checks";
        return Error::new("the event", cause, "capture the event of a tool call").into();
    }
    Output::success(envelope(Command::Hook, facts))
}

saved_as!(HookFacts, |it, out| object!(out;
    "platform": it.platform,
    "agent": it.agent,
    "event": it.event,
    "directory": it.directory,
    "observations": it.observations,
));

/// Only the log has a use for the time, and a replay writes none.
pub fn facts(node: Node<'_>) -> Option<HookFacts> {
    let it = record!(node => platform, agent, event, directory, observations);
    Some(HookFacts {
        platform: it.platform.word()?,
        agent: string(it.agent)?,
        event: document(it.event)?,
        directory: string(it.directory)?,
        now_ms: 0,
        observations: observations(it.observations)?,
    })
}

/// `version` made the capture. Release 0.1.0 asked for no consent to `build`, so it observed none.
pub fn replay(facts: &HookFacts, version: &str) -> Output {
    let lacking = |query: Query| match &query {
        Query::Read(file) if version == "0.1.0" && file.path.ends_with(UNCONFINED_COMMANDS) => {
            Observation { query, answer: Answer::Document(Document::Bytes(Vec::new())) }
        }
        _ => observations::lacking(query),
    };
    let mut facts = facts.clone();
    for _ in 0..observations::MAX_ROUNDS {
        match agents::hook::step(&facts) {
            HookStep::Answer(answer) => return answer.output,
            // The decision is replayed, and not whether the disk had room.
            HookStep::Save(request) => return request.if_saved.output,
            HookStep::Observe(wanted) => {
                facts.observations.extend(wanted.into_iter().map(lacking));
            }
            HookStep::Turn(_) => break,
        }
    }
    super::incomplete()
}
