//! A whole hook call, in a project as `init` leaves it: with trust, and the log.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::commands::{STRING, at_home};
use crate::race::{Runner, race};

/// Makes the project `app` in `home`.
pub fn initialise(binary: &Path, home: &Path) -> Result<()> {
    let project = home.join("app");
    fs::create_dir_all(project.join("src"))?;
    fs::write(project.join("Makefile"), "test:\n\ttrue\n")?;
    let init = ["init", "--yes", "--agent", "claude"];
    for (program, arguments) in [(Path::new("git"), &["init", "-q"][..]), (binary, &init)] {
        let output = at_home(Command::new(program).args(arguments), home).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    Ok(())
}

/// Claude Code's call before it uses `tool` in that project.
pub fn call(
    label: &str,
    binary: &Path,
    home: &Path,
    tool: &str,
    input: Value,
    proof: &'static str,
) -> Option<Runner> {
    let project = &home.join("app");
    let event = json!({
        "session_id": "s", "cwd": project, "permission_mode": "default",
        "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input,
    });
    let runner = Runner::new(label, binary, ["hook", "claude"], project, proof)?;
    let runner =
        runner.with(|command| _ = at_home(command, home).env("CLAUDE_PROJECT_DIR", project));
    fs::write(home.join(label), event.to_string()).ok()?;
    Some(runner.with_input(home.join(label)))
}

pub fn measure(binary: &Path, static_binary: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let home = &scratch.path().canonicalize()?.join("me");
    let project = &home.join("app");
    initialise(binary, home)?;
    let hook = |label, program, tool, input, proof| call(label, program, home, tool, input, proof);
    let write = json!({"file_path": project.join("src/a"), "content": "a line\n".repeat(300)});
    let runners = [
        Runner::new("true", "true", [""; 0], project, "")
            .map(|it| it.with(|it| _ = at_home(it, home))),
        hook("hook, a shell string", binary, "Bash", json!({"command": STRING}), "\"allow\""),
        hook("hook, a file to write", binary, "Write", write, ""),
        hook(
            "static, a shell string",
            static_binary,
            "Bash",
            json!({"command": STRING}),
            "\"allow\"",
        ),
    ];
    race("One hook call, whole process", 500, runners)
}
