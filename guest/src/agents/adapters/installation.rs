//! What `init` and `doctor` exchange with an adapter: where hooks go, and the hooks that are there.

use crate::base::error::Error;
use crate::base::path::join;
use crate::document::foreign::{LIMITS, text};
use crate::io::folders;
use crate::io::queries::{Fact, Queries};
use crate::json::{self, Kind, Value};
use crate::project::Project;
use crate::wit::types::Platform;

#[derive(Clone, Copy)]
pub struct Installation {
    /// The folder of its settings, in the home folder.
    pub folder: &'static str,
    pub moved_by: FolderVariable,
    /// The file in that folder that holds its hooks.
    pub file: &'static str,
    /// Whether that file may have comments.
    pub takes_comments: bool,
    /// The tools whose calls the hook judges.
    pub matcher: &'static str,
    /// How many of its units of timeout make a second.
    pub timeout_units: u64,
    /// Whether a hook can be told to block the call when it fails.
    pub takes_on_failure: bool,
    /// Whether it starts hooks through PowerShell on Windows.
    pub uses_powershell: bool,
}

/// The environment variable that moves an agent's settings.
#[derive(Clone, Copy)]
pub enum FolderVariable {
    /// It names the folder itself.
    Folder(&'static str),
    /// It stands in for the home folder.
    Home(&'static str),
    /// It names the folder that holds it.
    Parent(&'static str),
}

impl Installation {
    /// Where its settings are. Nothing for a user with no home folder.
    pub fn folder(&self, queries: &Queries<'_>, platform: Platform) -> Fact<Option<String>> {
        let (variable, below) = match self.moved_by {
            FolderVariable::Folder(name) => (name, None),
            FolderVariable::Home(name) => (name, Some(self.folder)),
            FolderVariable::Parent(name) => (name, self.folder.rsplit('/').next()),
        };
        let home = folders::home(queries, platform);
        Ok(match folders::folder_variable(queries, platform, variable)? {
            Some(moved) => Some(below.map(|below| join(&moved, below)).unwrap_or(moved)),
            None => home?.map(|home| join(&home, self.folder)),
        })
    }
}

/// Holdshort's hooks in the user's settings for one agent.
pub struct Installed<'a> {
    /// Of the settings file.
    pub path: &'a str,
    pub hooks: &'a [InstalledHook<'a, 'a>],
    /// Its own settings may switch the hooks off.
    pub project: &'a Project,
}

/// A hook of Holdshort's, and all that holds it.
pub struct InstalledHook<'v, 'a> {
    pub event: &'v str,
    /// Of the group in its event, and of the handler in its group.
    pub position: (usize, usize),
    pub program: String,
    pub handler: &'v Value<'a>,
    pub group: &'v Value<'a>,
    /// The event's list of groups.
    pub groups: &'v Value<'a>,
}

impl Installed<'_> {
    /// These files of the project, and then the user's own, which they override.
    pub(super) fn files(&self, in_project: &[&str]) -> Vec<String> {
        let in_project = in_project.iter().map(|name| join(&self.project.root, name));
        in_project.chain([self.path.to_owned()]).collect()
    }
}

pub(super) fn switched_off(path: &str, key: &str) -> Error {
    Error::new(path, format_args!("{key} switches the hooks off"), "remove that key")
}

/// The first of `files` that sets this key, and its value there.
pub(super) fn flag<'f>(
    queries: &Queries<'_>,
    files: &'f [String],
    keys: &[&str],
) -> Option<(&'f str, bool)> {
    files.iter().find_map(|path| {
        let text = text(queries, path)?;
        let root = json::parse_with_comments(&text, LIMITS).ok()?;
        match keys.iter().try_fold(&root, |value, key| value.get(key))?.kind {
            Kind::Bool(value) => Some((path.as_str(), value)),
            _ => None,
        }
    })
}
