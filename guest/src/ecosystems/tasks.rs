//! The tasks of just and make.

use super::Ecosystem;
use super::proposal::{Folder, Proposals, ProposedCheck, below};
use super::scripts::{Recipes, reached, unfit};

pub const ECOSYSTEM: Ecosystem = Ecosystem { manifests: Recipes::FILES, propose, ..Ecosystem::EMPTY };

const TASKS: [&str; 2] = ["test", "check"];

fn propose(folder: &Folder<'_, '_>, proposals: &mut Proposals) {
    // A task beside another manifest mostly runs the same tests.
    if proposals.checks.iter().any(|check| check.folder == folder.name && check.purpose == "test") {
        return;
    }
    for tool in ["just", "make"] {
        let runs_above = |check: &ProposedCheck| {
            check.argv.first().is_some_and(|program| program == tool)
                && folder.upwards().any(|above| above.name == check.folder)
        };
        if proposals.checks.iter().any(runs_above) {
            continue;
        }
        let Some(file) = Recipes::file(folder, tool) else { continue };
        let recipes = Recipes::read(folder, tool, file);
        for name in TASKS.into_iter().filter(|name| recipes.has(name)) {
            let check = ProposedCheck::test(folder, &format!("{tool} {name}"));
            let Some(fault) = unfit(&reached(folder, &check.argv)) else {
                return proposals.checks.push(check);
            };
            let path = below(folder.name, file);
            proposals.notes.push(format!("{path}: `{name}` is no check, since {fault}."));
        }
    }
}
