//! A whole hook call, in a project as `init` leaves it: with trust, and the log.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::commands::{STRING, at_home};
use crate::race::{Runner, find, race};
use crate::recorded;

/// Other programs that judge shell strings in Claude Code's hook, each with its default settings.
const PEERS: [(&str, &[&str]); 2] = [("rippy", &["--mode", "claude"]), ("safe-chains", &[])];
const CLAUDE: &[&str] = &["hook", "claude"];
const ALLOWED: &str = r#""permissionDecision":"allow""#;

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

/// Claude Code's call before it runs a shell string in that project. It must be allowed.
pub fn shell_call(label: &str, binary: &Path, home: &Path) -> Option<Runner> {
    call(label, (binary, CLAUDE), home, &event(home, "Bash", json!({"command": STRING})), ALLOWED)
}

/// A copy of the binary that has left the page cache. The kernel reads it back in smaller pieces than
/// those in which it was written.
pub fn evicted(binary: &Path, home: &Path) -> Result<PathBuf> {
    let copy = home.with_file_name("evicted").join("holdshort");
    fs::create_dir_all(home.with_file_name("evicted"))?;
    fs::copy(binary, &copy)?;
    let file = File::open(&copy)?;
    file.sync_all()?;
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?;
    Ok(copy)
}

pub fn only_starting(home: &Path) -> Option<Runner> {
    let runner = Runner::new("true", "true", [""; 0], home, "")?;
    Some(runner.with(|command| _ = at_home(command, home)))
}

pub fn measure(binary: &Path, static_binary: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path().canonicalize()?;
    let mut runners = Vec::new();
    for (name, built) in [("hook", binary), ("static", static_binary)] {
        // A hook confines commands only for the program that `init` installed.
        let [home, later] =
            ["fresh", "later"].map(|state| scratch.join(name).join(state).join("me"));
        initialise(built, &home)?;
        let read_back = evicted(built, &later)?;
        initialise(&read_back, &later)?;
        let write = json!({"file_path": home.join("app/src/a"), "content": "a line\n".repeat(300)});
        if runners.is_empty() {
            runners.push(only_starting(&home));
        }
        runners.extend([
            shell_call(&format!("{name}, a shell string"), built, &home),
            shell_call(&format!("{name}, once read back"), &read_back, &later),
            call(
                &format!("{name}, a file to write"),
                (built, CLAUDE),
                &home,
                &event(&home, "Write", write),
                "",
            ),
        ]);
    }
    race("One hook call, whole process", 500, runners)
}

pub fn measure_peers(binary: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let home = &scratch.path().canonicalize()?.join("me");
    initialise(binary, home)?;
    let string = &event(home, "Bash", json!({"command": STRING}));
    let peers = PEERS
        .map(|(peer, arguments)| call(peer, (peer.as_ref(), arguments), home, string, ALLOWED));
    let own = [only_starting(home), shell_call("hook", binary, home)];
    race("One hook call beside its peers, whole process", 200, own.into_iter().chain(peers))
}

/// It starts each peer once for each command, which takes minutes.
pub fn measure_shares() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let home = &scratch.path().canonicalize()?.join("me");
    fs::create_dir_all(home.join("app/src"))?;
    ensure!(at_home(Command::new("git").args(["init", "-q"]), home).status()?.success());
    let Some(commands) = recorded::commands(home)? else { return Ok(()) };
    println!("\nThe share of the recorded commands that each peer allows");
    for (peer, arguments) in PEERS {
        let Some(program) = find(peer.as_ref()) else { continue };
        let mut allowed = 0;
        for command in &commands {
            fs::write(home.join("event"), event(home, "Bash", json!({"command": command})))?;
            let mut judge = Command::new(&program);
            at_home(&mut judge, home).args(arguments).stdin(File::open(home.join("event"))?);
            allowed +=
                usize::from(String::from_utf8_lossy(&judge.output()?.stdout).contains(ALLOWED));
        }
        recorded::print_share(peer, allowed, &commands);
    }
    Ok(())
}

fn event(home: &Path, tool: &str, input: Value) -> String {
    let event = json!({
        "session_id": "s", "cwd": home.join("app"), "permission_mode": "default",
        "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input,
    });
    event.to_string()
}

fn call(
    label: &str,
    (program, arguments): (&Path, &[&str]),
    home: &Path,
    event: &str,
    proof: &'static str,
) -> Option<Runner> {
    let project = &home.join("app");
    let runner = Runner::new(label, program, arguments, project, proof)?;
    let runner =
        runner.with(|command| _ = at_home(command, home).env("CLAUDE_PROJECT_DIR", project));
    fs::write(home.join(label), event).ok()?;
    Some(runner.with_input(home.join(label)))
}
