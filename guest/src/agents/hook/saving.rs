//! Holding an `allow` back until the files that the command would destroy are saved.
//!
//! The step that decides is pure, so it gives the host two answers and what to save. The host starts
//! the command [`save`], and gives the first answer only if that succeeds.

use std::collections::BTreeMap;

use super::event::Event;
use super::tool_decision::ToolDecision;
use super::visits::Visit;
use crate::base::error::Result;
use crate::base::escape::visible;
use crate::base::path;
use crate::base::summary::shortened;
use crate::checkpoints::{self, Label, Why};
use crate::io::session::Session;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::hooks::{Need, Saving, Stake};
use crate::wit::types::Output;

/// What to save, if the call is allowed. `stakes` are those that the agent's own rules found in `project`.
pub fn wanted(
    event: &Event,
    project: &str,
    mut stakes: Vec<Stake>,
    visits: &BTreeMap<String, Visit>,
) -> Option<Saving> {
    stakes.extend(visits.values().flat_map(|visit| &visit.stakes).cloned());
    (!stakes.is_empty()).then(|| Saving {
        agent: event.caller.name().to_owned(),
        session: event.session.clone().unwrap_or_default(),
        projects: visits.keys().cloned().chain([project.to_owned()]).collect(),
        stakes,
    })
}

/// Turns a decision into the one that holds if the files cannot be saved.
pub fn refuse(decided: &mut ToolDecision, saving: &Saving, otherwise: Option<Decision>) {
    if saving.stakes.iter().all(|stake| stake.need == Need::BestEffort) {
        return;
    }
    let names = saving.stakes.iter().map(|stake| {
        let below = saving.projects.iter().find_map(|root| path::below(root, &stake.path));
        below.map_or(
            stake.path.as_str(),
            |below| if below.is_empty() { "the project" } else { below },
        )
    });
    let mut names = Vec::from_iter(names);
    names.dedup();
    let reason = format!(
        "it removes or overwrites {}, which a checkpoint could not save in full, so it could not be undone",
        shortened(&names)
    );
    decided.decision = otherwise.unwrap_or(Decision::Ask).max(Decision::Ask);
    decided.reason = visible(&reason).into_owned();
}

pub async fn save(session: &Session, saving: Saving) -> Result<Output> {
    let label = Label { why: Why::Command, agent: saving.agent, session: saving.session };
    checkpoints::save_stakes(session, &label, &saving.projects, &saving.stakes).await?;
    Ok(Output::success(String::new()))
}
