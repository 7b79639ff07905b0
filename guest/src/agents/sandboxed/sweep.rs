//! Undoing what no mount could prevent.
//!
//! Nothing tells who made a file. So if a command that can write may have run since the last sweep, every
//! new protected path that is not harmless is taken for its work. That is moved to the state folder, never
//! removed. Git's history is no evidence, since a command can write that too.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::harmless;
use super::record::Record;
use super::sandbox::Sandbox;
use super::staged;
use super::survey::{Cause, MAX_NAMES, Protected, Scope, Survey, not_text};
use crate::base::error::{Error, Result};
use crate::base::escape::visible_bytes;
use crate::base::path::{contains, join};
use crate::base::summary::shortened;
use crate::io::queries::Queries;
use crate::sandbox::placeholders::{CLAUDES, IN_GIT};
use crate::sandbox::{found, git, home};
use crate::wit::effects::{EditedFile, Effect};
use crate::wit::queries::FileKind;
use crate::wit::sandbox::{Removal, SandboxEffect, SandboxOutcome};
use crate::wit::types::{Document, ReadFailure};

/// The supervisor looks at the paths in this file.
const WATCHED: &str = "watched";
const MAX_WATCHED: usize = 500;
const ACTED_ON: &str = "git or an agent would act on that";
/// After so many sweeps in a row that found something, a process is putting it back.
const PERSISTENT: usize = 3;
/// Each opens one level of folders that were closed.
const MAX_REOPENINGS: usize = 64;

/// Surveys the project, and sweeps it if the record says that it is watched.
pub async fn tend(sandbox: &Sandbox<'_>, record: &mut Record, scope: Scope) -> Result<Survey> {
    let swept = sweep(sandbox, record, scope).await;
    if swept.is_err() && record.is_watching {
        sweep_blindly(sandbox, record).await?;
    }
    swept
}

/// When no survey can be had. The project stays watched, so the first that can be will find the rest.
async fn sweep_blindly(sandbox: &Sandbox<'_>, record: &mut Record) -> Result<()> {
    if sandbox.stop().await?.ended > 0 {
        record.note("the project could not be examined, so the sandbox was stopped.");
    }
    let missing = mem::take(&mut record.missing);
    let appeared = |queries: &Queries<'_>| {
        let unguarded =
            missing.iter().filter(|path| !record.known.iter().any(|known| contains(known, path)));
        // Where a link is on the way, that is what was planted.
        let real = unguarded.filter_map(|path| queries.resolve(path).ok());
        let planted = real.filter_map(|real| {
            real.links.first().or((real.kind != FileKind::Missing).then_some(&real.path))
        });
        Ok(Vec::from_iter(planted.map(|path| path.as_bytes().to_vec())))
    };
    let appeared = sandbox.session.observe(appeared).await?;
    if !appeared.is_empty() {
        set_aside(sandbox, record, appeared, ACTED_ON).await?;
    }
    sandbox.save(record).await
}

async fn sweep(sandbox: &Sandbox<'_>, record: &mut Record, scope: Scope) -> Result<Survey> {
    let root = sandbox.project.root.as_str();
    let (mut sweeps, mut reopenings) = (0, 0);
    loop {
        let mut survey = Survey::take(sandbox, record, scope).await?;
        if scope == Scope::Secrets {
            return Ok(survey);
        }
        let has_run = record.is_watching && !sandbox.has_slept(record).await?;
        let closed = Vec::from_iter(survey.closed.difference(&record.closed).cloned());
        if has_run && !closed.is_empty() && reopenings < MAX_REOPENINGS {
            // A folder that cannot be listed can still be entered, so something may be planted in it.
            let roots = [root].into_iter().chain(sandbox.git_folder.as_deref());
            for root in roots {
                let inside = closed.iter().filter(|folder| contains(root, folder)).cloned();
                sandbox
                    .perform(SandboxEffect::Reopen(
                        [root.to_owned()].into_iter().chain(inside).collect(),
                    ))
                    .await?;
            }
            record.closed.extend(closed);
            reopenings += 1;
            continue;
        }
        let sorted = |queries: &Queries<'_>| Ok(sort(queries, &survey, record, root, has_run));
        let Sorted { made, plain, mut planted } = sandbox.session.observe(sorted).await?;
        planted.extend(closed.into_iter().filter(|folder| has_run && folder != root));
        let unspelled = mem::take(&mut survey.unspelled);
        if !(planted.is_empty() && unspelled.is_empty()) && sweeps <= PERSISTENT {
            sweeps += 1;
            if sweeps == PERSISTENT && sandbox.stop().await?.ended > 0 {
                record.note("a process kept making protected paths, so the sandbox was stopped.");
            }
            let planted = Vec::from_iter(planted.into_iter().map(String::into_bytes));
            let mut is_gone = true;
            for (paths, why) in [
                (planted, ACTED_ON),
                (unspelled.clone(), "it cannot guard a name that is not UTF-8"),
            ] {
                is_gone &= paths.is_empty() || set_aside(sandbox, record, paths, why).await?;
            }
            if is_gone {
                continue;
            }
        }
        if let Some(path) = unspelled.first() {
            return Err(not_text(path));
        }
        staged::review(sandbox, record, &survey).await?;
        record.known =
            survey.protected.keys().filter(|path| !made.contains(*path)).cloned().collect();
        (record.made, record.plain) = (made, plain);
        record.missing.clone_from(&survey.missing);
        record.closed.clone_from(&survey.closed);
        return Ok(survey);
    }
}

