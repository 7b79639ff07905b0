//! What a confined program must not see. Every path that this returns is real.

use super::LINUX;
use crate::base::error::Error;
use crate::base::path::{self, join};
use crate::io::folders;
use crate::io::queries::{Fact, NoFact, Queries};
use crate::io::session::needed;
use crate::protected::{CREDENTIAL_STORES, CREDENTIAL_VARIABLES, SYSTEM_SECRETS};
use crate::wit::queries::FileKind;
use crate::wit::types::ReadFailure;

/// Each names a socket, perhaps after `unix://`.
const AGENTS: [&str; 3] = ["SSH_AUTH_SOCK", "DOCKER_HOST", "CONTAINER_HOST"];

/// Credentials, agents' sockets, the policy's `hide`, and Holdshort's own folders.
pub fn secrets(queries: &Queries<'_>, top: &str, hide: &[String]) -> Result<Vec<String>, Error> {
    let home = needed("HOME", folders::home(queries, LINUX));
    let own = [folders::state_folder(queries, LINUX), folders::config_folder(queries, LINUX)];
    let movers =
        CREDENTIAL_VARIABLES.map(|(name, _)| folders::folder_variable(queries, LINUX, name));
    let agents = AGENTS.map(|name| queries.variable(name));
    let home = home?;

    let mut named = Vec::from(SYSTEM_SECRETS.map(str::to_owned));
    named.extend(home.iter().flat_map(|home| CREDENTIAL_STORES.map(|store| join(home, store))));
    for ((name, usual), moved) in CREDENTIAL_VARIABLES.into_iter().zip(movers) {
        let Some(moved) = needed(name, moved)? else { continue };
        let stores = CREDENTIAL_STORES.iter().filter_map(|store| match usual {
            "~" => Some(*store),
            _ => path::below(usual, store),
        });
        named.extend(stores.map(|rest| join(&moved, rest)));
    }
    for (name, socket) in AGENTS.into_iter().zip(agents) {
        let socket = needed(name, socket)?.map(|value| value.trim_start_matches("unix://"));
        named.extend(socket.filter(|path| path.starts_with('/')).map(str::to_owned));
    }
    for path in hide {
        named.push(match (path::below("~", path), &home) {
            (Some(rest), Some(home)) => join(home, rest),
            (Some(_), None) => return Err(Error::new(path, "HOME is not set", "set it")),
            (None, _) => path::absolute(LINUX, top, path),
        });
    }
    // A check must not make these either, so they count even when they are missing.
    let own = own.into_iter().map(|folder| needed("the XDG folders", folder));
    let own = own.collect::<Result<Vec<_>, _>>()?;
    let paths =
        named.iter().map(|path| (path, false)).chain(own.iter().flatten().map(|path| (path, true)));
    let looks = Vec::from_iter(paths.map(|(path, always)| (path, always, queries.resolve(path))));

    let mut hidden = Vec::new();
    for (path, always, look) in looks {
        // What the user cannot reach, neither can a check.
        let Some(real) = needed(path, unless(ReadFailure::PermissionDenied, look))? else {
            continue;
        };
        if real.path == top || real.path == "/" {
            let fix = "hide a part of it, or move the project";
            return Err(Error::new(path, "to hide it would hide the whole project", fix));
        }
        // A link to /dev/null is a common way to turn such a file off.
        if always || real.kind != FileKind::Missing && real.path != "/dev/null" {
            hidden.push(real.path.clone());
        }
    }
    Ok(hidden)
}

pub fn unless<T>(harmless: ReadFailure, fact: Fact<T>) -> Fact<Option<T>> {
    match fact {
        Err(NoFact::Failed(failure)) if failure == harmless => Ok(None),
        fact => fact.map(Some),
    }
}
