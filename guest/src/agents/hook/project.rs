//! Which project an event belongs to.

use super::Host;
use super::event::Event;
use crate::agents::adapters::StartFolder;
use crate::base::error::Error;
use crate::base::path::{self, join};
use crate::commands::shell_context::NotReady;
use crate::io::folders;
use crate::io::queries::Queries;
use crate::project::checkout::Checkout;
use crate::wit::hooks::HookFacts;
use crate::wit::queries::FileKind;

/// The folder that the agent was started in, or that folder of the worktree that it now works in.
/// Also says whether it is the second.
pub(super) fn folder(
    queries: &Queries<'_>,
    facts: &HookFacts,
    event: &Event,
    host: Host<'_>,
) -> Result<(String, bool), NotReady> {
    let platform = facts.platform;
    if host != Host::Program && !path::is_absolute(platform, &facts.directory) {
        let (cause, fix) = ("it has no full path in UTF-8", "go to one that exists");
        return Err(Error::new("the working directory", cause, fix).into());
    }
    if let Some(project) = host.project() {
        return Ok((project.to_owned(), false));
    }
    let absolute = |path: &str| {
        Some(path::with_slashes(platform, path)).filter(|path| path::is_absolute(platform, path))
    };
    let cwd = event.cwd.as_deref().and_then(absolute);
    let visited =
        cwd.as_deref().map(|cwd| Checkout::around(queries, platform, &queries.resolve(cwd)?.path));
    let variable =
        |name: &str| NotReady::unless(folders::folder_variable(queries, platform, name), name);
    let named = match event.caller.start_folder() {
        // Its variables are not the agent's. And the event's `cwd` goes wherever the agent does.
        _ if host != Host::Program => Some(facts.directory.clone()),
        StartFolder::Variable(name) => variable(name)?,
        StartFolder::Listed(_) => event.workspace.as_deref().and_then(absolute),
        StartFolder::OfTheHook => absolute(&facts.directory),
    };
    let Some(started) = named.or(cwd).or_else(|| absolute(&facts.directory)) else {
        let fix = "start the agent in a folder that exists";
        return Err(Error::new("the event", "it names no working directory", fix).into());
    };
    let started = NotReady::unless(queries.resolve(&started), &started)?.path.as_str();
    let own = NotReady::unless(Checkout::around(queries, platform, started), started)?;
    let (Some(own), Some(Ok(Some(visited)))) = (own, visited) else {
        return Ok((started.to_owned(), false));
    };
    if visited.main.is_none() || visited.common != own.common {
        return Ok((started.to_owned(), false));
    }
    let same = join(&visited.top, path::below(&own.top, started).unwrap_or_default());
    let same = NotReady::unless(queries.resolve(&same), &same)?;
    let is_there = same.kind == FileKind::Directory && path::contains(&visited.top, &same.path);
    let folder = if is_there { same.path.clone() } else { visited.top.to_string() };
    Ok((folder, visited.top != own.top))
}
