//! Where a package manager put this program.

use super::machine;
use crate::checks::confine;
use crate::places::{self, below, join};
use crate::queries::Queries;
use crate::state::project::Project;
use crate::wit::types::Platform;

pub const ELSEWHERE: &str = "install it for your user, and run `holdshort init` with that copy";

/// Below `node_modules`: the npm package's command, which starts a platform package's program.
const LAUNCHER: &str = "/holdshort/bin/holdshort.js";
/// Below `node_modules`: npm puts the platform packages beside that package, or in it.
const PLATFORM_PACKAGES: [&str; 2] = ["@holdshort", "holdshort/node_modules/@holdshort"];

/// Why the hooks, which serve every project, should not depend on this copy.
pub fn risk(
    queries: &Queries<'_>,
    platform: Platform,
    project: &Project,
    executable: &str,
) -> Option<String> {
    let real = machine::program(queries, executable)?;
    let place = if places::holds(&project.top, real) {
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
    let real = [command, executable].map(|it| machine::program(queries, it));
    let [Some(command), Some(own)] = real else { return false };
    let modules = match platform {
        // There npm writes a batch file, where it otherwise makes a link.
        Platform::Windows if command.to_ascii_lowercase().ends_with(".cmd") => {
            places::parent(command).map(|it| join(it, "node_modules"))
        }
        _ => command.strip_suffix(LAUNCHER).map(str::to_owned),
    };
    let inside = modules.and_then(|it| below(&it, own));
    command == own
        || inside.is_some_and(|path| PLATFORM_PACKAGES.iter().any(|it| places::holds(it, path)))
}
