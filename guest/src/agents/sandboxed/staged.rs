//! A protected file can be planted in git's index too, from where the user's git would write it.
//!
//! An entry that changed is in order if the file on disk, which mounts and the sweep guard, is the same.
//! Otherwise it is put back. If a commit has it, that would only stage a reversal, so the user is told.

use std::collections::{BTreeMap, BTreeSet};

use super::record::{Record, Staged};
use super::repositories::Repository;
use super::sandbox::Sandbox;
use super::survey::Survey;
use crate::base::error::Result;
use crate::base::path::{self, below, join};
use crate::base::summary::shortened;
use crate::io::queries::Queries;
use crate::project::store::name_for;
use crate::protected::{fold, is_protected};
use crate::sandbox::{LINUX, found};
use crate::wit::queries::FileKind;

/// They match every path that is protected by its name, and few others.
const PATHSPECS: [&str; 4] = [".*", "*/.*", ":(icase)*opencode.json*", ":(icase)*/holdshort*"];
const LINK: &str = "120000";
const GITLINK: &str = "160000";
/// Of the paths on one command line.
const BATCH: usize = 200;
pub const TO_REVIEW: &str =
    "Tell the user to review that version, since git would write it outside the sandbox.";

/// The mode and the blob, by the path from the top.
type Entries = BTreeMap<String, (String, String)>;

/// After a sweep.
pub async fn review(sandbox: &Sandbox<'_>, record: &mut Record, survey: &Survey) -> Result<()> {
    let root = sandbox.project.root.as_str();
    let ours = survey.repositories.iter().find(|repository| repository.top == root);
    let Some((ours, index)) = ours.zip(record.indexes.get(root)) else { return Ok(()) };
    let guarded =
        survey.protected.keys().chain(&survey.missing).filter_map(|path| below(root, path));
    let referenced = BTreeSet::from_iter(guarded.filter(|name| !is_protected_name(name)));
    let literal = Vec::from_iter(referenced.iter().map(|name| format!(":(literal){name}")));
    let stamp = name_for(&[&index.stamp, &literal.join("\0")]);
    if stamp == record.staged.stamp {
        return Ok(());
    }
    let args = ["ls-files", "-z", "--stage", "--"].into_iter().chain(PATHSPECS);
    let args = Vec::from_iter(args.chain(literal.iter().map(String::as_str)));
    let Ok(listing) = ours.git(sandbox, &args).await else { return Ok(()) };
    let mut entries = parse(&listing, |fields| match fields {
        [mode, blob, "0"] if *mode != GITLINK => Some(((*mode).to_owned(), (*blob).to_owned())),
        _ => None,
    });
    entries.retain(|name, _| {
        is_protected_name(name) || referenced.iter().any(|outer| path::contains(outer, name))
    });
    let before = std::mem::take(&mut record.staged.entries);
    let mut suspects = entries.clone();
    suspects.retain(|name, entry| before.get(name) != Some(&*entry));
    if record.is_watching && !suspects.is_empty() && !sandbox.has_slept(record).await? {
        drop_those_on_disk(sandbox, ours, &mut suspects).await?;
        for revision in ["HEAD", "MERGE_HEAD"] {
            if let Some(names) = take_committed(sandbox, ours, revision, &mut suspects).await {
                record.note(&format!(
                    "git could not update {names}, which the sandbox protects and {revision} has in another version. {TO_REVIEW}"
                ));
            }
        }
        let names = Vec::from_iter(suspects.keys().map(String::as_str));
        if !names.is_empty() {
            let staged =
                format!("the sandbox may not stage another version of {}", shortened(&names));
            if put_back(sandbox, ours, &names, &before).await.is_some() {
                record.note(&format!("{staged}. Git's index was put back."));
                entries.retain(|name, _| !suspects.contains_key(name));
                entries.extend(before.into_iter().filter(|(name, _)| suspects.contains_key(name)));
            } else {
                record
                    .note(&format!("{staged}, and git's index could not be put back. {TO_REVIEW}"));
            }
        }
    }
    record.staged = Staged { stamp, entries };
    Ok(())
}

fn is_protected_name(name: &str) -> bool {
    is_protected(&fold(&join("/", name)))
}

