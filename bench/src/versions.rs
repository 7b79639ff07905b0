//! Two builds side by side, on the calls whose time is mostly start-up, and on a batch.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::commands::{self, STRING, at_home};
use crate::race::{Runner, race};
use crate::{decisions, hooks, recorded};

const ROUNDS: usize = 1_000;

/// Each ratio is to `old`. It runs twice, and its ratio to itself shows the noise.
pub fn compare(old: &Path, new: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path().canonicalize()?;
    let [mut hook, mut evicted, mut decide, mut route_check] = [(); 4].map(|()| Vec::new());
    for (label, folder, built) in [("old", "a", old), ("new", "b", new), ("old again", "c", old)] {
        // Each gets a project as its own `init` leaves it. It is copied too, because the page cache
        // holds a file that a linker wrote in another way than one that was installed.
        let folder = scratch.join(folder);
        let binary = &folder.join("holdshort");
        let home = &folder.join("me");
        let project = &home.join("app");
        fs::create_dir_all(project)?;
        fs::copy(built, binary)?;
        hooks::initialise(binary, home)?;
        fs::write(project.join("50.json"), commands::rules(50))?;
        decisions::write_as_a_user(binary, project)?;

        let runner = |arguments: &[&str], proof| {
            let runner = Runner::new(label, binary, arguments, project, proof)?;
            Some(runner.with(|command| _ = at_home(command, home)))
        };
        hook.push(hooks::shell_call(label, binary, home));
        let later = &folder.join("later/me");
        let read_back = hooks::evicted(built, later)?;
        hooks::initialise(&read_back, later)?;
        if evicted.is_empty() {
            evicted.push(hooks::only_starting(later));
        }
        evicted.push(hooks::shell_call(label, &read_back, later));
        decide.push(runner(&["decide", "--rules", "50.json", STRING], "allow"));
        route_check.push(runner(
            &["route-check", "direct", "policy.json", "request.json"],
            "policy-allow",
        ));
    }
    race("One hook call", ROUNDS, hook)?;
    race("The same, once the binary has been evicted and read back", ROUNDS, evicted)?;
    race("One `decide`, with 50 patterns", ROUNDS, decide)?;
    race("One route check, over 32 rules", ROUNDS, route_check)?;
    let home = &scratch.join("a/me");
    let Some(commands) = recorded::commands(home)? else { return Ok(()) };
    let [old, new] = ["a", "b"].map(|folder| scratch.join(folder).join("holdshort"));
    recorded::time(&[("old", &old), ("new", &new)], home, &commands)
}
