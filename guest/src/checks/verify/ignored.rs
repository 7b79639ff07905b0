//! The part of a check's key that stands for the ignored files.
//!
//! Below `isolated` a check's own writes to them last, and must make no evidence stale. So the store
//! notes what each such file was taken for before a check wrote it, and it is taken for that as long
//! as it stays as the check left it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::check_set::CheckSet;
use super::evidence::Store;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::summary::shortened;
use crate::checks::ignored::MAX_PATHS;
use crate::checks::listing::{Item, items, paired};
use crate::checks::paths::{is_within, with_folders_above};
use crate::checks::policy::{Check, Policy};
use crate::io::session::Session;
use crate::wit::snapshots::InputSnapshot;

/// In the key of a run that could see none.
pub const CLEAN: &str = "clean";
/// In the key of a run beside more than can be compared. It counts only for the command that made it.
pub const UNKNOWN: &str = "unknown";
pub const WAY_OUT: &str = "move them out of the project, name them in `watch`, or verify in a new \
    clone or worktree and ask there";

/// By path.
#[derive(Default, Serialize, Deserialize)]
pub struct Written(BTreeMap<String, Write>);

/// Each field is a kind and a digest, or nothing where there is no file.
#[derive(Serialize, Deserialize)]
struct Write {
    left: Option<String>,
    taken_for: Option<String>,
}

impl Written {
    fn taken_for(&self, path: &str, content: Option<String>) -> Option<String> {
        match self.0.get(path) {
            None => content,
            Some(write) if write.left == content => write.taken_for.clone(),
            // This equals no earlier state, since a later check may have read what was written.
            Some(write) => {
                let fields = [&write.taken_for, &content];
                let fields = fields.map(|field| field.as_deref().unwrap_or_default().as_bytes());
                Some(Digest::frame("holdshort-check-rewritten-v3", fields).to_string())
            }
        }
    }
}

fn content(item: Option<Item<'_>>) -> Option<String> {
    item.filter(Item::is_read).map(|item| String::from_utf8_lossy(item.content).into_owned())
}

/// One for each check of the set, by its id.
pub async fn digests<'s>(
    session: &Session,
    set: &'s CheckSet,
    snapshot: &InputSnapshot,
) -> Result<BTreeMap<&'s str, String>> {
    if snapshot.crowded.is_some() || set.commit.is_some() {
        return Ok(set.checks().map(|check| (check.id.as_str(), UNKNOWN.to_owned())).collect());
    }
    let written = session.observe(|queries| Ok(Store::of(set).written(queries))).await?;
    let mut files = BTreeMap::from_iter(written.0.keys().map(|path| (path.as_str(), None)));
    files.extend(items(&snapshot.ignored).map(|item| (item.path, Some(item))));
    let files = Vec::from_iter(
        files
            .into_iter()
            .filter_map(|(path, item)| Some((path, written.taken_for(path, content(item))?))),
    );
    let mut known = BTreeMap::new();
    let digests = set.checks().map(|check| {
        let digest = || {
            let concerns = concerns(&set.policy, check);
            let own = files.iter().filter(|(path, _)| concerns(path));
            let fields = own.flat_map(|(path, content)| [path.as_bytes(), content.as_bytes()]);
            Digest::frame("holdshort-check-ignored-v3", fields).to_string()
        };
        (check.id.as_str(), known.entry(check.roots()).or_insert_with(digest).clone())
    });
    Ok(digests.collect())
}

/// Notes all that changed during a run as the check's own writes.
pub async fn note_writes(
    session: &Session,
    set: &CheckSet,
    before: &InputSnapshot,
    after: &InputSnapshot,
) -> Result<()> {
    if before.ignored == after.ignored || before.crowded.is_some() || after.crowded.is_some() {
        return Ok(());
    }
    let store = Store::of(set);
    let mut written = session.observe(|queries| Ok(store.written(queries))).await?;
    for (path, old, new) in paired(&before.ignored, &after.ignored) {
        let old = content(old);
        let left = content(new);
        if old != left {
            let taken_for = written.taken_for(path, old);
            written.0.insert(path.to_owned(), Write { left, taken_for });
        }
    }
    written.0.retain(|_, write| write.left.is_some() || write.taken_for.is_some());
    if written.0.len() > 2 * MAX_PATHS as usize {
        written.0.clear();
    }
    store.save_written(session, &written).await;
    Ok(())
}

/// `inputs` cannot name an ignored file. So one is every check's, unless it lies among the inputs of
/// other checks alone.
pub fn concerns(policy: &Policy, check: &Check) -> impl Fn(&str) -> bool + use<> {
    let covers = check.coverage();
    let claimed = Vec::from_iter(policy.checks.iter().filter_map(Check::roots).flatten());
    move |path| covers(path) || !claimed.iter().any(|root| root != "." && is_within(path, root))
}

/// Those that a run can see, for a message. Nothing if there are none.
pub fn in_sight(snapshot: &InputSnapshot) -> Option<String> {
    snapshot.crowded.clone().or_else(|| names(&snapshot.ignored))
}

pub fn names(listing: &[u8]) -> Option<String> {
    let paths = Vec::from_iter(items(listing).map(|item| item.path));
    (!paths.is_empty()).then(|| shortened(&paths))
}

/// Those that appeared during a clean run, and so were not hidden from it.
pub fn unhidden<'a>(before: &InputSnapshot, after: &'a InputSnapshot) -> Vec<&'a str> {
    let hidden = BTreeSet::from_iter(before.lacking.split(|byte| *byte == 0));
    let added = paired(&before.ignored, &after.ignored).filter(|(_, old, _)| old.is_none());
    let added = BTreeSet::from_iter(added.map(|(path, ..)| path));
    let is_hidden =
        |path: &str| with_folders_above(path.as_bytes()).any(|above| hidden.contains(above));
    let paths = items(&after.ignored).map(|item| item.path);
    paths.filter(|path| added.contains(path) && !is_hidden(path)).collect()
}

pub fn too_many(folder: &str) -> String {
    format!(
        "more than {MAX_PATHS} ignored paths, most of them in {folder}, are too many to compare, so \
         no earlier run counts; name that folder in `exclude`"
    )
}
