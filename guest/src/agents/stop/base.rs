//! The files that a session's work is compared with.
//!
//! Mostly that is one checkpoint. But a turn can end with work that no stop has judged, and the user
//! may then change other files. So the base moves on to the later checkpoint, and *carries* the
//! unjudged paths as they were in the earlier one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::checkpoints::{Checkpoint, Checkpoints, Taken};
use crate::checks::verify::check_set::CheckSet;
use crate::checks::verify::edits::Edit;
use crate::io::session::Session;

/// With more, the base stays where it is.
const MAX_CARRIED_BYTES: usize = 128 << 10;

/// A checkpoint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    id: String,
    pub tree: String,
    pub at_ms: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Base {
    pub mark: Mark,
    /// Paths from the root, and the checkpoint that counts for them.
    carried: Vec<(Mark, BTreeSet<String>)>,
    /// Stands for the installed packages.
    pub installed: String,
    /// An earlier turn built something, and no stop has judged that.
    pub has_unjudged_build: bool,
}

impl Mark {
    pub fn of(taken: &Taken) -> Self {
        let Checkpoint { id, tree, at_ms, .. } = &taken.checkpoint;
        Self { id: id.clone(), tree: tree.clone(), at_ms: *at_ms }
    }
}

impl Base {
    pub fn at(mark: Mark, installed: String) -> Self {
        Self { mark, carried: Vec::new(), installed, has_unjudged_build: false }
    }

    /// Moves on to `mark`, but not past `unjudged`. Nothing if those cannot be carried.
    pub fn carrying(&self, mark: Mark, unjudged: &[Edit]) -> Option<Self> {
        let mut by_tree = BTreeMap::<_, BTreeSet<_>>::new();
        let mut bytes = 0;
        for Edit { change, tree, .. } in unjudged {
            bytes += change.path.len();
            by_tree.entry(tree).or_default().insert(String::from_utf8(change.path.clone()).ok()?);
        }
        let carried = by_tree.into_iter().map(|(tree, paths)| {
            Some((self.marks().find(|mark| mark.tree == *tree)?.clone(), paths))
        });
        let carried = carried.collect::<Option<_>>().filter(|_| bytes <= MAX_CARRIED_BYTES)?;
        Some(Self { mark, carried, ..self.clone() })
    }

    pub fn checkpoint_ids(&self) -> Vec<&str> {
        self.marks().map(|mark| mark.id.as_str()).collect()
    }

    /// Everything in the checks' folder that is otherwise in the tree `now`.
    pub async fn edits(&self, session: &Session, set: &CheckSet, now: &str) -> Result<Vec<Edit>> {
        let checkpoints = Checkpoints::of(&set.project)?;
        let holds = |paths: &BTreeSet<String>, edit: &Edit| {
            str::from_utf8(&edit.change.path).is_ok_and(|path| paths.contains(path))
        };
        let mut edits = between(session, set, &self.mark.tree, now).await?;
        for (Mark { tree, .. }, paths) in &self.carried {
            edits.retain(|edit| !holds(paths, edit));
            let within = Vec::from_iter(paths.iter().map(|path| path.as_bytes().to_vec()));
            let changes = checkpoints.compare_within(session, Some(tree), now, &within).await?;
            let carried = changes.into_iter().filter_map(|change| Edit::of(set, tree, change));
            edits.extend(carried.filter(|edit| holds(paths, edit) || edit.is_new_folder()));
        }
        Ok(edits)
    }

    fn marks(&self) -> impl Iterator<Item = &Mark> {
        [&self.mark].into_iter().chain(self.carried.iter().map(|(mark, _)| mark))
    }
}

/// What differs in the checks' folder between two trees.
pub async fn between(
    session: &Session,
    set: &CheckSet,
    before: &str,
    after: &str,
) -> Result<Vec<Edit>> {
    let changes = Checkpoints::of(&set.project)?.compare(session, before, after).await?;
    Ok(changes.into_iter().filter_map(|change| Edit::of(set, before, change)).collect())
}
