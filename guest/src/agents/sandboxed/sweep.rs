//! Undoing what no mount could prevent.
//!
//! Nothing tells who made a file. So while a command that can write may be alive, every new protected
//! path that is not harmless is taken for its work. That is moved to the state folder, never removed.

use std::collections::BTreeSet;
use std::mem;

use super::harmless;
use super::record::Record;
use super::sandbox::Sandbox;
use super::survey::{Cause, Protected, Survey};
use crate::base::error::{Error, Result};
use crate::base::path::{below, contains, join};
use crate::base::summary::shortened;
use crate::io::queries::Queries;
use crate::sandbox::git;
use crate::wit::effects::{EditedFile, Effect};
use crate::wit::sandbox::{Removal, SandboxEffect, SandboxOutcome};
use crate::wit::types::{Document, ReadFailure};

/// The supervisor looks at the paths in this file.
const WATCHED: &str = "watched";
const MAX_WATCHED: usize = 500;
/// An editor's git would act on these the moment that they appear. So each is there, and mounted, while
/// the sandbox is in use. Git treats them as if they were missing.
const PLACEHOLDERS: [(&str, &str); 2] =
    [("commondir", "./\n"), ("config.worktree", "# Holdshort's sandbox is in use.\n")];
/// After so many sweeps in a row that found something, a process is putting it back.
const PERSISTENT: usize = 3;
/// Each opens one level of folders that were closed.
const MAX_REOPENINGS: usize = 64;

/// Surveys the project, and sweeps it if the record says that it is watched.
pub async fn tend(sandbox: &Sandbox<'_>, record: &mut Record, writes: bool) -> Result<Survey> {
    let root = sandbox.project.root.as_str();
    let (mut sweeps, mut reopenings) = (0, 0);
    loop {
        let survey = Survey::take(sandbox, record, writes || record.is_watching).await?;
        if !writes && !record.is_watching {
            return Ok(survey);
        }
        let closed = Vec::from_iter(survey.closed.difference(&record.closed).cloned());
        if record.is_watching && !closed.is_empty() && reopenings < MAX_REOPENINGS {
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
        let (made, mut planted) =
            sandbox.session.observe(|queries| Ok(sort(queries, &survey, record, root))).await?;
        planted.extend(closed.into_iter().filter(|folder| record.is_watching && folder != root));
        if !planted.is_empty() && sweeps <= PERSISTENT {
            sweeps += 1;
            if sweeps == PERSISTENT && sandbox.stop().await?.ended > 0 {
                record.note("a process kept making protected paths, so the sandbox was stopped.");
            }
            if set_aside(sandbox, record, planted).await? {
                continue;
            }
        }
        record.known =
            survey.protected.keys().filter(|path| !made.contains(*path)).cloned().collect();
        record.made = made;
        record.missing.clone_from(&survey.missing);
        record.closed.clone_from(&survey.closed);
        return Ok(survey);
    }
}

/// Of the protected paths that commands may have made: the harmless ones, and what must go of the others.
fn sort(
    queries: &Queries<'_>,
    survey: &Survey,
    record: &Record,
    root: &str,
) -> (BTreeSet<String>, BTreeSet<String>) {
    let (mut made, mut planted) = (BTreeSet::new(), BTreeSet::new());
    for (path, protected) in &survey.protected {
        let is_suspect = if record.is_watching {
            !record.known.contains(path)
        } else {
            record.made.contains(path)
        };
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
            made.insert(path.clone());
        } else if record.is_watching {
            planted.extend(offences);
        }
    }
    (made, planted)
}

/// Says whether all of it went.
async fn set_aside(
    sandbox: &Sandbox<'_>,
    record: &mut Record,
    paths: BTreeSet<String>,
) -> Result<bool> {
    let root = sandbox.project.root.as_str();
    let copies = sandbox.state.path(&format!("undone/{}", sandbox.session.now_ms()));
    let names =
        shortened(&Vec::from_iter(paths.iter().map(|path| below(root, path).unwrap_or(path))));
    let removal = Removal {
        root: root.to_owned(),
        paths: paths.into_iter().collect(),
        copies: copies.clone(),
    };
    let SandboxOutcome::Undone(undone) = sandbox.perform(SandboxEffect::SetAside(removal)).await?
    else {
        return Err(Error::protocol());
    };
    let made = format!("the sandbox may not make {names}, since git or an agent would act on that");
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
        let [commondir, worktree] = PLACEHOLDERS;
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
    record.is_watching = true;
    watch(sandbox, record, survey).await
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
    let is_empty = sandbox.look().await?.processes.is_empty();
    let mut record = sandbox.record().await?;
    if record.is_watching {
        let survey = tend(sandbox, &mut record, true).await?;
        if is_empty {
            end(sandbox, &mut record, &survey).await?;
        } else {
            sandbox.perform(SandboxEffect::Renew(survey.renewal(&record))).await?;
            watch(sandbox, &record, &survey).await?;
        }
    }
    let notes = if is_heard { mem::take(&mut record.notes) } else { String::new() };
    sandbox.save(&mut record).await?;
    Ok(notes)
}

async fn end(sandbox: &Sandbox<'_>, record: &mut Record, survey: &Survey) -> Result<()> {
    let placeholders = |queries: &Queries<'_>| {
        let folders = survey.git_folders.iter();
        let all = folders
            .flat_map(|folder| PLACEHOLDERS.map(|(name, content)| (join(folder, name), content)));
        let ours = all.filter(|(path, content)| {
            survey.protected.contains_key(path) && git::text(queries, path) == Some(content)
        });
        Ok(Vec::from_iter(ours.map(|(path, _)| path)))
    };
    let mut paths = sandbox.session.observe(placeholders).await?;
    paths.push(join(&sandbox.folder, WATCHED));
    // One that stays does no harm, and goes after the next command.
    let _ = sandbox.session.perform(Effect::Remove(paths)).await;
    record.is_watching = false;
    Ok(())
}
