//! Where the working tree and the user's own folders are.

use super::queries::{Fact, Queries};
use crate::base::path::{is_absolute, join, parent, with_slashes};
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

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
