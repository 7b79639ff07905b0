//! Command rules: one `decide`, a batch of recorded commands, and the share of those that is allowed.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::race::{Runner, race};
use crate::recorded;

pub const STRING: &str = "git status --short && grep -rn main src | head -20";

pub fn rules(patterns: usize) -> String {
    let some = |pattern: fn(usize) -> String| Vec::from_iter((0..patterns / 2).map(pattern));
    let rules = json!({
        "format_version": 1, "kind": "command-rules",
        "presets": ["read", "build", "edit", "commit", "github"],
        "allow": some(|it| format!("tool{it} run *")),
        "deny": some(|it| format!("git task{it} * --force *")),
    });
    rules.to_string()
}

pub fn measure(binary: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let home = &scratch.path().canonicalize()?.join("me");
    let project = &home.join("app");
    fs::create_dir_all(project.join("src"))?;
    ensure!(Command::new("git").args(["init", "-q"]).current_dir(project).status()?.success());
    for patterns in [50, 5_000] {
        fs::write(project.join(format!("{patterns}.json")), rules(patterns))?;
    }
    let decide = |label: &str, rules: &str| {
        Runner::new(label, binary, ["decide", "--rules", rules, STRING], project, "allow")
    };
    let own = [
        Runner::new("true", "true", [""; 0], project, ""),
        decide("decide, 50 patterns", "50.json"),
        decide("decide, 5,000 patterns", "5000.json"),
    ];
    let runners = own.map(|it| Some(it?.with(|it| _ = at_home(it, home))));
    race("One shell string under all presets, whole process", 300, runners)?;
    let Some(commands) = recorded::commands(home)? else { return Ok(()) };
    recorded::time(&[("decide --batch", binary)], home, &commands)?;
    println!("\nThe share of them that is allowed");
    for (label, options) in [("all presets", &[][..]), ("with the sandbox", &["--sandbox"])] {
        recorded::print_share(
            label,
            recorded::allowed(binary, home, &commands, options)?,
            &commands,
        );
    }
    Ok(())
}

/// Starts a judge in the scratch project, where none of the user's settings reach it.
pub fn at_home<'c>(judge: &'c mut Command, home: &Path) -> &'c mut Command {
    judge.current_dir(home.join("app")).env_clear().env("HOME", home).env("PATH", "/usr/bin:/bin")
}
