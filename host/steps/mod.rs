//! The one driver of the evaluator's step machines: it carries out each order, and asks again.

mod files;
mod guard;
mod launch;
#[cfg(feature = "cli")]
pub mod sign;

use std::fs::File;
use std::path::Path;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::wit::execution::{Answer, Prompt};
use crate::engine::wit::steps::{
    Order, OutcomeOfOrder, Reply, Session, SignOrder, Signed, SnapshotOrder,
};
use crate::engine::{Budget, Engine};
use crate::observe::{Progress, git, probe, queries, tool};
use crate::report::Report;
use crate::{checks, state};

/// Whoever started the command. The library has nobody, and leaves its caller's streams alone.
pub trait User {
    /// For stderr.
    fn tell(&mut self, _bytes: &[u8]) {}

    fn ask(&mut self, _prompt: &Prompt) -> Answer {
        Answer::Failed
    }

    fn sign(&mut self, _order: &SignOrder) -> Result<Signed> {
        anyhow::bail!("there is nobody to sign")
    }

    fn progress(&self) -> Progress {
        Progress::HIDDEN
    }
}

pub struct Nobody;

impl User for Nobody {}

struct Driver<'a> {
    engine: Engine,
    session: Session,
    user: &'a mut dyn User,
    cancel: &'a Cancel,
    locks: Vec<File>,
}

/// Leads a command to its end. `next` calls the command's function.
pub fn drive(
    folder: &Path,
    user: &mut dyn User,
    cancel: &Cancel,
    next: impl Fn(&mut Engine, &Session) -> Result<Order>,
) -> Report {
    let Some(folder) = std::path::absolute(folder).ok().and_then(|it| queries::spelled(it).ok())
    else {
        let message = "the working directory is gone, or its path is not UTF-8; change to another";
        return Report::diagnostic("invalid-input", message);
    };
    let session = Session {
        runtime: probe::runtime(),
        architecture: std::env::consts::ARCH.to_owned(),
        terminal: probe::terminal(),
        folder,
        variables: probe::variables(),
        cancelled: false,
        replies: Vec::new(),
    };
    Report::or_unavailable(Engine::new(Budget::TREES).and_then(|engine| {
        let mut driver = Driver { engine, session, user, cancel, locks: Vec::new() };
        loop {
            driver.session.cancelled = cancel.is_cancelled();
            let order = next(&mut driver.engine, &driver.session)?;
            match driver.carry_out(order)? {
                Next::Finish(report) => return Ok(report),
                Next::Reply(outcome) => {
                    driver.session.replies.push(Reply { at_ms: probe::now_ms(), outcome });
                }
            }
        }
    }))
}

enum Next {
    Reply(OutcomeOfOrder),
    Finish(Report),
}

impl Driver<'_> {
    fn carry_out(&mut self, order: Order) -> Result<Next> {
        use OutcomeOfOrder as Outcome;
        let done = |result: std::io::Result<()>| match result {
            Ok(()) => Outcome::Done,
            Err(error) => Outcome::Failed(error.to_string()),
        };
        let failed = |error: anyhow::Error| Outcome::Failed(format!("{error:#}"));
        Ok(Next::Reply(match order {
            Order::Finish(output) => return Ok(Next::Finish(Report::new(output))),
            Order::Observe(wanted) => Outcome::Observed(queries::observe_all(wanted).collect()),
            Order::Fingerprint(files) => Outcome::Fingerprints(tool::probe_all(files)),
            Order::Snapshot(order) => self.snapshot(&order)?,
            Order::Git(order) => git::run(order.folder.as_ref(), &order.args, self.cancel)
                .map_or_else(Outcome::Failed, Outcome::Printed),
            Order::Launch(order) => launch::run(order, self.cancel)
                .map_or_else(|error| done(Err(error)), Outcome::Launched),
            Order::Sign(order) => self.user.sign(&order).map_or_else(failed, Outcome::Signed),
            Order::Ask(prompt) => Outcome::Answered(self.user.ask(&prompt)),
            Order::Say(text) => {
                self.user.tell(text.as_bytes());
                Outcome::Done
            }
            Order::Store(file) => done(state::store(file.path.as_ref(), &file.content)),
            Order::Edit(file) => files::edit(&file).map_or_else(failed, |()| Outcome::Done),
            Order::Remove(paths) => {
                done(paths.iter().try_for_each(|it| state::remove(it.as_ref())))
            }
            Order::Lock(order) => match state::lock(order.path.as_ref(), order.wait, self.cancel) {
                Ok(None) => Outcome::Busy,
                locked => done(locked.map(|lock| self.locks.extend(lock))),
            },
            Order::Touch(order) => done(files::touch(&order)),
            Order::Prune(order) => {
                done(state::prune(order.folder.as_ref(), order.max_files as usize, order.max_bytes))
            }
            Order::Log(line) => done(state::log(&line)),
            Order::Fold(order) => {
                self.session.replies.truncate(order.keep as usize);
                Outcome::Note(order.note)
            }
        }))
    }

    fn snapshot(&mut self, order: &SnapshotOrder) -> Result<OutcomeOfOrder> {
        let taken =
            checks::stock::take(&mut self.engine, order, self.cancel, &self.user.progress())?;
        let previous = self.session.replies.iter().rev().find_map(|reply| match &reply.outcome {
            OutcomeOfOrder::Stock(stock) => Some(stock),
            _ => None,
        });
        Ok(match taken {
            Ok(stock) if previous == Some(&stock) => OutcomeOfOrder::SameStock,
            Ok(stock) => OutcomeOfOrder::Stock(stock),
            Err(refusal) => OutcomeOfOrder::Failed(refusal),
        })
    }
}
