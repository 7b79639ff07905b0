//! The paths that are secret or protected by their names alone. Every path here has been folded.

use std::borrow::Cow;

use crate::escape::is_hidden;
use crate::secrets::{CREDENTIAL_STORES, SYSTEM_SECRETS};

const KEY_NAMES: [&str; 5] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_"];
const KEY_ENDINGS: [&str; 8] = ["pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore"];
const EXAMPLE_ENDINGS: [&str; 4] = ["example", "sample", "template", "dist"];

const AGENT_FOLDERS: [&str; 8] =
    [".claude", ".codex", ".gemini", ".cursor", ".copilot", ".windsurf", ".opencode", ".agents"];
/// Below an agent's folder. `*` is any one name.
const AGENT_NOTES: [&str; 5] = ["plans", "memory", "memories", "agent-memory", "projects/*/memory"];
const PROTECTED: [&str; 26] = [
    ".git",
    ".gitconfig",
    ".agentic",
    ".mcp.json",
    ".claude.json",
    ".envrc",
    ".bashrc",
    ".bash_aliases",
    ".bash_login",
    ".bash_logout",
    ".bash_profile",
    ".profile",
    ".zshenv",
    ".zshrc",
    ".zprofile",
    ".zlogin",
    ".zlogout",
    ".kshrc",
    ".cshrc",
    ".tcshrc",
    ".config/fish",
    ".config/git",
    ".config/holdshort",
    ".config/opencode",
    ".github/hooks",
    ".local/state/holdshort",
];
const SYSTEM_PROTECTED: [&str; 9] = [
    "/etc/bash.bashrc",
    "/etc/bashrc",
    "/etc/claude-code",
    "/etc/codex",
    "/etc/profile",
    "/etc/profile.d",
    "/etc/zsh",
    "/etc/zshenv",
    "/etc/zshrc",
];

/// A path as a file system that ignores case would compare it. HFS+ also ignores hidden characters.
pub fn fold(path: &str) -> Cow<'_, str> {
    if path.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return path.into();
    }
    if path.is_ascii() {
        return path.to_ascii_lowercase().into();
    }
    let shown = path.chars().filter(|character| !is_hidden(*character));
    shown.flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// A credential store counts at any depth. A folder can be called `.env` too, as a Python environment often is.
pub fn is_secret(path: &str, is_folder: bool) -> bool {
    let name = after_last(b'/', path).unwrap_or(path);
    let ending = after_last(b'.', name).unwrap_or_default();
    let is_env =
        (name == ".env" || name.starts_with(".env.")) && !EXAMPLE_ENDINGS.contains(&ending);
    let is_key = KEY_ENDINGS.contains(&ending)
        || ending != "pub" && KEY_NAMES.iter().any(|start| name.starts_with(start));
    let is_store = |tail: &str| {
        tail.starts_with(['.', '_', 'l']) && CREDENTIAL_STORES.iter().any(|it| leads(it, tail))
    };
    !is_folder && (is_env || is_key)
        || path.starts_with("/proc/") && matches!(name, "environ" | "mem" | "kcore")
        || SYSTEM_SECRETS.iter().any(|secret| leads(secret, path))
        || tails(path).any(is_store)
}

/// Whether a credential store lies below this folder of HOME.
pub fn holds_a_store(folder: &str) -> bool {
    folder.is_empty() || CREDENTIAL_STORES.iter().any(|store| leads(folder, store))
}

pub fn is_protected(path: &str) -> bool {
    let is_protected = |tail: &str| {
        let below_agent = AGENT_FOLDERS.iter().find_map(|folder| after(folder, tail));
        PROTECTED.iter().any(|it| leads(it, tail))
            || below_agent.is_some_and(|below| !is_open_to_its_agent(below))
    };
    SYSTEM_PROTECTED.iter().any(|it| leads(it, path.strip_prefix("/private").unwrap_or(path)))
        || tails(path).filter(|tail| tail.starts_with('.')).any(is_protected)
        || folder_of_holdshort(path)
            .is_some_and(|it| matches!(after_last(b'/', it), Some("bin" | ".bin" | "scripts")))
}

/// Its folder, if the path ends in the name of the program that the hooks run.
pub fn folder_of_holdshort(path: &str) -> Option<&str> {
    path.strip_suffix(".exe").unwrap_or(path).strip_suffix("/holdshort")
}

/// Whether a path below an agent's folder is in a worktree, or among the agent's plans and memory.
fn is_open_to_its_agent(below: &str) -> bool {
    after("worktrees/*", below).is_some_and(|inside| !inside.is_empty())
        || AGENT_NOTES.iter().any(|notes| leads(notes, below))
}

/// As `rsplit_once`, whose search is slow to start for text this short.
fn after_last(mark: u8, text: &str) -> Option<&str> {
    text.get(text.bytes().rposition(|byte| byte == mark)? + 1..)
}

/// The path from each of its names on.
fn tails(path: &str) -> impl Iterator<Item = &str> {
    let starts = path.bytes().enumerate().filter(|(_, byte)| *byte == b'/');
    starts.filter_map(|(at, _)| path.get(at + 1..))
}

fn leads(names: &str, path: &str) -> bool {
    after(names, path).is_some()
}

/// What follows `names` in `path`, if it starts with them.
#[inline]
fn after<'a>(names: &str, path: &'a str) -> Option<&'a str> {
    // The second byte tells most names apart, since the first is a dot or a slash.
    (names.as_bytes().get(1) == path.as_bytes().get(1)).then(|| after_each(names, path))?
}

fn after_each<'a>(names: &str, path: &'a str) -> Option<&'a str> {
    let mut rest = path;
    for expected in names.split('/') {
        let (name, later) = rest.split_once('/').unwrap_or((rest, ""));
        if name != expected && (expected != "*" || name.is_empty()) {
            return None;
        }
        rest = later;
    }
    Some(rest)
}
