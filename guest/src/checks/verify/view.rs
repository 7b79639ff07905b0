//! The project at one moment: all that its checks' keys are made of.

use std::rc::Rc;

use super::ignored::{self, CLEAN};
use super::job::Job;
use super::key::Key;
use super::setup::{self, Start};
use crate::base::error::Result;
use crate::base::summary::shortened;
use crate::checks::listing::{self, Item, paired};
use crate::checks::policy::Check;
use crate::io::session::Session;
use crate::wit::snapshots::InputSnapshot;

pub struct View<'j> {
    pub stock: Rc<InputSnapshot>,
    /// In the job's order.
    pub checks: Vec<Ready<'j>>,
}

/// A check as it would run now.
pub struct Ready<'j> {
    pub check: &'j Check,
    pub start: Start,
    /// The one that the job asks about.
    pub key: Key,
    /// Stands for the ignored files in the key of a run that sees them.
    pub ignored: String,
}

impl<'j> View<'j> {
    pub async fn observe(session: &Session, job: &'j Job) -> Result<Self> {
        let mut view = Self::of_inputs(session, job).await?;
        view.set_ignored(job, ignored::digests(session, job, &view.stock).await?);
        Ok(view)
    }

    /// The next view, once a check has run. If its writes last, changes to ignored files are its own.
    pub async fn after_a_run(
        &self,
        session: &Session,
        job: &'j Job,
        writes_last: bool,
    ) -> Result<Self> {
        let mut view = Self::of_inputs(session, job).await?;
        if writes_last {
            ignored::note_writes(session, job, &self.stock, &view.stock).await?;
        }
        let digests = if writes_last || self.stock.ignored == view.stock.ignored {
            self.checks.iter().map(|ready| ready.ignored.clone()).collect()
        } else {
            ignored::digests(session, job, &view.stock).await?
        };
        view.set_ignored(job, digests);
        Ok(view)
    }

    /// The snapshot comes last, so that it is as fresh as can be when a check starts.
    async fn of_inputs(session: &Session, job: &'j Job) -> Result<Self> {
        let setups = setup::observe(session, job).await?;
        let stock = Rc::new(session.snapshot(job.snapshot_effect()).await?);
        let checks = job.checks().zip(setups).map(|((_, check), setup)| Ready {
            check,
            start: setup.start,
            key: setup.key,
            ignored: String::new(),
        });
        let mut view = Self { stock: Rc::clone(&stock), checks: checks.collect() };
        view.set_inputs(job, &stock.digests);
        Ok(view)
    }

    fn set_ignored(&mut self, job: &Job, digests: Vec<String>) {
        for (ready, digest) in self.checks.iter_mut().zip(digests) {
            ready.key.ignored = if job.clean { CLEAN.to_owned() } else { digest.clone() };
            ready.ignored = digest;
        }
    }

    /// Keys the checks by another listing than the stock's.
    pub fn rekey(&mut self, job: &Job, listing: &[u8]) {
        self.set_inputs(job, &listing::digests(&job.policy, listing));
    }

    fn set_inputs(&mut self, job: &Job, digests: &[String]) {
        for ((index, _), ready) in job.checks().zip(&mut self.checks) {
            ready.key.inputs = digests.get(index).cloned().unwrap_or_default();
        }
    }
}

/// How a check's inputs differ between two listings.
#[derive(Default)]
pub struct Drift<'a> {
    pub changed: Vec<&'a str>,
    /// These have the same bytes, and another executable bit.
    pub modes: Vec<&'a str>,
    pub added: Vec<&'a str>,
    removed: Vec<&'a str>,
    /// These have the same bytes as before, and may have had others in between.
    pub rewritten: Vec<&'a str>,
}

impl<'a> Drift<'a> {
    pub fn between(covers: impl Fn(&str) -> bool, before: &'a [u8], after: &'a [u8]) -> Self {
        let mut drift = Self::default();
        let is_mode =
            |old: Item<'_>, new: Item<'_>| old.is_file() && new.is_file() && old.same_bytes(&new);
        for (path, before, after) in paired(before, after).filter(|(path, ..)| covers(path)) {
            match (before, after) {
                (Some(old), Some(new)) if old.content != new.content => {
                    if is_mode(old, new) { &mut drift.modes } else { &mut drift.changed }
                        .push(path);
                }
                (Some(old), Some(new)) if old.stamp != new.stamp => drift.rewritten.push(path),
                (Some(_), Some(_)) => {}
                (Some(_), None) => drift.removed.push(path),
                (None, _) => drift.added.push(path),
            }
        }
        drift
    }

    /// Of the ignored files that concern a check. A write of the same bytes is no change to those.
    pub fn of_ignored(job: &Job, check: &Check, before: &'a [u8], after: &'a [u8]) -> Vec<String> {
        let drift = Self::between(ignored::concerns(&job.policy, check), before, after);
        let phrases = Self { rewritten: Vec::new(), ..drift }.phrases();
        phrases.into_iter().map(|phrase| phrase + " (ignored)").collect()
    }

    pub fn phrases(&self) -> Vec<String> {
        let groups = [
            ("changed", &self.changed),
            ("changed the mode of", &self.modes),
            ("added", &self.added),
            ("removed", &self.removed),
            ("wrote to", &self.rewritten),
        ];
        let groups = groups.into_iter().filter(|(_, paths)| !paths.is_empty());
        groups.map(|(verb, paths)| format!("{verb} {}", shortened(paths))).collect()
    }
}
