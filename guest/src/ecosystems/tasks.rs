//! The tasks of just and make.

use super::Ecosystem;
use super::proposal::{Folder, Proposals, ProposedCheck, below, unfit};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: MANIFESTS,
    propose,
    ..Ecosystem::EMPTY
};

/// Three of just's and then make's, in the order in which each tool looks for them.
const MANIFESTS: &[&str] = &["justfile", "Justfile", ".justfile", "GNUmakefile", "makefile", "Makefile"];
const TASKS: [&str; 2] = ["test", "check"];

fn propose(folder: &Folder<'_, '_>, proposals: &mut Proposals) {
    // A task beside another manifest mostly runs the same tests.
    if proposals.checks.iter().any(|check| check.folder == folder.name && check.purpose == "test") {
        return;
    }
    let (justfiles, makefiles) = MANIFESTS.split_at(3);
    for (tool, files) in [("just", justfiles), ("make", makefiles)] {
        let runs_above = |check: &ProposedCheck| {
            check.argv.first().is_some_and(|program| program == tool)
                && folder.upwards().any(|above| above.name == check.folder)
        };
        if proposals.checks.iter().any(runs_above) {
            continue;
        }
        let Some(file) = files.iter().find(|file| folder.has(file)) else { continue };
        let Some(text) = folder.read(file) else { continue };
        let task = TASKS.iter().find_map(|name| Some((name, recipe(&text, name)?)));
        let Some((name, commands)) = task else { continue };
        let Some(fault) = unfit(&commands) else {
            return proposals.checks.push(ProposedCheck::test(folder, &format!("{tool} {name}")));
        };
        let path = below(folder.name, file);
        proposals.notes.push(format!("{path}: `{name}` is no check, since {fault}."));
    }
}

/// The first line and the commands of a task that needs no argument.
fn recipe(text: &str, name: &str) -> Option<String> {
    let starts = |line: &&str| {
        let Some((head, rest)) = line.trim_start_matches('@').split_once(':') else { return false };
        let mut words = head.split(' ');
        words.next() == Some(name)
            && words
                .all(|word| word.is_empty() || word.starts_with('*') || word.len() > 1 && word.contains('='))
            && !rest.trim_start_matches(':').starts_with('=')
    };
    let mut lines = text.lines().skip_while(|line| !starts(line));
    let first = lines.next()?.split_once(':')?.1;
    let body = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    Some(Vec::from_iter([first].into_iter().chain(body)).join("\n"))
}

#[cfg(test)]
mod tests {
    use super::recipe;

    #[test]
    fn a_recipe_ends_at_the_next_task() {
        let text = "test: build\n\tpytest\nlint:\n\truff --fix\n";
        assert_eq!(recipe(text, "test").unwrap(), " build\n\tpytest");
    }

    #[test]
    fn a_variable_or_a_task_that_needs_an_argument_is_no_recipe() {
        assert_eq!(recipe("test := 1\n", "test"), None);
        assert_eq!(recipe("test name:\n  pytest\n", "test"), None);
    }
}
