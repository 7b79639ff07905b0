//! Which new protected paths may stay: those that `git init`, `git clone` and `git worktree add` make.

use super::record::Record;
use super::survey::{Cause, MAX_NAMES, Protected, Survey};
use crate::base::path::{self, below, contains, join};
use crate::io::queries::Queries;
use crate::project::checkout::pointer;
use crate::protected::{AGENT_FOLDERS, is_protected};
use crate::sandbox::git_settings::{Setting, settings};
use crate::sandbox::{LINUX, found, git};
use crate::wit::queries::FileKind;

/// By section, the settings that name no program and no other file of settings.
const PLAIN_SETTINGS: [(&str, &str); 13] = [
    (
        "core",
        "repositoryformatversion filemode bare logallrefupdates ignorecase symlinks precomposeunicode autocrlf eol sparsecheckout sparsecheckoutcone",
    ),
    ("extensions", "objectformat refstorage worktreeconfig"),
    ("user", "name email"),
    ("remote", "url fetch tagopt mirror promisor partialclonefilter"),
    ("pull", "rebase ff"),
    ("push", "default autosetupremote"),
    ("branch", "remote merge rebase"),
    ("submodule", "url active"),
    ("commit", "gpgsign"),
    ("tag", "gpgsign"),
    ("init", "defaultbranch"),
    ("gc", "auto"),
    ("index", "sparse"),
];
const MAX_COMPARED_BYTES: u32 = 8 << 20;
const MAX_COMPARED_DEPTH: usize = 16;

/// What must go of a protected path that is not known to be the user's. Nothing if it is harmless.
pub fn offences(
    queries: &Queries<'_>,
    survey: &Survey,
    record: &Record,
    root: &str,
    path: &str,
    protected: &Protected,
) -> Vec<String> {
    let unless =
        |is_harmless: bool, path: &str| Vec::from_iter((!is_harmless).then(|| path.to_owned()));
    let folder = path::parent(path).unwrap_or(root);
    let leads_to_a_git_folder = |name: &str, prefix: &str| {
        let target = pointer(queries, LINUX, folder, name, prefix).ok().flatten();
        let spelled = git::text(queries, path).and_then(|text| text.strip_prefix(prefix));
        // A link on the way could be turned elsewhere later.
        let direct = spelled.map(|spelled| path::normal(folder, spelled.trim_end_matches('\n')));
        target.is_some_and(|target| {
            survey.git_folders.contains(target) && direct.as_deref() == Some(target)
        })
    };
    match &protected.by {
        Cause::Reference => unless(!record.missing.contains(path), path),
        Cause::Pointer => {
            unless(!protected.is_link && leads_to_a_git_folder(".git", "gitdir: "), path)
        }
        Cause::Git { name, bare_head } => {
            let is_harmless = match *name {
                "hooks" => queries
                    .list(path, MAX_NAMES)
                    .is_ok_and(|hooks| hooks.iter().all(|hook| hook.name.ends_with(".sample"))),
                "config" | "config.worktree" => {
                    let is_submodule = || {
                        let top = worktree_of(queries, folder).filter(|top| contains(root, top));
                        top.is_some_and(|top| {
                            pointer(queries, LINUX, top, ".git", "gitdir: ") == Ok(Some(folder))
                        })
                    };
                    git::text(queries, path).is_some_and(|text| is_plain_config(text, is_submodule))
                }
                "commondir" => leads_to_a_git_folder(name, ""),
                name => name.starts_with("info/") || name == crate::project::repository::ID,
            };
            unless(is_harmless, bare_head.as_deref().unwrap_or(path))
        }
        Cause::Name => {
            let around =
                survey.repositories.iter().filter(|repository| contains(&repository.top, path));
            let top = around.map(|repository| repository.top.as_str()).max_by_key(|top| top.len());
            let original = top.and_then(|top| below(top, path)).map(|rest| join(root, rest));
            let original = original.filter(|original| record.known.contains(original));
            let is_a_copy = |path: &str, rest: &str| {
                original
                    .as_ref()
                    .is_some_and(|original| is_same(queries, path, &[original, rest].concat(), 0))
            };
            let name = AGENT_FOLDERS
                .iter()
                .find(|name| below(folder, path) == Some(name) && !protected.is_link);
            let Some((name, entries)) =
                name.and_then(|name| Some((name, queries.list(path, MAX_NAMES).ok()?)))
            else {
                return unless(is_a_copy(path, ""), path);
            };
            let planted = entries.iter().filter_map(|entry| {
                let is_open = entry.kind == FileKind::Directory && is_open_in(name, &entry.name);
                let inner = join(path, &entry.name);
                (!is_open && !is_a_copy(&inner, &format!("/{}", entry.name))).then_some(inner)
            });
            let planted = Vec::from_iter(planted);
            if planted.len() == entries.len() { unless(false, path) } else { planted }
        }
    }
}

