//! A whole hook call, in a project as `init` leaves it: with trust, and the log.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::commands::{STRING, at_home};
use crate::race::{Runner, race};

pub fn measure(binary: &Path, static_binary: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let home = &scratch.path().canonicalize()?.join("me");
    let project = &home.join("app");
    fs::create_dir_all(project.join("src"))?;
    fs::write(project.join("Makefile"), "test:\n\ttrue\n")?;
    let init = ["init", "--yes", "--agent", "claude"];
    for (program, arguments) in [(Path::new("git"), &["init", "-q"][..]), (binary, &init)] {
        ensure!(at_home(Command::new(program).args(arguments), home).output()?.status.success());
    }
    let hook = |label: &str, program: &Path, tool: &str, input, proof| {
        let event = json!({
            "session_id": "s", "cwd": project, "permission_mode": "default",
            "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input,
        });
        let runner = Runner::new(label, program, ["hook", "claude"], project, proof)?;
        let runner = runner.with(|it| _ = at_home(it, home).env("CLAUDE_PROJECT_DIR", project));
        fs::write(home.join(label), event.to_string()).ok()?;
        Some(runner.with_input(home.join(label)))
    };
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
