//! Saving the files that a command is about to remove or overwrite.

use std::collections::BTreeMap;

use super::{Checkpoints, EntryKind, Extent, Label, Omission, Taken, contains, why_unsaved};
use crate::base::error::{Error, Result};
use crate::base::escape::visible_bytes;
use crate::base::path;
use crate::io::session::Session;
use crate::left_out;
use crate::project::Project;
use crate::protected::fold;
use crate::wit::hooks::{Need, Stake};

const FIX: &str = "copy it elsewhere first, if it matters";

/// Fails unless `undo` could then bring back all that the stakes need. Each goes into the store of
/// the innermost of `projects` that holds it.
pub async fn save_stakes(
    session: &Session,
    label: &Label,
    projects: &[String],
    stakes: &[Stake],
) -> Result<()> {
    let mut by_project = BTreeMap::<&str, BTreeMap<&str, Need>>::new();
    for Stake { path, need } in stakes {
        let holders = projects.iter().filter_map(|root| Some((root, path::below(root, path)?)));
        match holders.max_by_key(|(root, _)| root.len()) {
            Some((root, below)) => {
                let known = by_project.entry(root).or_default().entry(below).or_insert(*need);
                *known = (*need).max(*known);
            }
            None if *need == Need::BestEffort => {}
            None => return Err(Error::new(path, "it lies outside the project", FIX)),
        }
    }
    for (root, stakes) in by_project {
        let project = Project::find(&session.in_folder(root)).await?;
        let saved = async { Checkpoints::of(&project)?.save(session, label, &stakes).await }.await;
        if stakes.values().any(|need| *need != Need::BestEffort) {
            saved?;
        }
    }
    Ok(())
}

impl Checkpoints {
    async fn save(
        &self,
        session: &Session,
        label: &Label,
        stakes: &BTreeMap<&str, Need>,
    ) -> Result<()> {
        if !stakes.contains_key("") {
            let only = Extent::Only(stakes.keys().map(ToString::to_string).collect());
            let taken = self.take(session, label.clone(), only).await?;
            require_saved(&taken, stakes)?;
            // A file system that ignores case may spell a name differently from the command.
            if self.accounts_for(session, &taken, stakes).await? {
                return Ok(());
            }
        }
        require_saved(&self.take(session, label.clone(), Extent::Files).await?, stakes)
    }

    /// Whether the checkpoint came upon each path, or on a folder above it that it did not enter.
    async fn accounts_for(
        &self,
        session: &Session,
        taken: &Taken,
        stakes: &BTreeMap<&str, Need>,
    ) -> Result<bool> {
        let paths = Vec::from_iter(stakes.keys().map(|path| path.as_bytes().to_vec()));
        let found = self.compare_within(session, None, &taken.checkpoint.tree, &paths).await?;
        let mut found = Vec::from_iter(found.into_iter().map(|found| found.path));
        found.sort_unstable();
        Ok(paths.iter().all(|path| {
            found.binary_search(path).is_ok()
                || taken.omissions.iter().any(|omission| contains(&omission.path, path))
        }))
    }
}

fn require_saved(taken: &Taken, stakes: &BTreeMap<&str, Need>) -> Result<()> {
    let stakes = Vec::from_iter(stakes.iter().map(|(path, need)| (fold(path), *need)));
    let is_at_stake = |omission: &&Omission| {
        let text = String::from_utf8_lossy(&omission.path);
        let omitted = fold(&text);
        stakes.iter().any(|(path, need)| {
            let [path, omitted] = [path.as_bytes(), omitted.as_bytes()];
            let is_within = contains(path, omitted);
            (is_within || contains(omitted, path))
                && match need {
                    Need::BestEffort => false,
                    // Git leaves the repositories in a working tree alone.
                    _ if path.is_empty() && omission.kind == EntryKind::GitFolder => false,
                    Need::UnlessIgnored => !omission.is_ignored,
                    Need::All => true,
                }
        })
    };
    let mut lost = taken.unsaved().filter(|omission| match omission.kind {
        EntryKind::Special => false,
        EntryKind::TooLarge | EntryKind::PastTotal => {
            !(omission.is_ignored && left_out::is_log(&omission.path))
        }
        _ => true,
    });
    lost.find(is_at_stake).map_or(Ok(()), |omission| {
        Err(Error::new(visible_bytes(&omission.path), why_unsaved(omission.kind), FIX))
    })
}