/// Whether a folder in an agent's folder is for its worktrees, plans or memory.
pub fn is_open_in(agents: &str, name: &str) -> bool {
    !is_protected(&format!("/{agents}/{name}/any/any"))
}

/// The working tree that a submodule's git folder names.
pub fn worktree_of<'a>(queries: &Queries<'a>, git_folder: &str) -> Option<&'a str> {
    let settings = settings(git::text(queries, &join(git_folder, "config"))?);
    let named = Vec::from_iter(settings.iter().filter(|setting| setting.name == "worktree"));
    let [Setting { value: Some(top), .. }] = named.as_slice() else { return None };
    Some(&found(queries, &path::absolute(LINUX, git_folder, top))?.path)
}

/// Whether a rebase's list of steps, or the name of its strategy, runs no program of its own.
pub fn is_a_plain_rebase(text: &str) -> bool {
    text.lines()
        .filter_map(|line| line.split_whitespace().next())
        .all(|word| word.starts_with('#') || !matches!(word, "x" | "exec") && !word.contains('/'))
}

/// Only lines as git itself writes them count, so that no other reading of the file is possible.
pub fn is_plain_config(text: &str, is_submodule: impl Fn() -> bool) -> bool {
    let mut section = String::new();
    text.lines().map(str::trim).filter(|line| !line.is_empty()).all(|line| {
        if line.contains(['\\', '\r', '\0']) {
            return false;
        }
        if let Some(heading) = line.strip_prefix('[') {
            let Some(heading) =
                heading.strip_suffix(']').filter(|heading| !heading.contains(['[', ']']))
            else {
                return false;
            };
            section = heading.split(' ').next().unwrap_or_default().to_ascii_lowercase();
            return true;
        }
        let name = line.split('=').next().unwrap_or_default().trim().to_ascii_lowercase();
        let is_plain = |(listed, names): &(&str, &str)| {
            *listed == section && names.split(' ').any(|plain| plain == name)
        };
        line.starts_with(['#', ';'])
            || PLAIN_SETTINGS.iter().any(is_plain)
            || section == "core" && name == "worktree" && is_submodule()
    })
}

/// Whether all that is at `copy` is at `original` too, with the same bytes.
fn is_same(queries: &Queries<'_>, copy: &str, original: &str, depth: usize) -> bool {
    let (Ok(made), Ok(real)) = (queries.resolve(copy), queries.resolve(original)) else {
        return false;
    };
    if !made.links.is_empty() {
        // The same relative link, in another working tree.
        let way = |from: &str, to: &str| {
            let shared = iter_above(from).find(|folder| contains(folder, to))?;
            Some((below(shared, from)?.to_owned(), below(shared, to)?.to_owned()))
        };
        let is_alike = way(copy, &made.path) == way(original, &real.path);
        return is_alike
            && depth < MAX_COMPARED_DEPTH
            && is_same(queries, &made.path, &real.path, depth + 1);
    }
    if made.kind == FileKind::Directory {
        let Ok(entries) = queries.list(copy, MAX_NAMES) else { return false };
        let differs = |name: &str| {
            depth == MAX_COMPARED_DEPTH
                || !is_same(queries, &join(copy, name), &join(original, name), depth + 1)
        };
        // Counted, so that one round asks about them all.
        return entries.iter().filter(|entry| differs(&entry.name)).count() == 0;
    }
    let [made, real] = [copy, original].map(|path| queries.read(path, MAX_COMPARED_BYTES));
    made.is_ok_and(|made| real.is_ok_and(|real| made.same_bytes(real)))
}

fn iter_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(path::parent(path), |path| path::parent(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_git_writes_by_itself_is_a_plain_configuration() {
        let cloned =
            "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = ../a\n[user]\n\tname = A B\n";
        assert!(is_plain_config(cloned, || false));
        for planted in [
            "[core]\nfsmonitor = x",
            "[core] fsmonitor = x",
            "[user][core]\nname = x",
            "[user]\r[core]\nname = x",
            "[user]\nname = \\\n[core]",
            "[include]\npath = x",
            "[core]\nworktree = /tmp",
            "[remote \"o\"]\nuploadpack = x",
        ] {
            assert!(!is_plain_config(planted, || false), "{planted}");
        }
    }

    #[test]
    fn a_rebase_that_runs_a_program_is_not_plain() {
        assert!(
            is_a_plain_rebase("pick 1 a/b\n# x, exec <command>\n\n") && is_a_plain_rebase("ort\n")
        );
        assert!(!is_a_plain_rebase("pick 1 a\n\tx make\n") && !is_a_plain_rebase("a/../../b\n"));
    }
}
