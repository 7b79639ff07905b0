//! The project at one moment: all that its checks' keys are made of.

use super::job::Job;
use super::key::Key;
use super::setup::{self, Start};
use super::stock::{self, paired};
use crate::checks::policy::Check;
use crate::steps::{Flow, Steps};
use crate::summary::shortened;
use crate::wit::steps::Stock;

pub struct View<'a, 'j> {
    pub stock: &'a Stock,
    /// In the job's order.
    pub checks: Vec<Ready<'j>>,
}

/// A check as it would run now.
pub struct Ready<'j> {
    pub check: &'j Check,
    pub start: Start,
    pub key: Key,
}

impl<'a, 'j> View<'a, 'j> {
    /// The snapshot comes last, so that it is as fresh as can be when a check starts.
    pub fn observe(steps: &mut Steps<'a>, job: &'j Job) -> Flow<Self> {
        let setups = setup::observe(steps, job)?;
        let stock = steps.snapshot(|| job.snapshot_order())?;
        let checks = job.checks().zip(setups);
        let checks = checks.map(|((_, check), it)| Ready { check, start: it.start, key: it.key });
        let mut view = Self { stock, checks: checks.collect() };
        view.set_inputs(job, &stock.digests);
        Ok(view)
    }

    /// Keys the checks by another listing than the stock's.
    pub fn rekey(&mut self, job: &Job, listing: &[u8]) {
        self.set_inputs(job, &stock::digests(&job.policy, listing));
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
    changed: Vec<&'a str>,
    pub added: Vec<&'a str>,
    removed: Vec<&'a str>,
    /// These have the same bytes as before, and may have had others in between.
    pub rewritten: Vec<&'a str>,
}

impl<'a> Drift<'a> {
    pub fn between(check: &Check, before: &'a [u8], after: &'a [u8]) -> Self {
        let (mut drift, covers) = (Self::default(), check.coverage());
        for (path, before, after) in paired(before, after).filter(|(path, ..)| covers(path)) {
            match (before, after) {
                (Some(old), Some(new)) if old.content != new.content => drift.changed.push(path),
                (Some(old), Some(new)) if old.stamp != new.stamp => drift.rewritten.push(path),
                (Some(_), Some(_)) => {}
                (Some(_), None) => drift.removed.push(path),
                (None, _) => drift.added.push(path),
            }
        }
        drift
    }

    pub fn phrases(&self) -> Vec<String> {
        let groups = [
            ("changed", &self.changed),
            ("added", &self.added),
            ("removed", &self.removed),
            ("wrote to", &self.rewritten),
        ];
        let groups = groups.into_iter().filter(|(_, paths)| !paths.is_empty());
        groups.map(|(verb, paths)| format!("{verb} {}", shortened(paths))).collect()
    }
}
