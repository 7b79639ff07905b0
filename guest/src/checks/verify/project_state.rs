//! The project at one moment: all that its checks' keys are made of.

use std::rc::Rc;

use super::check_set::CheckSet;
use super::ignored::{self, CLEAN};
use super::key::Key;
use super::prepare::{self, Start};
use crate::base::error::Result;
use crate::base::summary::shortened;
use crate::checks::listing::{self, Item, paired};
use crate::checks::policy::Check;
use crate::io::session::Session;
use crate::wit::snapshots::InputSnapshot;

pub struct ProjectState<'s> {
    pub snapshot: Rc<InputSnapshot>,
    /// In the set's order.
    pub checks: Vec<PreparedCheck<'s>>,
}

/// A check as it would run now.
pub struct PreparedCheck<'s> {
    pub check: &'s Check,
    pub start: Start,
    /// The one that the set asks about.
    pub key: Key,
    /// Stands for the ignored files in the key of a run that sees them.
    pub ignored: String,
}

impl<'s> ProjectState<'s> {
    pub async fn observe(session: &Session, set: &'s CheckSet) -> Result<Self> {
        let mut view = Self::of_inputs(session, set).await?;
        view.set_ignored(set, ignored::digests(session, set, &view.snapshot).await?);
        Ok(view)
    }

    /// The next view, once a check has run. If its writes last, changes to ignored files are its own.
    pub async fn after_a_run(
        &self,
        session: &Session,
        set: &'s CheckSet,
        writes_last: bool,
    ) -> Result<Self> {
        let mut view = Self::of_inputs(session, set).await?;
        if writes_last {
            ignored::note_writes(session, set, &self.snapshot, &view.snapshot).await?;
        }
        let digests = if writes_last || self.snapshot.ignored == view.snapshot.ignored {
            self.checks.iter().map(|prepared| prepared.ignored.clone()).collect()
        } else {
            ignored::digests(session, set, &view.snapshot).await?
        };
        view.set_ignored(set, digests);
        Ok(view)
    }

    /// The snapshot comes last, so that it is as fresh as can be when a check starts.
    async fn of_inputs(session: &Session, set: &'s CheckSet) -> Result<Self> {
        let setups = prepare::observe(session, set).await?;
        let snapshot = Rc::new(session.snapshot(set.snapshot_effect()).await?);
        let checks = set.checks().zip(setups).map(|((_, check), setup)| PreparedCheck {
            check,
            start: setup.start,
            key: setup.key,
            ignored: String::new(),
        });
        let mut view = Self { snapshot: Rc::clone(&snapshot), checks: checks.collect() };
        view.set_inputs(set, &snapshot.digests);
        Ok(view)
    }

    fn set_ignored(&mut self, set: &CheckSet, digests: Vec<String>) {
        for (prepared, digest) in self.checks.iter_mut().zip(digests) {
            prepared.key.ignored = if set.clean { CLEAN.to_owned() } else { digest.clone() };
            prepared.ignored = digest;
        }
    }

    /// Keys the checks by another listing than the snapshot's.
    pub fn rekey(&mut self, set: &CheckSet, listing: &[u8]) {
        self.set_inputs(set, &listing::digests(&set.policy, listing));
    }

    fn set_inputs(&mut self, set: &CheckSet, digests: &[String]) {
        for ((index, _), prepared) in set.checks().zip(&mut self.checks) {
            prepared.key.inputs = digests.get(index).cloned().unwrap_or_default();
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
    pub fn of_ignored(
        set: &CheckSet,
        check: &Check,
        before: &'a [u8],
        after: &'a [u8],
    ) -> Vec<String> {
        let drift = Self::between(ignored::concerns(&set.policy, check), before, after);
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