/// The protected paths that commands may have made.
#[derive(Default)]
struct Sorted {
    /// The harmless ones, and the text of each configuration among them.
    made: BTreeSet<String>,
    plain: BTreeMap<String, String>,
    /// What must go of the others.
    planted: BTreeSet<String>,
}

/// `has_run` says whether a command may have written since the last sweep.
fn sort(
    queries: &Queries<'_>,
    survey: &Survey,
    record: &Record,
    root: &str,
    has_run: bool,
) -> Sorted {
    let mut sorted = Sorted::default();
    for (path, protected) in &survey.protected {
        let is_suspect =
            if has_run { !record.known.contains(path) } else { record.made.contains(path) };
        if !is_suspect {
            continue;
        }
        let offences = harmless::offences(queries, survey, record, root, path, protected);
        // What the user's own settings lead to is the user's, and so is all in the project's own git folder.
        let is_users = protected.by == Cause::Reference
            || survey.repositories.iter().any(|repository| {
                repository.top == root
                    && [&repository.own, &repository.common]
                        .iter()
                        .any(|folder| crate::base::path::parent(path) == Some(folder))
            });
        if offences.is_empty() && !is_users {
            sorted.made.insert(path.clone());
            if matches!(protected.by, Cause::Git { name: "config", .. }) {
                sorted
                    .plain
                    .extend(git::text(queries, path).map(|text| (path.clone(), text.to_owned())));
            }
        } else if has_run {
            sorted.planted.extend(offences);
        }
    }
    sorted
}

/// Says whether all of it went. A configuration that was harmless before is put back as it was then.
async fn set_aside(
    sandbox: &Sandbox<'_>,
    record: &mut Record,
    paths: Vec<Vec<u8>>,
    why: &str,
) -> Result<bool> {
    let root = sandbox.project.root.as_str();
    let copies = sandbox.state.path(&format!("undone/{}", sandbox.session.now_ms()));
    let top = join(root, "");
    let names = paths.iter().map(|path| path.strip_prefix(top.as_bytes()).unwrap_or(path));
    let names = Vec::from_iter(names.map(visible_bytes));
    let names = shortened(&Vec::from_iter(names.iter().map(String::as_str)));
    let texts = paths.iter().filter_map(|path| str::from_utf8(path).ok());
    let replacements = texts.filter_map(|path| record.plain.remove_entry(path)).collect();
    let removal = Removal { root: root.to_owned(), paths, copies: copies.clone(), replacements };
    let SandboxOutcome::Undone(undone) = sandbox.perform(SandboxEffect::SetAside(removal)).await?
    else {
        return Err(Error::protocol());
    };
    let made = format!("the sandbox may not make {names}, since {why}");
    record.note(&match &undone.fault {
        None => format!("{made}. It was undone. If the user made it, their copy is in {copies}, and stays put after `holdshort sandbox stop`."),
        Some(fault) => format!("{made}. Tell the user to look at it, since it could not be undone: {fault}"),
    });
    Ok(undone.fault.is_none())
}

