//! What a check must not see. Every path that this returns is real.

use super::bounds::{LINUX, Subject, found};
use crate::base::error::Error;
use crate::base::path::{self, contains, join};
use crate::io::folders;
use crate::io::queries::{Fact, NoFact, Queries};
use crate::io::session::needed;
use crate::project::checkout::Checkout;
use crate::protected::{CREDENTIAL_STORES, CREDENTIAL_VARIABLES, SYSTEM_SECRETS};
use crate::wit::queries::FileKind;
use crate::wit::types::ReadFailure;

/// Each names a socket, perhaps after `unix://`.
const AGENTS: [&str; 3] = ["SSH_AUTH_SOCK", "DOCKER_HOST", "CONTAINER_HOST"];
const MAX_WORKTREES: u32 = 10_000;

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

/// The repository's other working trees.
pub fn checkouts(queries: &Queries<'_>, subject: &Subject<'_>) -> Result<Vec<String>, Error> {
    let Some(ours) = subject.checkout else { return Ok(Vec::new()) };
    let folder = join(&ours.common, "worktrees");
    let names = unless(ReadFailure::NotFound, queries.list(&folder, MAX_WORKTREES));
    let names = needed(&folder, names)?.unwrap_or_default();
    let linked = names.iter().filter(|child| child.kind == FileKind::Directory);
    let linked = linked
        .filter_map(|child| Checkout::linked(queries, LINUX, &join(&folder, &child.name)).ok()?);
    let home = folders::home(queries, LINUX).ok().flatten().and_then(|home| found(queries, &home));
    // Anyone who can write `.git` can list a folder there. It must not take inputs out of sight.
    let is_other = |top: &&str| {
        *top != ours.top.as_str()
            && *top != subject.top
            && !subject.has_inputs_in(top)
            && !home.is_some_and(|home| contains(top, &home.path))
    };
    Ok(linked.chain(ours.main.as_deref()).filter(is_other).map(str::to_owned).collect())
}

fn unless<T>(harmless: ReadFailure, fact: Fact<T>) -> Fact<Option<T>> {
    match fact {
        Err(NoFact::Failed(failure)) if failure == harmless => Ok(None),
        fact => fact.map(Some),
    }
}
