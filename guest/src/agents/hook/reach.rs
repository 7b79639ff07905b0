//! Where a tool call works, which tells whose rules and checks it falls under.

use std::collections::BTreeMap;

use crate::base::path;
use crate::commands::programs::Preset;
use crate::commands::shell::{Directory, Kind};
use crate::commands::verdict::{Judged, JudgedPath, Use};
use crate::io::queries::{NoFact, Queries};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::hooks::Stake;
use crate::wit::queries::FileKind;

#[derive(Default)]
pub struct Reach {
    /// By real path, each with whether the call may change something there.
    pub folders: BTreeMap<String, bool>,
    /// The real path of each folder that a command starts in. Nothing for one that is not known.
    pub starts: Vec<Option<String>>,
    /// What must be saved before the call is allowed.
    pub stakes: Vec<Stake>,
}

impl Reach {
    pub fn add_part(&mut self, queries: &Queries<'_>, judged: &Judged<'_>) {
        let Judged { part, inside, findings, .. } = judged;
        let real = |directory: &Directory| match directory {
            Directory::Known(path) => queries.resolve(path).ok().map(|found| found.path.clone()),
            Directory::Unknown => None,
        };
        let only_moves = matches!(part.kind, Kind::Move(_))
            && part.redirections.is_empty()
            && part.assignments.is_empty();
        let only_reads = findings.decision == Decision::Allow
            && findings.rule.is_none()
            && findings.presets.iter().all(|preset| preset == Preset::Read);
        if !only_moves {
            self.starts.extend(part.directories.iter().map(real));
            for folder in inside.iter().filter_map(real) {
                *self.folders.entry(folder).or_default() |= !only_reads;
            }
        }
        self.add_paths(queries, &findings.paths);
    }

    pub fn add_paths(&mut self, queries: &Queries<'_>, paths: &[JudgedPath]) {
        for JudgedPath { path, access, .. } in paths {
            let folder = match queries.resolve(path) {
                Err(NoFact::Pending) => continue,
                Ok(found) if found.kind == FileKind::Directory => path,
                _ => path::parent(path).unwrap_or(path),
            };
            let may_change = !matches!(access, Use::List | Use::Read);
            *self.folders.entry(folder.to_owned()).or_default() |= may_change;
        }
    }

    /// Whether this part works in the real path `root`, or may.
    pub fn part_enters(queries: &Queries<'_>, judged: &Judged<'_>, root: &str) -> bool {
        let mut reach = Self::default();
        reach.add_part(queries, judged);
        let is_inside = |folder: &String| path::contains(root, folder);
        reach.folders.keys().any(is_inside)
            || reach.starts.iter().any(|start| start.as_ref().is_none_or(is_inside))
    }
}