/// Before a command that can write.
pub async fn begin(sandbox: &Sandbox<'_>, record: &mut Record, survey: &mut Survey) -> Result<()> {
    let ours =
        survey.repositories.iter().find(|repository| repository.top == *sandbox.project.root);
    if let Some((ours, common)) = ours.zip(sandbox.git_folder.as_ref()) {
        let read = |queries: &Queries<'_>| {
            Ok(git::text(queries, &join(common, "config")).unwrap_or_default().to_ascii_lowercase())
        };
        let config = sandbox.session.observe(read).await?;
        let [commondir, worktree] = IN_GIT;
        // With a reftable, git would take the folder for a linked worktree's.
        let mut wanted =
            Vec::from_iter((!config.contains("reftable")).then_some((common, commondir)));
        wanted.extend(
            [common, &ours.own]
                .map(|folder| (folder, worktree))
                .into_iter()
                .filter(|_| config.contains("worktreeconfig")),
        );
        for (folder, (name, content)) in wanted {
            let path = join(folder, name);
            let file = EditedFile {
                path: path.clone(),
                before: Document::Failed(ReadFailure::NotFound),
                content: content.into(),
            };
            // Where the user cannot make it, neither can a command.
            if survey.missing.remove(&path)
                && sandbox.session.perform(Effect::Edit(file)).await.is_ok()
            {
                record.known.insert(path.clone());
                survey.protected.insert(
                    path,
                    Protected { is_link: false, by: Cause::Git { name, bare_head: None } },
                );
            }
        }
    }
    hold_claudes_folder(sandbox, record, survey).await?;
    record.is_watching = true;
    watch(sandbox, record, survey).await
}

async fn hold_claudes_folder(
    sandbox: &Sandbox<'_>,
    record: &mut Record,
    survey: &mut Survey,
) -> Result<()> {
    let folder = join(&sandbox.project.root, CLAUDES);
    let is_wanted = |queries: &Queries<'_>| {
        Ok(match (found(queries, &folder), survey.protected.contains_key(&folder)) {
            (None, false) => home::has_claude(queries),
            _ => {
                record.placeholder.is_some()
                    && queries.list(&folder, MAX_NAMES).is_ok_and(<[_]>::is_empty)
            }
        })
    };
    let is_wanted = sandbox.session.observe(is_wanted).await?;
    record.placeholder = is_wanted.then(|| folder.clone());
    if is_wanted {
        record.known.insert(folder.clone());
        survey.protected.insert(folder, Protected { is_link: false, by: Cause::Name });
        // Or `git clean` and `git stash -u` would fail to remove it.
        if let Some(common) = &sandbox.git_folder {
            survey
                .masks
                .patterns
                .entry(common.clone())
                .or_default()
                .push((join("/", CLAUDES), true));
        }
    }
    Ok(())
}

async fn watch(sandbox: &Sandbox<'_>, record: &Record, survey: &Survey) -> Result<()> {
    let paths =
        survey.masks.secrets.iter().chain(&survey.missing).chain(&record.known).chain(&record.made);
    let paths = Vec::from_iter(paths.take(MAX_WATCHED).map(String::as_str));
    sandbox.store(&join(&sandbox.folder, WATCHED), paths.join("\0").into_bytes()).await
}

/// After a command, and whenever the supervisor asks. Gives the notes, if someone is there to be told.
pub async fn finish(sandbox: &Sandbox<'_>, is_heard: bool) -> Result<String> {
    // First, since an empty sandbox stays so while its lock is held.
    let activity = sandbox.look().await?;
    let is_empty = activity.processes.is_empty();
    let mut record = sandbox.record().await?;
    if record.is_watching {
        let scope = if is_heard || is_empty { Scope::Afterwards } else { Scope::Whole };
        match tend(sandbox, &mut record, scope).await {
            Ok(survey) if is_empty => end(sandbox, &mut record, &survey).await?,
            Ok(survey) => {
                record.asleep = activity.asleep;
                sandbox.perform(SandboxEffect::Renew(survey.renewal(&sandbox.project.root, &record))).await?;
                watch(sandbox, &record, &survey).await?;
            }
            Err(error) => record.note(&format!(
                "tell the user that what commands left in the project could not be examined: {error}"
            )),
        }
    }
    let notes = if is_heard { mem::take(&mut record.notes) } else { String::new() };
    sandbox.save(&mut record).await?;
    Ok(notes)
}

async fn end(sandbox: &Sandbox<'_>, record: &mut Record, survey: &Survey) -> Result<()> {
    let placeholders = |queries: &Queries<'_>| {
        let folders = survey.git_folders.iter();
        let all =
            folders.flat_map(|folder| IN_GIT.map(|(name, content)| (join(folder, name), content)));
        let ours = all.filter(|(path, content)| {
            survey.protected.contains_key(path) && git::text(queries, path) == Some(content)
        });
        Ok(Vec::from_iter(ours.map(|(path, _)| path)))
    };
    let mut paths = sandbox.session.observe(placeholders).await?;
    paths.push(join(&sandbox.folder, WATCHED));
    // One that stays does no harm, and goes after the next command.
    let _ = sandbox.session.perform(Effect::Remove(paths)).await;
    if let Some(folder) = record.placeholder.take() {
        sandbox.perform(SandboxEffect::RemoveIfEmpty(folder)).await?;
    }
    (record.is_watching, record.asleep) = (false, None);
    Ok(())
}
