//! What a part would destroy. A hook saves it in a checkpoint before it allows the string.
//!
//! The path rules note each existing path that is written or removed. This adds what only the program
//! tells, and objects to a loss that no checkpoint could make good.

use super::{Judge, known};
use crate::base::path;
use crate::commands::invocations::Invocation;
use crate::commands::paths::Visit;
use crate::commands::pattern::{Subject, base_name};
use crate::commands::verdict::{Judged, JudgedPath, Site, Use, Verdict};
use crate::commands::work::Work;
use crate::left_out;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::hooks::{Need, Stake};

/// The host tells a file's size only by reading it, so no more than these are looked at.
const MAX_SIZED_FILES: usize = 2;
/// The other subcommands that rewrite a working tree refuse to lose what is not committed, or keep it.
const DISCARDING: [&str; 6] = ["apply", "checkout-index", "clean", "read-tree", "reset", "restore"];

/// Completes the stakes of a program, whose arguments have been judged.
pub fn note(invocation: &Invocation<'_>, subject: &Subject<'_>, visit: &mut Visit<'_, '_, '_>) {
    let (effects, program) = (&invocation.effects, base_name(subject.program.text));
    let subcommand = effects.subcommand.first().and_then(|at| subject.arguments.get(*at)?.text());
    let keeps_every_byte = match (program, subcommand) {
        ("mkdir" | "rmdir" | "touch" | "chmod", _) => true,
        ("tee", _) => effects.has_option("-a --append"),
        ("git", Some("clean")) => {
            effects.has_option("-n --dry-run") && !effects.has_option("--no-dry-run")
        }
        ("git", Some("rm")) => effects.has_option("--cached") && !effects.has_option("--no-cached"),
        _ => false,
    };
    if keeps_every_byte {
        return visit.findings.stakes.clear();
    }
    if matches!((program, subcommand), ("mv", _) | ("git", Some("mv"))) {
        visit.findings.renames = only_renames(visit);
    }
    let is_discarding = subcommand.is_some_and(|name| DISCARDING.contains(&name))
        || effects.has_option("-f --force --discard-changes");
    let need = match subcommand {
        _ if !effects.replaces_tree => return,
        Some("clean") if effects.has_option("-x -X") => Need::All,
        _ if program == "git" && is_discarding => Need::UnlessIgnored,
        _ => Need::BestEffort,
    };
    for directory in invocation.inside.iter().map(known) {
        if let Some(folder) = visit.peek(directory, ".") {
            let top = visit.working_tree_top(&folder.path).unwrap_or(&folder.path).to_owned();
            visit.note_stake(&top, need);
        }
    }
}

/// Whether a move has one source and overwrites nothing, and ends in no folder that may be skipped.
fn only_renames(visit: &Visit<'_, '_, '_>) -> bool {
    let used = |access| visit.findings.paths.iter().filter(move |path| path.access == access);
    let disposable = left_out::disposable_if_ignored();
    let stays_in_sight = |JudgedPath { path, .. }: &JudgedPath| {
        let below = path::below(visit.paths.shell_context.project, path);
        below.is_some_and(|below| !below.split('/').any(|name| disposable.fit_name(name)))
    };
    let [source] = visit.findings.stakes.as_slice() else { return false };
    let is_source = |used: &&JudgedPath| used.path == source.path;
    let targets = || used(Use::Write).filter(|written| !is_source(written));
    !visit.prior_writes.repeats
        && used(Use::Read).map(|read| is_source(&read)).eq([true])
        && targets().next().is_some()
        && targets().all(stays_in_sight)
}

/// A rename destroys nothing, unless another part may write where the file then is.
pub fn spare_a_lone_rename(parts: &mut [Judged<'_>]) {
    let writes = |JudgedPath { path, access, .. }: &JudgedPath| {
        matches!(access, Use::Write | Use::Remove) && path != "/dev/null"
    };
    let mut writing = (parts.iter_mut().map(|part| &mut part.findings))
        .filter(|findings| !findings.stakes.is_empty() || findings.paths.iter().any(writes));
    if let (Some(findings), None) = (writing.next(), writing.next())
        && findings.renames
        && let [source] = findings.stakes.as_mut_slice()
    {
        source.need = Need::BestEffort;
    }
}

impl Judge<'_> {
    /// Objects to destroying a file that is too large to save. A hook learns that by trying, so this
    /// is for `decide`, which should not promise what the hook would refuse.
    pub fn foresee_unsaved(&self, verdict: &mut Verdict<'_>) {
        if verdict.decision() != Decision::Allow || verdict.site() == Some(Site::Sandbox) {
            return;
        }
        let mut room = MAX_SIZED_FILES;
        for findings in verdict.parts.iter_mut().map(|part| &mut part.findings) {
            let is_sized = |stake: &&Stake| {
                stake.need == Need::All && path::contains(self.shell_context.project, &stake.path)
            };
            let sized = Vec::from_iter(findings.stakes.iter().filter(is_sized).take(room));
            if sized.is_empty() {
                continue;
            }
            room -= sized.len();
            let found = self.alone(&Work::default(), None, |visit| {
                sized.iter().for_each(|stake| visit.require_small_enough(&stake.path));
            });
            if found.decision != Decision::Allow {
                let otherwise = self.rules.otherwise.unwrap_or(Decision::Ask);
                findings.object(otherwise.max(Decision::Ask), || found.reason.into_owned());
            }
        }
    }
}
