//! The paths whose present bytes a part would destroy, and whether a checkpoint can hold them.

use super::Visit;
use crate::base::path;
use crate::checkpoints::{MAX_FILE_BYTES, MAX_IGNORED_FILE_BYTES};
use crate::commands::selection::IgnoreFiles;
use crate::io::queries::NoFact;
use crate::left_out;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::hooks::{Need, Stake};
use crate::wit::queries::FileKind;
use crate::wit::types::ReadFailure;

impl Visit<'_, '_, '_> {
    /// Something is at this real path now. What is in the temp folder or a cache needs no saving.
    pub fn note_stake(&mut self, path: &str, need: Need) {
        let paths = self.paths;
        let is_needed = paths.is_in_project(path)
            || need != Need::BestEffort && !paths.is_temp(path) && !left_out::lies_in_a_cache(path);
        if is_needed {
            self.findings.stakes.push(Stake { path: path.to_owned(), need });
        }
    }

    /// A checkpoint holds only the project, whatever else the rules make writable.
    pub fn require_stakes_in_project(&mut self) {
        let paths = self.paths;
        let outside = self.findings.stakes.iter().find(|stake| !paths.is_in_project(&stake.path));
        let Some(shown) = outside.map(|stake| paths.shown(&stake.path)) else { return };
        let reason =
            || format!("no checkpoint could bring {shown} back: it is outside the project");
        if paths.site.is_some() {
            self.findings.needs_outside(reason);
        }
        if self.findings.decision == Decision::Allow {
            self.findings.defer(reason);
        }
    }

    pub fn require_small_enough(&mut self, file: &str) {
        let queries = self.paths.queries;
        let exceeds = |bytes: u64| {
            matches!(queries.read(file, bytes as u32), Err(NoFact::Failed(ReadFailure::TooLarge)))
        };
        // A link is saved as a link, however large the file that it leads to.
        if !queries.resolve(file).is_ok_and(|found| found.path == file)
            || !exceeds(MAX_IGNORED_FILE_BYTES)
        {
            return;
        }
        let Some((ignored, is_skipped)) = queries.settled(|| self.standing(file)) else { return };
        let is_disposable = is_skipped || ignored && left_out::is_log(file.as_bytes());
        if !is_disposable && (ignored || exceeds(MAX_FILE_BYTES)) {
            self.findings
                .ask(|| format!("{} is too large for a checkpoint", self.paths.shown(file)));
        }
    }

    /// Whether git ignores a file, and whether it lies in a folder that a checkpoint skips.
    fn standing(&mut self, file: &str) -> (bool, bool) {
        let project = self.paths.shell_context.project;
        let upwards = std::iter::successors(Some(file), |inner| path::parent(inner));
        let way = Vec::from_iter(upwards.take_while(|inner| *inner != project));
        let queries = self.paths.queries;
        let (if_named, anywhere) =
            (left_out::disposable_if_ignored(), left_out::disposable_anywhere());
        let (mut is_ignored, mut is_skipped) = (false, false);
        for step in way.into_iter().rev() {
            let ignores = self.ignores_above(step, IgnoreFiles::Git);
            let is_folder = step != file;
            let is_named =
                !is_ignored && ignores.ignores(step, is_folder, self.paths.work) == Some(true);
            is_ignored |= is_named;
            let disposable = if is_named { &if_named } else { &anywhere };
            let holds = |marker: &String| {
                let found = queries.resolve(&path::join(step, marker));
                found.is_ok_and(|found| found.kind != FileKind::Missing)
            };
            let name = step.rsplit('/').next().unwrap_or(step);
            is_skipped |=
                is_folder && (disposable.fit_name(name) || disposable.markers.iter().any(holds));
        }
        let top = path::parent(file).and_then(|folder| self.working_tree_top(folder));
        let is_ignored = is_ignored && top.is_some_and(|top| !self.may_be_tracked(top, file));
        (is_ignored, is_ignored && is_skipped)
    }
}
