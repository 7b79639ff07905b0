//! The ignored paths that are no part of anyone's work: a tool makes them again, or nobody reads them.
//!
//! This is the one table of them, for evidence and for checkpoints alike.

use self::Reason::{Cache, Dependencies, Litter};
use crate::ecosystems::{self, Name};
use crate::wit::checkpoints::FolderNames;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Installed, and a check cannot make them again.
    Dependencies,
    /// A tool's own record of earlier work, which it checks before use.
    Cache,
    /// Logs, and what editors, agents and the system leave about.
    Litter,
}

/// A checkpoint does without these too. Evidence depends on them, since a check may run what was built.
const BUILD_OUTPUT: Name =
    Name::Folder(&["build", "dist", "coverage", ".nuxt", ".output", ".svelte-kit", "zig-out"]);

/// The folders that hold nobody's work even where there is no git to say that they are ignored.
const UNMISTAKABLE: [&str; 8] = [
    "node_modules",
    ".venv",
    ".tox",
    ".next",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
];

const LITTER: [Name; 5] = [
    Name::Folder(&[
        ".git",
        ".jj",
        ".worktrees",
        ".idea",
        ".vscode",
        ".vs",
        ".zed",
        ".history",
        ".agentic",
        ".claude",
        ".codex",
        ".gemini",
        ".cursor",
    ]),
    Name::TopFolder(&["log", "logs"]),
    Name::File(&[
        ".DS_Store",
        "Thumbs.db",
        "desktop.ini",
        "nohup.out",
        "tags",
        "TAGS",
        "CLAUDE.local.md",
    ]),
    Name::FileEnding(&[".log", ".pid", ".swp", ".swo", ".swn", "~", "#", ".orig", ".rej", ".iml"]),
    Name::FileStart(&[".#", "._", ".nfs", ".aider", "npm-debug.log", "yarn-error.log"]),
];

/// Why an ignored path is left out for its last name, if it is. A link may stand for a folder.
pub fn why(path: &[u8], may_be_folder: bool) -> Option<Reason> {
    let name = last_name(path);
    let by_name = find(|rule| match rule {
        Name::Folder(words) => may_be_folder && any(words, |word| name == word),
        Name::TopFolder(words) => may_be_folder && any(words, |word| path == word),
        Name::FolderEnding(words) => may_be_folder && any(words, |word| name.ends_with(word)),
        Name::File(words) => !may_be_folder && any(words, |word| name == word),
        Name::FileEnding(words) => !may_be_folder && any(words, |word| name.ends_with(word)),
        Name::FileStart(words) => !may_be_folder && any(words, |word| name.starts_with(word)),
        Name::Marker(_) => false,
    });
    by_name.or_else(|| (!may_be_folder && is_rotated_log(name)).then_some(Litter))
}

/// Why the ignored folder that holds this path is left out, if it is.
pub fn marks_its_folder(path: &[u8]) -> Option<Reason> {
    let name = last_name(path);
    find(|rule| matches!(rule, Name::Marker(words) if any(words, |word| name == word)))
}

/// The dependency, cache and build folders. One counts only where a rule ignores it and git tracks nothing in it.
pub fn disposable_if_ignored() -> FolderNames {
    let mut folders = FolderNames { names: Vec::new(), endings: Vec::new(), markers: Vec::new() };
    let dependencies = ecosystems::all(|ecosystem| ecosystem.dependencies);
    let caches = ecosystems::all(|ecosystem| ecosystem.project_caches);
    for rule in dependencies.chain(caches).chain([BUILD_OUTPUT]) {
        let (list, words) = match rule {
            Name::Folder(words) => (&mut folders.names, words),
            Name::FolderEnding(words) => (&mut folders.endings, words),
            Name::Marker(words) => (&mut folders.markers, words),
            _ => continue,
        };
        list.extend(words.iter().map(ToString::to_string));
    }
    folders
}

/// Those that count outside git too, and inside an ignored folder.
pub fn disposable_anywhere() -> FolderNames {
    let names = UNMISTAKABLE.map(str::to_owned).into();
    FolderNames { names, endings: Vec::new(), ..disposable_if_ignored() }
}

impl FolderNames {
    pub fn fit_name(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
            || self.endings.iter().any(|ending| name.ends_with(ending.as_str()))
    }
}

/// Whether a path that lies in no project is in a folder which tools fill again, as `~/.cache` is.
pub fn lies_in_a_cache(path: &str) -> bool {
    path.split('/').any(|name| name == ".cache" || UNMISTAKABLE.contains(&name))
}

fn find(fits: impl Fn(Name) -> bool) -> Option<Reason> {
    if ecosystems::all(|ecosystem| ecosystem.dependencies).any(&fits) {
        Some(Dependencies)
    } else if ecosystems::all(|ecosystem| ecosystem.project_caches).any(&fits) {
        Some(Cache)
    } else {
        LITTER.into_iter().any(fits).then_some(Litter)
    }
}

fn any(words: &[&str], fits: impl Fn(&[u8]) -> bool) -> bool {
    words.iter().any(|word| fits(word.as_bytes()))
}

/// Whether an ignored file may be destroyed though it is too large to save.
pub fn is_log(path: &[u8]) -> bool {
    let name = last_name(path);
    name.ends_with(b".log") || name == b"nohup.out" || is_rotated_log(name)
}

/// As in `server.log.1`.
fn is_rotated_log(name: &[u8]) -> bool {
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    name.get(..name.len() - digits).is_some_and(|stem| stem.ends_with(b".log."))
}

pub fn last_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| *byte == b'/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_only_for_its_own_kind_of_path() {
        assert_eq!(why(b"web/node_modules", true), Some(Dependencies));
        assert_eq!(why(b"target", true), Some(Cache));
        assert_eq!(why(b"target", false), None);
        assert_eq!(why(b"logs", true), Some(Litter));
        assert_eq!(why(b"src/logs", true), None);
        assert_eq!(why(b"server.log.1", false), Some(Litter));
        assert_eq!(marks_its_folder(b"env/pyvenv.cfg"), Some(Dependencies));
    }
}
