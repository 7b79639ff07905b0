//! Causes of a failure that lie outside the project's code, told by what the check printed.

use std::collections::BTreeSet;

use crate::base::summary::shortened;
use crate::checks::confine::{self, Confine, Level};
use crate::wit::gate::Variable;

/// What programs print when the network, a folder or a privilege is closed to them, in lower case.
const REFUSALS: &str = "network is unreachable|enetunreach|connection refused|econnrefused|\
    could not resolve|couldn't resolve|name resolution|eai_again|enotfound|getaddrinfo|dial tcp|\
    failed to connect|couldn't connect|failed to download|unknownhostexception|\
    read-only file system|erofs|permission denied|eacces|operation not permitted|eperm|\
    resource busy|cross-device link|no space left|docker|podman|sudo|doas:|.ssh/|.aws/|.netrc|\
    .npmrc|locate credentials";
/// What they print when a library is not where they look.
const MISSING_LIBRARY: [&str; 7] = [
    "No module named",
    "Cannot find module",
    "Cannot find package",
    "cannot load such file",
    "Can't locate ",
    "ClassNotFoundException",
    "cannot open shared object file",
];
/// These say where to look, so a failure that they cause does not name them.
const SEARCH_PATHS: &str = "PYTHONPATH NODE_PATH RUBYLIB PERL5LIB CLASSPATH LD_LIBRARY_PATH";
/// Set nearly everywhere, or named by tools that do not need them.
const INCIDENTAL: &str = "PWD OLDPWD TERM SHELL SHLVL EDITOR PAGER HOSTNAME DEBUG RUST_BACKTRACE";
const MISSING_DEPENDENCY: [&str; 7] = [
    ": command not found",
    "is not recognized as an internal or external command",
    "no matching package named",
    "failed to download",
    "as a dependency of package",
    "missing go.sum entry",
    "dial tcp",
];

/// What was closed to the check, if its command or output suggests that it ran into that.
pub fn confinement(confine: &Confine, level: Level, said: &[&str]) -> Option<String> {
    let said = said.join("\n").to_ascii_lowercase();
    let hidden = confine.hide.iter().map(|path| path.trim_start_matches('~').to_ascii_lowercase());
    let is_likely = REFUSALS.split('|').any(|words| said.contains(words))
        || said.lines().any(misses_an_outside_path)
        || hidden.into_iter().any(|path| said.contains(&path));
    confine::closed(confine, level, [&said].into_iter()).filter(|_| is_likely)
}

fn misses_an_outside_path(line: &str) -> bool {
    line.contains("no such file") && ["../", "~/"].iter().any(|start| line.contains(start))
}

/// The caller's variables that the check did not get, and seems to have needed.
pub fn variables(own: &[Variable], given: &[(String, String)], said: &[&str]) -> Option<String> {
    let is_gap = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    let words = said.iter().flat_map(|text| text.split(is_gap));
    let words = BTreeSet::from_iter(words.filter(|word| word.len() > 2 && is_upper_case(word)));
    let lacks_a_library =
        said.iter().any(|text| MISSING_LIBRARY.iter().any(|words| text.contains(words)));
    let is_in = |list: &str, name: &str| list.split(' ').any(|listed| listed == name);
    let names = own.iter().map(|variable| variable.name.as_str()).filter(|name| {
        !given.iter().any(|(other, _)| other.eq_ignore_ascii_case(name))
            && !is_in(INCIDENTAL, name)
            && (words.contains(name) || lacks_a_library && is_in(SEARCH_PATHS, name))
    });
    let names = Vec::from_iter(names);
    (!names.is_empty()).then(|| {
        format!(
            "it did not get your {}; pass_env in the policy passes a variable on",
            shortened(&names)
        )
    })
}

fn is_upper_case(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_uppercase()) && !word.contains(char::is_lowercase)
}

/// The package that such a line names, if it is about a library.
pub fn missing_library(line: &str) -> Option<&str> {
    let (_, rest) = MISSING_LIBRARY.iter().find_map(|words| line.split_once(words))?;
    let name = rest.trim_start_matches([' ', '-', ':', '\'', '"']);
    // A path leads into a folder of installed packages.
    name.split([' ', '\'', '"', '.', '/']).next().filter(|name| !name.is_empty())
}

/// The line that says that a program or a package is not installed.
pub fn not_installed(output: &str) -> Option<&str> {
    let says_so = |line: &&str| {
        let of_a_shell = line.ends_with(": not found") && line.contains("sh: ");
        let of_make = line.starts_with("make: ") && line.ends_with(": No such file or directory");
        // A relative path is the project's own file.
        let of_a_library =
            MISSING_LIBRARY.iter().any(|words| line.contains(words)) && !line.contains(" '.");
        of_a_shell
            || of_make
            || of_a_library
            || MISSING_DEPENDENCY.iter().any(|words| line.contains(words))
    };
    output.lines().find(says_so).map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_confinement_is_named_only_beside_a_refusal() {
        let hint = |said| confinement(&Confine::default(), Level::Isolated, &[said]);
        assert!(hint("connect: Network is unreachable").unwrap().contains("confine.network"));
        assert!(hint("../library/a: No such file or directory").unwrap().contains("confine.show"));
        assert_eq!(hint("assert 2 == 3"), None);
    }

    #[test]
    fn a_variable_is_named_only_if_it_was_withheld_and_is_missed() {
        let own = ["DATABASE_URL", "PYTHONPATH", "HOME"]
            .map(|name| Variable { name: name.to_owned(), value: None });
        let hint = |said| variables(&own, &[("HOME".to_owned(), String::new())], &[said]);
        assert!(hint("KeyError: 'DATABASE_URL'").unwrap().contains("your DATABASE_URL;"));
        assert!(hint("No module named 'mine'").unwrap().contains("your PYTHONPATH;"));
        assert_eq!(hint("HOME is wrong, and so is OTHER"), None);
    }

    #[test]
    fn a_missing_file_of_the_project_is_no_missing_dependency() {
        assert_eq!(
            not_installed("> jest\nsh: 1: jest: not found\n"),
            Some("sh: 1: jest: not found")
        );
        assert!(not_installed("Error: Cannot find module 'left-pad'").is_some());
        assert_eq!(not_installed("Error: Cannot find module './cart'\nuser: not found"), None);
    }
}
