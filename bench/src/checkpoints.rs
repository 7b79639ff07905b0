//! The hook at a prompt, which takes a checkpoint, beside `git status` in the same tree.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::race::{Runner, race};
use crate::status::{git_status, project, verified_store};

const HOOK: [&str; 2] = ["hook", "claude"];

pub fn measure(binary: &Path) -> Result<()> {
    [(1_000, "1,000"), (100_000, "100,000")]
        .into_iter()
        .try_for_each(|(files, in_words)| measure_tree(binary, files, in_words))
}

fn measure_tree(binary: &Path, files: usize, in_words: &str) -> Result<()> {
    let tree = project(files)?;
    let state = verified_store(binary, &tree)?;
    let variables = [("XDG_STATE_HOME", state.path()), ("CLAUDE_PROJECT_DIR", tree.path())];
    let event = state.path().join("event");
    let prompt = json!({
        "session_id": "s", "cwd": tree.path(), "hook_event_name": "UserPromptSubmit", "prompt": "go on",
    });
    fs::write(&event, prompt.to_string())?;
    let holdshort = |arguments: &[&str]| {
        let mut command = Command::new(binary);
        command.args(arguments).envs(variables).current_dir(tree.path());
        command
    };

    let started = Instant::now();
    let status = holdshort(&HOOK).stdin(File::open(&event)?).status()?;
    let first = started.elapsed();
    // A prompt is let through whatever fails, so only the list shows that the work was done.
    let listed = holdshort(&["undo", "--list"]).output()?;
    let is_listed = String::from_utf8_lossy(&listed.stdout).contains("claude's turn");
    ensure!(status.success() && is_listed, "the prompt left no checkpoint");
    Command::new("sync").status()?;

    let hook = Runner::new("hook, a prompt", binary, HOOK, tree.path(), "");
    let hook =
        hook.map(|hook| hook.with(|command| _ = command.envs(variables)).with_input(event.clone()));
    race(&format!("A checkpoint of {in_words} unchanged files"), 15, [git_status(&tree), hook])?;
    println!("  {:<28} {:>9.2} ms", "the first checkpoint", first.as_secs_f64() * 1e3);
    tree.print_memory_of("peak memory", binary, &HOOK, &variables, File::open(&event)?.into())
}
