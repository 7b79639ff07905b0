//! What evidence depends on besides its inputs: the installed dependencies and the toolchain.
//!
//! Neither can be read whole, so watched files and version commands stand for them. The
//! [ecosystems](crate::ecosystems) give the defaults, which always apply, and a policy's `watch`
//! and `versions` add to them. A list that replaced the defaults would know nothing of a check that
//! is added later, which would then pass on the evidence of other dependencies.

use std::collections::BTreeSet;

use super::exclude;
use super::paths::{self, ROOT};
use super::policy::Policy;
use crate::ecosystems;

/// In `watch`, this says that every check reads git's HEAD, index and refs.
pub const HISTORY: &str = ".git";

/// Each glob, with the folder of the project that it starts at.
pub fn globs(policy: &Policy) -> BTreeSet<(&str, &str)> {
    // A check finds tools and packages in its own folder, and in each above it.
    let upwards = |cwd| {
        std::iter::successors(Some(cwd), |&folder| (folder != ROOT).then(|| paths::parent(folder)))
    };
    let folders = policy.checks.iter().flat_map(|check| upwards(check.cwd.as_str()));
    let defaults = folders.flat_map(|folder| {
        ecosystems::all(|ecosystem| ecosystem.watched).map(move |glob| (folder, glob))
    });
    let listed = policy.watch.iter().flatten().filter(|glob| *glob != HISTORY);
    defaults.chain(listed.map(|glob| (ROOT, glob.as_str()))).collect()
}

/// The same, as patterns over paths from the top.
pub fn patterns(policy: &Policy) -> Vec<String> {
    let pattern = |(folder, glob): (&str, &str)| match folder {
        ROOT => glob.to_owned(),
        _ => format!("{}/{glob}", exclude::literal(folder)),
    };
    globs(policy).into_iter().map(pattern).collect()
}

/// The version commands for the tools of the checks in `cwd`, but for those that `versions` lists.
///
/// Each is a guess from a tool's name, so it is no error if one cannot run.
pub fn default_versions(policy: &Policy, cwd: &str) -> BTreeSet<Vec<String>> {
    let checks = policy.checks.iter().filter(|check| check.cwd == cwd);
    let commands = checks.filter_map(|check| ecosystems::version_command(check.tool()));
    let commands = commands.map(|words| words.iter().map(|&word| word.to_owned()).collect());
    commands.filter(|argv| !policy.versions.contains(argv)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::format::Format;
    use crate::checks::policy::Check;

    fn policy(tools_and_folders: &[(&str, &str)]) -> Policy {
        let check = |&(tool, cwd): &(&str, &str)| Check {
            cwd: cwd.to_owned(),
            ..Check::new(tool.to_owned(), vec![tool.to_owned()])
        };
        let checks = tools_and_folders.iter().map(check).collect();
        Policy { checks, ..Policy::empty(Format::Three) }
    }

    #[test]
    fn watch_adds_to_the_defaults_of_a_checks_folder_and_those_above() {
        let watch = Some(vec!["deps/lock".to_owned(), HISTORY.to_owned()]);
        let patterns = patterns(&Policy { watch, ..policy(&[("cargo", "a/b")]) });
        for expected in ["deps/lock", "Cargo.lock", "a/Cargo.lock", "a/b/Cargo.lock"] {
            assert!(patterns.iter().any(|pattern| pattern == expected), "{expected}");
        }
        assert!(!patterns.iter().any(|pattern| pattern == HISTORY));
    }

    #[test]
    fn a_version_command_runs_once_and_only_where_its_tool_does() {
        let mut policy = policy(&[("cargo", ROOT), ("npm", "web"), ("tsc", "web")]);
        assert_eq!(Vec::from_iter(default_versions(&policy, "web")), [["node", "--version"]]);
        policy.versions.extend(default_versions(&policy, ROOT));
        assert_eq!(policy.versions, [["rustc", "--version"]]);
        assert!(default_versions(&policy, ROOT).is_empty());
    }
}
