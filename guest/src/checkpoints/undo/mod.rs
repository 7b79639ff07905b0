//! `holdshort undo`.
//!
//! `turns` finds the checkpoints to try, the latest first. For each, `files` plans the way from the
//! present to its tree, and `history` what must be put back into git's folders. The first that would
//! change anything is shown. Once the user agrees, the present is saved as a checkpoint of its own and
//! the plan is made again from that, so that nothing is replaced of which there is no copy.

mod files;
mod history;
mod refs;
mod show;
mod turns;

use std::collections::BTreeSet;

use self::files::FilePlan;
use self::history::Repair;
use super::take::Options;
use super::{Change, Checkpoint, Checkpoints, EntryKind, Extent, Label, Store, Why};
use crate::base::error::{Error, Result};
use crate::base::escape::{visible, visible_bytes};
use crate::base::path::{self, RealPath};
use crate::base::summary::counted;
use crate::io::consent;
use crate::io::session::{Session, needed};
use crate::io::task::apart;
use crate::project::Project;
use crate::wit::checkpoints::{PathFailure, RestoreRequest, StoreReply, StoreRequest};
use crate::wit::session::{Consent, UndoCommand};
use crate::wit::types::{Output, Style};

const COMMAND: &str = "holdshort undo";
const SEE_THE_LIST: &str = "`holdshort undo --list` shows the checkpoints";

/// The sandbox of the project at `root`, which must not run through an undo. A server would keep the
/// database that was replaced, a replaced secret would lose its mask, and a protected file that came
/// back would be taken for a command's work.
pub trait Sandboxes {
    fn has_processes(&self, root: &str) -> impl Future<Output = bool>;
    /// Gives lines for stderr.
    fn stop(&self, root: &str) -> impl Future<Output = String>;
}

struct Undo<'a> {
    session: &'a Session,
    store: Checkpoints,
    /// The oldest first.
    checkpoints: Vec<Checkpoint>,
    /// What the user named. With none, all files go back, and git's folders are mended too.
    paths: Vec<Vec<u8>>,
}

struct Plan<'a> {
    /// Its place among the checkpoints.
    at: usize,
    target: &'a Checkpoint,
    present: Checkpoint,
    /// Folders that the target holds, and that the present would otherwise skip.
    never_skip: Vec<Vec<u8>>,
    files: FilePlan,
    repairs: Vec<Repair>,
}

pub async fn list(session: &Session, style: Style) -> Result<Output> {
    let Undo { store, checkpoints, .. } = Undo::here(session, &[]).await?;
    Ok(Output::success(match style {
        Style::Json => show::list_as_json(&store.root, &checkpoints),
        Style::Text => show::list_as_text(&store.root, &checkpoints, session.now_ms()),
    }))
}

pub async fn undo(
    session: &Session,
    command: &UndoCommand,
    sandboxes: &impl Sandboxes,
) -> Result<Output> {
    let undo = Undo::here(session, &command.paths).await?;
    let root = visible(&undo.store.root);
    if undo.checkpoints.is_empty() && command.id.is_none() {
        let fix = "one is taken when an agent's turn begins; `holdshort doctor` checks the hooks";
        return Err(Error::new(root, "it has no checkpoints", fix));
    }
    let plan = match &command.id {
        Some(id) => Some(undo.plan(undo.place_of(id)?, undo.present(None, &[]).await?).await?),
        None => undo.latest_plan().await?,
    };
    let Some(plan) = plan else {
        undo.require_known_paths(&undo.checkpoints).await?;
        return Ok(Output::success(format!("Nothing to undo in {root}. {SEE_THE_LIST}.\n")));
    };
    let is_dry_run = command.consent == Consent::DryRun;
    let mut preview = show::plan(&plan, &undo.store.root, session.now_ms(), is_dry_run);
    if plan.changes_nothing() {
        let status = u8::from(plan.files.is_blocked() || plan.files.has_lost_any());
        undo.require_known_paths(std::slice::from_ref(plan.target)).await?;
        return Ok(Output { status, ..Output::success(preview + "Nothing was changed.\n") });
    }
    if apart(sandboxes.has_processes(&undo.store.root)).await {
        preview += "This also stops the sandbox's processes, which may hold these files open.\n";
    }
    match command.consent {
        Consent::DryRun => Ok(Output::success(preview + "A dry run: nothing was changed.\n")),
        Consent::Given => undo.carry_out(&plan, preview, sandboxes).await,
        Consent::Ask if consent::ask(session, COMMAND, &preview, "Go ahead?").await? => {
            undo.carry_out(&plan, String::new(), sandboxes).await
        }
        Consent::Ask => {
            Ok(Output { out: String::new(), err: "Nothing was changed.\n".into(), status: 1 })
        }
    }
}

impl Plan<'_> {
    fn changes_nothing(&self) -> bool {
        self.files.changes.is_empty() && self.repairs.is_empty()
    }
}

