//! Where the project and the user's own folders are. Paths are in the form that queries use.

use crate::queries::{Fact, Queries};
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

/// What follows `/` or `C:/`. Nothing for a relative path.
pub fn below_root(path: &str) -> Option<&str> {
    match path.as_bytes() {
        [b'/', ..] => path.get(1..),
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => path.get(3..),
        _ => None,
    }
}

pub fn is_absolute(platform: Platform, path: &str) -> bool {
    below_root(path).is_some() && path.starts_with('/') != (platform == Platform::Windows)
}

/// A path from the user or the environment, with `/` between its names.
pub fn with_slashes(platform: Platform, path: &str) -> String {
    if platform == Platform::Windows { path.replace('\\', "/") } else { path.to_owned() }
}

/// A path from the user, counted from `folder` unless it is absolute.
pub fn absolute(platform: Platform, folder: &str, path: &str) -> String {
    let path = with_slashes(platform, path);
    if is_absolute(platform, &path) { path } else { join(folder, &path) }
}

pub fn join(folder: &str, below: &str) -> String {
    [folder, if folder.ends_with('/') { "" } else { "/" }, below].concat()
}

/// `path`, counted from the real path `folder`, as it would resolve if it held no link.
pub fn normal(folder: &str, path: &str) -> String {
    let (mut normal, names) = match below_root(path) {
        Some(names) => (path.strip_suffix(names).unwrap_or_default().to_owned(), names),
        None => (folder.to_owned(), path),
    };
    for name in names.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." {
            normal.truncate(parent(&normal).map_or(normal.len(), str::len));
        } else {
            normal.extend([if normal.ends_with('/') { "" } else { "/" }, name]);
        }
    }
    normal
}

/// The folder that holds a real path. Nothing for a root.
pub fn parent(path: &str) -> Option<&str> {
    let names = below_root(path).filter(|names| !names.is_empty())?;
    path.get(..path.len() - names.len() + names.rfind('/').unwrap_or(0))
}

/// The way from `folder` down to `path`, which is empty when they are the same. Both are real paths.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() || folder.ends_with('/') { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether `path` is `folder` or lies below it. Both are real paths.
pub fn holds(folder: &str, path: &str) -> bool {
    below(folder, path).is_some()
}

/// The nearest folder, from the real path `folder` up, that holds a `.git`.
pub fn working_tree_top<'a>(queries: &Queries<'_>, folder: &'a str) -> Fact<Option<&'a str>> {
    let folders = std::iter::successors(Some(folder), |it| parent(it));
    let mut looks = folders.map(|it| (it, queries.resolve(&join(it, ".git"))));
    let found = looks.find(|(_, git)| !git.is_ok_and(|it| it.kind == FileKind::Missing));
    let top = found.map(|(folder, git)| git.map(|_| folder)).transpose();
    if top.is_err() {
        // So that one round asks about them all.
        looks.for_each(drop);
    }
    top
}

/// The user's home folder as the environment spells it. Nothing unless it is absolute.
pub fn home(queries: &Queries<'_>, platform: Platform) -> Fact<Option<String>> {
    let name = if platform == Platform::Windows { "USERPROFILE" } else { "HOME" };
    folder_variable(queries, platform, name)
}

/// `$XDG_CONFIG_HOME/holdshort`.
pub fn config_folder(queries: &Queries<'_>, platform: Platform) -> Fact<Option<String>> {
    own_folder(queries, platform, "XDG_CONFIG_HOME", ".config")
}

/// The user's own command rules.
pub fn user_rules(queries: &Queries<'_>, platform: Platform) -> Fact<Option<String>> {
    Ok(config_folder(queries, platform)?.map(|folder| join(&folder, "rules.json")))
}

/// `$XDG_STATE_HOME/holdshort`.
pub fn state_folder(queries: &Queries<'_>, platform: Platform) -> Fact<Option<String>> {
    own_folder(queries, platform, "XDG_STATE_HOME", ".local/state")
}

/// A variable that names a folder. As XDG says, a relative one counts as not set.
pub fn folder_variable(
    queries: &Queries<'_>,
    platform: Platform,
    name: &str,
) -> Fact<Option<String>> {
    let path = queries.variable(name)?.map(|path| with_slashes(platform, path));
    Ok(path.filter(|path| is_absolute(platform, path)))
}

fn own_folder(
    queries: &Queries<'_>,
    platform: Platform,
    variable: &str,
    below_home: &str,
) -> Fact<Option<String>> {
    let (named, home) = (folder_variable(queries, platform, variable), home(queries, platform));
    let base = match named? {
        Some(named) => Some(named),
        None => home?.map(|home| join(&home, below_home)),
    };
    Ok(base.map(|base| join(&base, "holdshort")))
}
