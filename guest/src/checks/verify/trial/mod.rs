//! Running a check as if some edits had not been made.
//!
//! A *trial* never changes the working tree or its `keep`, and is no evidence for any bytes. Its
//! outcome is remembered apart, under the key that the check would have had. Where the check really
//! ran with that key, the evidence serves, and nothing is run.

mod copy;

use std::collections::{BTreeMap, BTreeSet};

use super::check_set::{CheckSet, per_check};
use super::edits::Edit;
use super::evidence::{Evidence, OUTPUT, Store, Trial};
use super::findings::Findings;
use super::history;
use super::ignored::UNKNOWN;
use super::key::Key;
use super::launch::{self, Terms};
use super::project_state::{PreparedCheck, ProjectState};
use super::secrets::Secrets;
use super::variant::Variant;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::path::{self, join};
use crate::checkpoints::{Checkpoints, Entry, EntryKind};
use crate::checks::confine::Level;
use crate::checks::listing::{self, items};
use crate::checks::paths::{folders_above, meet};
use crate::checks::plan::snapshot::{Input, InputKind};
use crate::checks::policy::Check;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::io::task::apart;
use crate::json;
use crate::project::store::name_for;
use crate::wit::effects::Effect;

/// What came of a check, in a trial or in a real run.
#[derive(Clone)]
pub struct Outcome {
    pub evidence: Evidence,
    pub findings: Findings,
    /// It wrote to its own inputs.
    pub is_void: bool,
    /// It ran in a copy, where it may have failed for no other reason than that.
    pub is_of_a_copy: bool,
}

impl Outcome {
    fn stored(queries: &Queries<'_>, store: &Store<'_>, trial: Trial) -> Option<Self> {
        let Trial { evidence, is_void, is_of_a_copy, .. } = trial;
        let findings = store.findings(queries, &evidence)?;
        Some(Self { evidence, findings, is_void, is_of_a_copy })
    }
}

pub struct Trials<'s> {
    session: &'s Session,
    set: &'s CheckSet,
    project: ProjectState<'s>,
    /// Every edit, with those of folders.
    all: &'s [Edit],
}

/// Where the outcome of one trial may be found.
struct Names {
    /// Nothing unless only inputs differ.
    of_evidence: Option<Key>,
    of_trial: String,
    /// Of the last real run on those inputs, whatever was installed. Nothing unless only inputs differ.
    of_inputs: Option<String>,
}

impl<'s> Trials<'s> {
    pub fn new(
        session: &'s Session,
        set: &'s CheckSet,
        project: ProjectState<'s>,
        all: &'s [Edit],
    ) -> Self {
        Self { session, set, project, all }
    }

    /// What `check` gave without the edits `undone`, if that is known already.
    pub async fn recall(&mut self, check: &'s Check, undone: &[Edit]) -> Result<Option<Outcome>> {
        let Ok(prepared) = self.project.prepare(self.session, check).await? else {
            return Ok(None);
        };
        let names = self.names(&prepared, undone);
        let store = Store::of(self.set);
        self.session
            .observe(|queries| {
                let real = names.of_evidence.as_ref().and_then(|key| store.evidence(queries, key));
                let real = real.map(|evidence| Trial::new(evidence, false, false));
                let mut known = real.into_iter().chain(store.trial(queries, &names.of_trial));
                Ok(known.find_map(|trial| Outcome::stored(queries, &store, trial)))
            })
            .await
    }