impl<'a> Undo<'a> {
    /// Once `.git` is gone, nothing but its store tells where a project begins.
    async fn here(session: &'a Session, paths: &[Vec<u8>]) -> Result<Self> {
        let project = Project::find(session).await?;
        let here = session
            .observe(|queries| {
                let here = needed(&session.folder, queries.resolve(&session.folder))?;
                let is_known = project.checkout.is_some() && project.is_set_up(queries);
                Ok((here.path.clone(), is_known))
            })
            .await;
        let (here, is_known) = here?;
        let mut store = Checkpoints::of(&project)?;
        let mut checkpoints = if is_known { store.list(session).await? } else { Vec::new() };
        let upwards = std::iter::successors(Some(here.as_str()), |folder| path::parent(folder));
        for root in upwards.take_while(|root| !is_known || path::contains(&project.root, root)) {
            if !checkpoints.is_empty() {
                break;
            }
            let other = Store::of(store.store.state.clone(), root);
            checkpoints = other.list(session).await?.0;
            if !checkpoints.is_empty() && root != project.root.as_str() {
                store = Checkpoints { root: RealPath::new(root), git_folder: None, store: other };
            }
        }
        let inside =
            |path: &Vec<u8>| files::from_root(session.platform(), &store.root, &here, path);
        let mut paths = paths.iter().map(inside).collect::<Result<Vec<_>>>()?;
        if paths.iter().any(Vec::is_empty) {
            paths.clear();
        }
        Ok(Self { session, store, checkpoints, paths })
    }

    fn place_of(&self, id: &str) -> Result<usize> {
        let all = self.checkpoints.iter().enumerate();
        let mut fitting =
            all.filter(|(_, checkpoint)| !id.is_empty() && checkpoint.id.starts_with(id));
        match (fitting.next(), fitting.next()) {
            (Some((at, _)), None) => Ok(at),
            (Some(_), _) => {
                Err(Error::new(id, "several checkpoints start so", "give the whole id"))
            }
            (None, _) => {
                let fix = format!("{SEE_THE_LIST}, and a path goes after `--`");
                Err(Error::new(id, "no such checkpoint", fix))
            }
        }
    }

    /// A misspelt path must not pass for one that is already as it was.
    async fn require_known_paths(&self, checkpoints: &[Checkpoint]) -> Result<()> {
        let mut unknown = self.paths.clone();
        let trees = BTreeSet::from_iter(checkpoints.iter().map(|checkpoint| &checkpoint.tree));
        for tree in trees {
            if unknown.is_empty() {
                break;
            }
            let found = self.store.compare_within(self.session, None, tree, &unknown).await?;
            let is_saved =
                |found: &&Change| found.after.as_ref().is_some_and(|entry| entry.is_saved());
            unknown.retain(|path| !found.iter().filter(is_saved).any(|found| found.path == *path));
        }
        unknown.first().map_or(Ok(()), |path| {
            Err(Error::new(visible_bytes(path), "no copy of it was saved there", SEE_THE_LIST))
        })
    }

    async fn present(&self, label: Option<Label>, never_skip: &[Vec<u8>]) -> Result<Checkpoint> {
        let saved = self.checkpoints.iter().flat_map(|checkpoint| &checkpoint.repositories);
        let saved = saved.filter(|_| self.paths.is_empty()).map(|saved| saved.git_folder.clone());
        let git_folders = BTreeSet::from_iter(saved);
        let extent = if git_folders.is_empty() { Extent::Files } else { Extent::FilesAndHistory };
        let options =
            Options { label, never_skip: never_skip.to_vec(), git_folders, notes_git: true };
        Ok(self.store.take_with(self.session, extent, options).await?.checkpoint)
    }

