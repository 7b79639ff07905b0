//! Warning of an action that could not start on this machine.

use super::show::quoted;
use crate::actions::documents;
use crate::document::kind::Kind;
use crate::wit::authoring::{ActionPaths, ActionPresence, Presence};
use crate::wit::types::{Document, Platform};

pub fn requested_paths(platform: Platform, request: &Document) -> Option<ActionPaths> {
    let action = Kind::Request.read(request, |root| documents::request(root, platform)).ok()?;
    Some(ActionPaths { executable: action.executable, cwd: action.cwd })
}

/// A line for each path that is not what a launch needs.
pub fn warnings(action: &documents::Action, presence: Option<ActionPresence>) -> String {
    let Some(ActionPresence { executable, cwd }) = presence else { return String::new() };
    let warning = |role: &str, path: &str, found: Presence, wanted: Presence| {
        let problem = match (found, wanted) {
            _ if found == wanted => return String::new(),
            (Presence::Missing, _) => "does not exist here",
            (Presence::Unknown, _) => "cannot be looked at here",
            (_, Presence::Directory) => "is not a directory",
            _ => "is not an executable file",
        };
        format!("warning: the {role} {} {problem}\n", quoted(path))
    };
    warning("executable", &action.executable, executable, Presence::Executable)
        + &warning("working directory", &action.cwd, cwd, Presence::Directory)
}
