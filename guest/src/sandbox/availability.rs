//! Whether the sandbox for commands started the last time that it was tried on this machine.
//!
//! A hook reads this in place of a launch. A wrong `yes` costs one command, which then does not run.

use super::LINUX;
use crate::io::queries::{Fact, NoFact, Queries};
use crate::io::session::Session;
use crate::project::store::State;
use crate::wit::effects::{Effect, StoredFile};
use crate::wit::types::Platform;

const FILE: &str = "sandbox/available";
const YES: &[u8] = b"1 yes\n";
const NO: &[u8] = b"1 no\n";

pub fn can_start(queries: &Queries<'_>, platform: Platform) -> Fact<bool> {
    Ok(recorded(queries, platform)? == Some(true))
}

/// Nothing if it was never tried.
pub fn recorded(queries: &Queries<'_>, platform: Platform) -> Fact<Option<bool>> {
    let state = if platform == LINUX { State::find(queries, platform)? } else { None };
    let Some(state) = state else { return Ok(Some(false)) };
    match queries.read(&state.path(FILE), YES.len() as u32) {
        Err(NoFact::Failed(_)) => Ok(None),
        read => Ok(Some(read?.bytes() == Ok(YES))),
    }
}

/// If this fails, hooks go on as before.
pub async fn record(session: &Session, state: &State, can_start: bool) {
    let content = if can_start { YES } else { NO }.to_vec();
    let _ = session.perform(Effect::Store(StoredFile { path: state.path(FILE), content })).await;
}
