//! The Stop gate: an agent answers for what it changed since its *base*, and for nothing older.
//!
//! The hook starts [`turn`] for three kinds of event.
//!
//! - At a [`prompt`], and before a session's first change to another project, it takes a checkpoint.
//!   That becomes the [`base`] only if no work is waiting to be judged.
//! - At a stop, [`end`] compares each project with its base. Where something changed, [`judge`] runs
//!   the checks, and tries them on the base's files to tell what is new ([`failures`]) and whether
//!   the tests were weakened ([`changed_tests`]).
//!
//! All of that only gathers data. [`decision`] says whether the agent may stop, and [`message`] what
//! the model and the user read. What is known from one event to the next is in the [`record`]. Whatever
//! is missing there counts against the agent: with no base, all its work is judged and no failure is old.

mod base;
mod changed_tests;
mod decision;
mod end;
mod failures;
mod judge;
mod message;
mod prompt;
mod record;
pub mod test_files;

use self::record::Gate;
use super::hook::event::{Event, EventKind};
use super::hook::{answer, confining};
use crate::base::error::Result;
use crate::io::session::Session;
use crate::io::task::apart;
use crate::wit::types::{Document, Output};

pub async fn turn(session: &Session, agent: &str, payload: &Document) -> Result<Output> {
    let event = &Event::read(agent, payload, session.platform())?;
    confining::at_turn(session, event, payload).await?;
    let gate = &Gate::open(session, event).await?;
    match &event.kind {
        EventKind::TurnBegins { prompter } => apart(prompt::begin(gate, *prompter)).await,
        EventKind::Tool(_) => apart(prompt::enter(gate)).await.map(|()| answer::nothing()),
        EventKind::Stop(stop) => apart(end::end(gate, stop)).await,
        EventKind::Other => Ok(answer::nothing()),
    }
}
