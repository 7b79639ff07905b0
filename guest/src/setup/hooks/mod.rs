//! Holdshort's hooks in the user's own settings for an agent.

mod command;
mod config;
mod entries;
mod obstacles;

pub use self::config::AgentConfig;
pub use self::entries::Wanted;
pub use self::obstacles::obstacle;
use super::machine;
use crate::agents::Agent;
use crate::base::error::{Error, Result};
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::json::Keyword;
use crate::wit::queries::FileKind;

pub fn none_found() -> Error {
    let fix = "name one, as in `holdshort init --agent claude` (or codex, or gemini)";
    Error::saying("no agent was found, so none is guarded", fix)
}

/// The agents that are named, or else those that have a folder or a program here.
pub async fn chosen(session: &Session, names: &[String]) -> Result<Vec<Agent>> {
    let named: Vec<Agent> = names.iter().map(|it| Agent::named(it)).collect::<Result<_, _>>()?;
    let platform = session.platform();
    let is_here = |queries: &Queries<'_>, agent: Agent| {
        let folder = config::folder(queries, platform, agent).ok().flatten();
        let folder = folder.and_then(|it| queries.resolve(&it).ok());
        let program = machine::on_path(queries, platform, agent.word());
        program.is_some() || folder.is_some_and(|it| it.kind == FileKind::Directory)
    };
    session
        .observe(|queries| {
            let is_chosen = |it: &Agent| {
                if named.is_empty() { is_here(queries, *it) } else { named.contains(it) }
            };
            Ok(Agent::ALL.iter().copied().filter(is_chosen).collect())
        })
        .await
}
