//! Holdshort's hooks in the user's own settings for an agent.

mod command;
mod config;
mod entries;
mod plugin;
pub mod proof;
mod wrapper;

pub use self::config::AgentConfig;
pub use self::entries::Wanted;
pub use self::wrapper::Wrapper;
use super::machine;
use crate::agents::adapters::{self, Agent};
use crate::base::error::{Error, Result};
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::wit::queries::FileKind;

pub fn none_found() -> Error {
    let mut names = adapters::names();
    let first = names.next().unwrap_or_default();
    let others = Vec::from_iter(names).join(", or ");
    let fix = format!("name one, as in `holdshort init --agent {first}` (or {others})");
    Error::saying("no agent was found, so none is guarded", fix)
}

/// The agents that are named, or else those that have a folder or a program here.
pub async fn chosen(session: &Session, names: &[String]) -> Result<Vec<Agent>> {
    let named: Vec<Agent> =
        names.iter().map(|name| adapters::named(name)).collect::<Result<_, _>>()?;
    let platform = session.platform();
    let is_here = |queries: &Queries<'_>, agent: Agent| {
        let folder = agent.installation().folder(queries, platform).ok().flatten();
        let folder = folder.and_then(|folder| queries.resolve(&folder).ok());
        let program = machine::on_path(queries, platform, agent.name());
        program.is_some() || folder.is_some_and(|found| found.kind == FileKind::Directory)
    };
    session
        .observe(|queries| {
            let is_chosen = |agent: &Agent| {
                if named.is_empty() {
                    is_here(queries, *agent)
                } else {
                    named.iter().any(|other| other.name() == agent.name())
                }
            };
            Ok(adapters::ALL.iter().copied().filter(is_chosen).collect())
        })
        .await
}