    /// What `check` really gave without the edits `undone`, before `until_ms` and so with the packages
    /// and the build of that time.
    pub async fn recall_until(
        &mut self,
        check: &'s Check,
        undone: &[Edit],
        until_ms: u64,
    ) -> Result<Option<Outcome>> {
        let prepared = self.project.prepare(self.session, check).await?;
        let Some(name) = prepared.ok().and_then(|prepared| self.names(&prepared, undone).of_inputs)
        else {
            return Ok(None);
        };
        let store = Store::of(self.set);
        let recall = |queries: &Queries<'_>| {
            let run =
                store.trial(queries, &name).filter(|run| run.evidence.started_at_ms <= until_ms);
            Ok(run.and_then(|run| Outcome::stored(queries, &store, run)))
        };
        self.session.observe(recall).await
    }

    /// As [`Self::recall`], and runs it at `level` if need be. Nothing if it cannot be tried.
    pub async fn outcome(
        &mut self,
        check: &'s Check,
        undone: &[Edit],
        level: Level,
    ) -> Result<Option<Outcome>> {
        match self.recall(check, undone).await? {
            Some(known) => Ok(Some(known)),
            None => self.run(check, undone, level).await,
        }
    }

    /// Whether the check passes in a copy of the files as they are.
    pub async fn passes_in_a_copy(&mut self, check: &'s Check, level: Level) -> Result<bool> {
        let outcome = self.run(check, &[], level).await?;
        Ok(outcome.is_some_and(|outcome| outcome.evidence.failure.is_none()))
    }

    async fn run(
        &mut self,
        check: &'s Check,
        undone: &[Edit],
        level: Level,
    ) -> Result<Option<Outcome>> {
        let Self { session, set, .. } = *self;
        let is_saved = |edit: &Edit| edit.change.before.as_ref().is_none_or(Entry::is_saved);
        // A copy has no repository.
        let lacks_git = level != Level::Isolated && history::is_read_by(&set.policy, check);
        let (Ok(prepared), Some(state)) =
            (self.project.prepare(session, check).await?, &set.project.state)
        else {
            return Ok(None);
        };
        if lacks_git || !undone.iter().all(is_saved) {
            return Ok(None);
        }
        // The project's lock is held, so one folder will do, and the next trial clears up after a kill.
        let scratch = state.path(&format!("scratch/{}", name_for(&[&set.project.checks_dir])));
        let clear = async || _ = session.perform(Effect::Remove(vec![scratch.clone()])).await;
        clear().await;
        let outcome = apart(self.run_in(&scratch, prepared, undone, level)).await;
        clear().await;
        Ok(per_check(outcome)?.ok())
    }

    async fn run_in(
        &self,
        scratch: &str,
        mut prepared: PreparedCheck<'s>,
        undone: &[Edit],
        level: Level,
    ) -> Result<Outcome> {
        let Self { session, set, .. } = *self;
        let name = self.names(&prepared, undone).of_trial;
        let checkpoints = Checkpoints::of(&set.project)?;
        let is_of_a_copy = level != Level::Isolated;
        let real = session.observe(|queries| Ok(queries.resolve(scratch).ok().cloned())).await?;
        let scratch = real.as_ref().map_or(scratch, |real| &real.path);
        // Tools take a package's or a test's name from its folder.
        let root = join(scratch, set.project.root.rsplit('/').next().unwrap_or_default());
        let below_root = path::below(&set.project.root, &set.project.checks_dir);
        let checks_dir = path::normal(&root, below_root.unwrap_or_default());
        if is_of_a_copy {
            apart(copy::make(session, &checkpoints, &root, &mut prepared, level)).await?;
        }
        let new_folders = self.new_folders(undone);
        let is_planted = |edit: &&Edit| {
            edit.change.before.as_ref().is_some_and(|before| before.kind != EntryKind::Folder)
        };
        let mut by_tree = BTreeMap::<_, Vec<_>>::new();
        let written = undone.iter().chain(new_folders.iter().copied());
        for edit in written.filter(|edit| is_of_a_copy || is_planted(edit)) {
            by_tree.entry(&edit.tree).or_default().push(edit.change.path.clone());
        }
        for (tree, paths) in &by_tree {
            checkpoints.write_into(session, tree, paths, &root).await?;
        }
        let variant = if is_of_a_copy {
            Variant::Copy { root, checks_dir }
        } else {
            let (planted, gone): (Vec<_>, Vec<_>) =
                undone.iter().chain(new_folders).partition(is_planted);
            Variant::Layered {
                folder: (!planted.is_empty()).then_some(checks_dir),
                absent: absent(&gone, &planted),
                paths: undone.iter().map(|edit| edit.path.clone()).collect(),
            }
        };
        let snapshot = &self.project.snapshot;
        let terms = Terms {
            timeout_ms: prepared.check.timeout_ms,
            show_output: false,
            snapshot,
            hides_ignored: false,
            best_level: level,
            others_keep: None,
            secrets: &Secrets::read(session, set, snapshot).await?,
            variant: Some(&variant),
        };
        let launch::Run { mut evidence, findings, invalid_reason, .. } =
            launch::check(session, set, &prepared, terms).await?;
        let store = Store::of(set);
        let saved = json::compact(&findings);
        evidence.findings = Some(store.save_bytes(session, OUTPUT, saved.as_bytes()).await);
        let is_void = invalid_reason.is_some();
        let trial = Trial::new(evidence.clone(), is_void, is_of_a_copy);
        store.save_trial(session, &name, &trial).await;
        Ok(Outcome { evidence, findings, is_void, is_of_a_copy })
    }

    /// The new folders that `undone` would leave with no file. A build tool may trip over an empty one.
    fn new_folders(&self, undone: &[Edit]) -> Vec<&'s Edit> {
        let paths = BTreeSet::from_iter(undone.iter().map(|edit| edit.path.as_str()));
        let emptied = BTreeSet::from_iter(paths.iter().flat_map(|path| folders_above(path)));
        let inputs = items(&self.project.snapshot.listing).filter(|item| item.is_read());
        let staying = inputs.filter(|item| !paths.contains(item.path));
        let in_use = BTreeSet::from_iter(staying.flat_map(|item| folders_above(item.path)));
        let is_gone = |edit: &&Edit| {
            edit.is_new_folder()
                && emptied.contains(edit.path.as_str())
                && !in_use.contains(edit.path.as_str())
        };
        self.all.iter().filter(is_gone).collect()
    }

    fn names(&self, prepared: &PreparedCheck<'_>, undone: &[Edit]) -> Names {
        let policy = &self.set.policy;
        let present = &self.project.snapshot.listing;
        let listed = BTreeSet::from_iter(items(present).map(|item| item.path));
        let is_input = |edit: &&Edit| {
            let was_input = edit.change.before.as_ref().is_none_or(|before| !before.is_ignored);
            was_input && (listed.contains(edit.path.as_str()) || edit.change.after.is_none())
        };
        let (inputs, others): (Vec<_>, Vec<_>) = undone.iter().partition(is_input);
        let earlier = inputs.iter().map(|edit| {
            let input = edit.change.before.as_ref().and_then(|before| {
                let kind = match before.kind {
                    EntryKind::Folder => return None,
                    EntryKind::Link => InputKind::Symlink,
                    _ => InputKind::of_file(policy.format, before.mode & 0o100 != 0),
                };
                let digest = Digest::from_hex(&before.digest);
                Some(Input { path: edit.path.as_str().into(), kind, digest })
            });
            (edit.path.as_str(), input)
        });
        let patched = listing::patched(present, earlier.collect());
        let digests = policy.checks.iter().zip(listing::digests(policy, &patched));
        let mut own = digests.filter(|(check, _)| check.id == prepared.check.id);
        let mut key = prepared.key.clone();
        key.inputs = own.next().map(|(_, digest)| digest).unwrap_or_default();
        let mut fields = vec![key.name()];
        for edit in &others {
            let before = edit.change.before.as_ref();
            let before = before.map(|entry| format!("{} {}", entry.mode, entry.digest));
            fields.extend([edit.path.clone(), before.unwrap_or_default()]);
        }
        Names {
            of_trial: name_for(&Vec::from_iter(fields.iter().map(String::as_str))),
            of_inputs: others.is_empty().then(|| key.name_of_inputs()),
            of_evidence: (others.is_empty() && key.ignored != UNKNOWN).then_some(key),
        }
    }
}

/// The outermost of `gone`, but for those that a planted file covers or needs as a folder.
fn absent(gone: &[&Edit], planted: &[&Edit]) -> Vec<u8> {
    let gone = BTreeSet::from_iter(gone.iter().map(|edit| edit.path.as_str()));
    let outermost = gone.iter().filter(|path| {
        !folders_above(path).any(|folder| gone.contains(folder))
            && !planted.iter().any(|edit| meet(&edit.path, path))
    });
    outermost.flat_map(|path| path.bytes().chain([0])).collect()
}
