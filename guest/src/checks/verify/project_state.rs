//! The project since the last check ran: everything that the checks' keys are made of.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::check_set::{CheckSet, PerCheck, per_check};
use super::ignored::{self, CLEAN};
use super::key::Key;
use super::prepare::{Preparer, Setup, Start};
use crate::base::error::{Error, Result};
use crate::base::summary::shortened;
use crate::checks::listing::{self, Item, items, paired};
use crate::checks::paths::is_within;
use crate::checks::policy::Check;
use crate::io::session::Session;
use crate::wit::snapshots::InputSnapshot;

pub struct ProjectState<'s> {
    set: &'s CheckSet,
    pub snapshot: Rc<InputSnapshot>,
    /// The digest of each check's inputs, in the policy's order.
    inputs: Vec<String>,
    /// The digest of the ignored files that concern each check, by its id.
    ignored: BTreeMap<&'s str, String>,
    preparer: Preparer<'s>,
}

/// A check as it would run now.
pub struct PreparedCheck<'s> {
    pub check: &'s Check,
    pub start: Start,
    /// The key that the command asks about.
    pub key: Key,
    /// Stands for the ignored files in the key of a run that sees them.
    pub ignored: String,
}

impl<'s> ProjectState<'s> {
    /// Prepares the checks in `first`, and leaves the others until they are asked for. The snapshot
    /// comes last, so that it is as fresh as can be when a check starts.
    pub async fn observe(
        session: &Session,
        set: &'s CheckSet,
        first: impl IntoIterator<Item = &'s Check>,
    ) -> Result<Self> {
        let mut preparer = Preparer::new(session, set)?;
        for check in first {
            // The preparer remembers the result, even an error.
            let _ = per_check(preparer.setup(session, check).await)?;
        }
        let snapshot = Rc::new(set.snapshot(session).await?);
        let ignored = ignored::digests(session, set, &snapshot).await?;
        Ok(Self { set, inputs: snapshot.digests.clone(), snapshot, ignored, preparer })
    }

    /// Takes the snapshot again, after a change to the inputs' times alone.
    pub async fn refresh(&mut self, session: &Session) -> Result<()> {
        self.take_snapshot(session).await?;
        self.ignored = ignored::digests(session, self.set, &self.snapshot).await?;
        Ok(())
    }

    /// Forgets all that was seen before `checks` ran, and looks again at what they depend on. If
    /// their writes last, changes to ignored files are their own.
    pub async fn after_a_run(
        &mut self,
        session: &Session,
        checks: &[&'s Check],
        writes_last: bool,
    ) -> Result<()> {
        self.preparer = Preparer::new(session, self.set)?;
        for check in checks {
            // The preparer remembers the result, even an error.
            let _ = per_check(self.preparer.setup(session, check).await)?;
        }
        let before = Rc::clone(&self.snapshot);
        self.take_snapshot(session).await?;
        if writes_last {
            ignored::note_writes(session, self.set, &before, &self.snapshot).await?;
        } else if before.ignored != self.snapshot.ignored {
            self.ignored = ignored::digests(session, self.set, &self.snapshot).await?;
        }
        Ok(())
    }

    /// Observes only what has not been observed since the last run.
    pub async fn prepare(
        &mut self,
        session: &Session,
        check: &'s Check,
    ) -> Result<PerCheck<PreparedCheck<'s>>> {
        let setup = per_check(self.preparer.setup(session, check).await)?;
        Ok(setup.and_then(|setup| self.with_inputs(check, setup)))
    }

    /// One for each check of the set, in order.
    pub async fn prepare_all(
        &mut self,
        session: &Session,
    ) -> Result<Vec<PerCheck<PreparedCheck<'s>>>> {
        let mut all = Vec::new();
        for check in self.set.checks() {
            all.push(self.prepare(session, check).await?);
        }
        Ok(all)
    }

    /// Keys the checks by another listing than the snapshot's.
    pub fn rekey(&mut self, listing: &[u8]) {
        self.inputs = listing::digests(&self.set.policy, listing);
    }

    async fn take_snapshot(&mut self, session: &Session) -> Result<()> {
        self.snapshot = Rc::new(self.set.snapshot(session).await?);
        self.inputs.clone_from(&self.snapshot.digests);
        Ok(())
    }

    fn with_inputs(&self, check: &'s Check, setup: Setup) -> PerCheck<PreparedCheck<'s>> {
        let has_files =
            |input: &str| items(&self.snapshot.listing).any(|item| is_within(item.path, input));
        if let Some(input) = check.inputs.iter().flatten().find(|input| !has_files(input)) {
            return Err(check.unmatched_input(input));
        }
        let mut inputs = self.set.policy.checks.iter().zip(&self.inputs);
        let (_, inputs) =
            inputs.find(|(other, _)| other.id == check.id).ok_or_else(Error::protocol)?;
        let ignored = self.ignored.get(check.id.as_str()).ok_or_else(Error::protocol)?;
        let mut key = setup.key.with_ignored(if self.set.clean { CLEAN } else { ignored });
        key.inputs.clone_from(inputs);
        Ok(PreparedCheck { check, start: setup.start, key, ignored: ignored.clone() })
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
                    let group =
                        if is_mode(old, new) { &mut drift.modes } else { &mut drift.changed };
                    group.push(path);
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