/// Lines of fields, a tab and a path.
fn parse(listing: &[u8], entry: fn(&[&str]) -> Option<(String, String)>) -> Entries {
    let listing = String::from_utf8_lossy(listing);
    let lines = listing.split('\0').filter_map(|line| {
        let (fields, name) = line.split_once('\t')?;
        Some((name.to_owned(), entry(&Vec::from_iter(fields.split(' ')))?))
    });
    lines.collect()
}

async fn drop_those_on_disk(
    sandbox: &Sandbox<'_>,
    ours: &Repository,
    suspects: &mut Entries,
) -> Result<()> {
    let mut same = BTreeSet::new();
    let files = |queries: &Queries<'_>| {
        let is_file = |name: &&str| {
            found(queries, &join(&ours.top, name)).is_some_and(|real| {
                real.links.is_empty() && matches!(real.kind, FileKind::File | FileKind::Executable)
            })
        };
        Ok(Vec::from_iter(suspects.keys().map(String::as_str).filter(is_file)))
    };
    for names in sandbox.session.observe(files).await?.chunks(BATCH) {
        let args = [&["hash-object", "--no-filters", "--"], names].concat();
        let blobs = ours.git(sandbox, &args).await.unwrap_or_default();
        for (name, present) in names.iter().zip(String::from_utf8_lossy(&blobs).lines()) {
            if suspects.get(*name).is_some_and(|(mode, blob)| mode != LINK && blob == present) {
                same.insert((*name).to_owned());
            }
        }
    }
    for (name, (_, blob)) in suspects.iter().filter(|(_, (mode, _))| mode == LINK).take(BATCH) {
        let target = ours.git(sandbox, &["cat-file", "blob", blob]).await.unwrap_or_default();
        let link = join(&ours.top, name);
        let folder = path::parent(&link).unwrap_or(&ours.top);
        let target = path::absolute(LINUX, folder, &String::from_utf8_lossy(&target));
        let leads_there = |queries: &Queries<'_>| {
            let (real, staged) = (queries.resolve(&link).ok(), queries.resolve(&target).ok());
            Ok(real.zip(staged).is_some_and(|(real, staged)| {
                real.links.first() == Some(&link) && real.path == staged.path
            }))
        };
        same.extend(sandbox.session.observe(leads_there).await?.then(|| name.clone()));
    }
    suspects.retain(|name, _| !same.contains(name));
    Ok(())
}

/// Names those that the commit has as they are staged, if there are any.
async fn take_committed(
    sandbox: &Sandbox<'_>,
    ours: &Repository,
    revision: &str,
    suspects: &mut Entries,
) -> Option<String> {
    let mut committed = Entries::new();
    for names in Vec::from_iter(suspects.keys().map(String::as_str)).chunks(BATCH) {
        let args = [&["--literal-pathspecs", "ls-tree", "-z", revision, "--"], names].concat();
        committed.append(&mut parse(
            &ours.git(sandbox, &args).await.ok()?,
            |fields| match fields {
                [mode, _, blob] => Some(((*mode).to_owned(), (*blob).to_owned())),
                _ => None,
            },
        ));
    }
    committed.retain(|name, entry| suspects.get(name) == Some(&*entry));
    suspects.retain(|name, _| !committed.contains_key(name));
    let names = Vec::from_iter(committed.keys().map(String::as_str));
    (!names.is_empty()).then(|| shortened(&names))
}

async fn put_back(
    sandbox: &Sandbox<'_>,
    ours: &Repository,
    names: &[&str],
    before: &Entries,
) -> Option<()> {
    // Git would follow a link, to another repository's index.
    let is_own = |queries: &Queries<'_>| {
        Ok(found(queries, &join(&ours.own, "index")).is_some_and(|real| real.links.is_empty()))
    };
    sandbox.session.observe(is_own).await.ok()?.then_some(())?;
    // In the real working tree, git might run a filter on a file, and that may be the project's script.
    let elsewhere = Repository {
        top: sandbox.folder.clone(),
        own: ours.own.clone(),
        common: ours.common.clone(),
    };
    for names in names.chunks(BATCH) {
        let mut args = vec!["update-index", "--add", "--replace"];
        for name in names {
            if let Some((mode, blob)) = before.get(*name) {
                args.extend(["--cacheinfo", mode.as_str(), blob.as_str(), *name]);
            }
        }
        args.extend(["--force-remove", "--"]);
        args.extend(names.iter().copied().filter(|name| !before.contains_key(*name)));
        elsewhere.git(sandbox, &args).await.ok()?;
    }
    Some(())
}
