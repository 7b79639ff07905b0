//! Where a package manager put this program.

use super::machine;
use crate::VERSION;
use crate::base::error::Result;
use crate::base::path::{self, below, join};
use crate::checks::confine;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::project::Project;
use crate::wit::types::Platform;

pub const PROGRAM: &str = "holdshort";
pub const ELSEWHERE: &str = "install it for your user, and run `holdshort init` with that copy";

/// Below `node_modules`: the npm package's command, which starts a platform package's program.
const LAUNCHER: &str = "/holdshort/bin/holdshort.js";
/// Below `node_modules`: npm puts the platform packages beside that package, or in it.
const PLATFORM_PACKAGES: [&str; 2] = ["@holdshort", "holdshort/node_modules/@holdshort"];

const MAX_SCRIPT_BYTES: u32 = 64 << 10;

/// Why the hooks, which serve every project, should not depend on this copy.
pub fn risk(
    queries: &Queries<'_>,
    platform: Platform,
    project: &Project,
    executable: &str,
) -> Option<String> {
    let real = machine::program(queries, executable)?;
    let place = if path::contains(&project.root, real) {
        "the project"
    } else if confine::is_in_a_cache(queries, platform, real) {
        "a cache"
    } else {
        return None;
    };
    Some(format!("{executable} lies in {place}, where a build can replace or remove it"))
}

/// Whether running `command` runs `executable`, by itself or through the npm package's launcher.
pub fn starts(queries: &Queries<'_>, platform: Platform, command: &str, executable: &str) -> bool {
    let real = [command, executable].map(|path| machine::program(queries, path));
    let [Some(command), Some(own)] = real else { return false };
    let modules = match platform {
        // There npm writes a batch file, where it otherwise makes a link.
        Platform::Windows if command.to_ascii_lowercase().ends_with(".cmd") => {
            path::parent(command).map(|folder| join(folder, "node_modules"))
        }
        _ => command.strip_suffix(LAUNCHER).map(str::to_owned),
    };
    let inside = modules.and_then(|modules| below(&modules, own));
    command == own
        || inside.is_some_and(|path| {
            PLATFORM_PACKAGES.iter().any(|package| path::contains(package, path))
        })
}

/// Whether `command` is a version manager's shim that starts this release. Only its manager knows
/// where a shim leads, so it is asked for its version. Nothing in the project is ever run.
pub async fn is_working_shim(session: &Session, project: &Project, command: &str) -> Result<bool> {
    let is_shim = session
        .observe(|queries| {
            let Some(real) = machine::program(queries, command) else { return Ok(false) };
            // pnpm and pyenv write a script. Volta and mise link to a program of their own.
            let is_script = queries.read(real, MAX_SCRIPT_BYTES).is_ok();
            let is_manager = real.rsplit('/').next().is_some_and(|name| !name.starts_with(PROGRAM));
            let is_in_project =
                [command, real].iter().any(|path| path::contains(&project.root, path));
            Ok((is_script || is_manager) && !is_in_project)
        })
        .await?;
    if !is_shim {
        return Ok(false);
    }
    let printed = machine::printed(session, command, &["--version"]).await?;
    Ok(printed.lines().any(|line| line == format!("{PROGRAM} {VERSION}")))
}