    /// The plan for the latest turn that changed anything which is still changed.
    async fn latest_plan(&self) -> Result<Option<Plan<'_>>> {
        let present = self.present(None, &[]).await?;
        let mut without_copy: Option<Plan<'_>> = None;
        for turn in turns::latest_first(&self.checkpoints, !self.paths.is_empty()) {
            let Some(start) = self.checkpoints.get(turn.start) else { continue };
            if without_copy.as_ref().is_some_and(|plan| turn.start < plan.at) {
                continue;
            }
            let end = turn.end.and_then(|end| self.checkpoints.get(end)).unwrap_or(&present);
            let paths = self.paths_for(start);
            let changes =
                self.store.compare_within(self.session, Some(&start.tree), &end.tree, &paths);
            let changes = files::without_placeholder(changes.await?);
            let changed_files = changes.iter().any(|change| files::is_work(change, &paths));
            let during =
                self.checkpoints.get(turn.start..turn.end.unwrap_or(self.checkpoints.len()));
            let saved_history =
                during.unwrap_or_default().iter().any(|one| !one.repositories.is_empty());
            if changed_files || saved_history && self.paths.is_empty() {
                let plan = self.plan(turn.start, present.clone()).await?;
                let has_files = !plan.files.changes.is_empty() || plan.files.has_lost_any();
                if changed_files && has_files || !plan.repairs.is_empty() {
                    if self.paths.is_empty() || !plan.changes_nothing() || plan.files.is_blocked() {
                        return Ok(Some(plan));
                    }
                    // A hook may have saved it later, by itself, where it was past the total before.
                    without_copy.get_or_insert(plan);
                }
            }
        }
        Ok(without_copy)
    }

    fn paths_for(&self, target: &Checkpoint) -> Vec<Vec<u8>> {
        let only = target.only.iter().map(|path| path.as_bytes().to_vec());
        let named = self.paths.iter().flat_map(|path| {
            // A folder `my-journal` does not stand for `my`.
            files::with_journals(path).into_iter().filter(move |other| other.starts_with(path))
        });
        if self.paths.is_empty() { only.collect() } else { named.collect() }
    }

    async fn plan(&self, at: usize, present: Checkpoint) -> Result<Plan<'_>> {
        let mut plan = self.plan_from(at, present, Vec::new()).await?;
        // A folder can come to look like a cache, by a new line in `.gitignore` or a file put into it.
        while !plan.files.skipped.iter().all(|folder| plan.never_skip.contains(folder)) {
            let never_skip = [plan.never_skip, plan.files.skipped].concat();
            plan = self.plan_from(at, self.present(None, &never_skip).await?, never_skip).await?;
        }
        Ok(plan)
    }

    async fn plan_from(
        &self,
        at: usize,
        present: Checkpoint,
        never_skip: Vec<Vec<u8>>,
    ) -> Result<Plan<'_>> {
        let target = self.checkpoints.get(at).ok_or_else(Error::protocol)?;
        let paths = self.paths_for(target);
        let changes =
            self.store.compare_within(self.session, Some(&present.tree), &target.tree, &paths);
        let mut files = FilePlan::of(files::without_placeholder(changes.await?), &paths);
        let mut repairs = Vec::new();
        if paths.is_empty() {
            repairs = history::repairs(self.session, &self.store, &self.checkpoints, at, &present)
                .await?;
        }
        files.left.retain(|left| {
            let path = path::join(&self.store.root, &String::from_utf8_lossy(&left.path));
            left.kind != EntryKind::GitFolder
                || !repairs.iter().any(|repair| repair.git_folder == path)
        });
        Ok(Plan { at, target, present, never_skip, files, repairs })
    }

    async fn carry_out(
        &self,
        shown: &Plan<'_>,
        mut out: String,
        sandboxes: &impl Sandboxes,
    ) -> Result<Output> {
        let (session, store) = (self.session, &self.store);
        let notes = apart(sandboxes.stop(&store.root)).await;
        // Saving the present may prune.
        let used = self.checkpoints.iter().skip(shown.at).map(|checkpoint| checkpoint.id.as_str());
        let _ = store.pin(session, COMMAND, &Vec::from_iter(used)).await;
        let label = Label { why: Why::Undo, ..Label::default() };
        let present = self.present(Some(label), &shown.never_skip).await?;
        let mut plan = self.plan_from(shown.at, present, shown.never_skip.clone()).await?;
        // A server may have moved a journal into its database while the user was asked.
        let agreed =
            shown.files.changes.iter().flat_map(|change| files::with_journals(&change.path));
        let agreed = BTreeSet::from_iter(agreed);
        plan.files.changes.retain(|change| agreed.contains(&change.path));

        let mut failures = Vec::new();
        for repair in &plan.repairs {
            failures.extend(repair.put_back(session, store).await?);
        }
        failures
            .extend(store.restore(session, &store.root, &plan.files.changes, Vec::new()).await?);
        for repair in &plan.repairs {
            let (recovered, failed) = repair.recover_commits(session, store).await?;
            out += &show::recovered(&recovered);
            failures.extend(failed);
        }
        let _ = store.pin(session, COMMAND, &[]).await;

        let outcome = match failures.len() {
            0 => "Done".to_owned(),
            count => format!("{} could not be put back", counted(count, "path")),
        };
        out += &format!("{outcome}. `{COMMAND} {}` takes this back.\n", plan.present.id);
        let status = u8::from(plan.files.is_blocked() || !failures.is_empty());
        Ok(Output { out, err: notes + &show::failures(&failures), status })
    }
}

impl Checkpoints {
    async fn restore(
        &self,
        session: &Session,
        folder: &str,
        changes: &[Change],
        contents: Vec<Vec<u8>>,
    ) -> Result<Vec<PathFailure>> {
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let request =
            RestoreRequest { folder: folder.to_owned(), changes: changes.to_vec(), contents };
        match self.store.ask(session, StoreRequest::Restore(request)).await? {
            StoreReply::Failures(failures) => Ok(failures),
            _ => Err(Error::protocol()),
        }
    }
}
