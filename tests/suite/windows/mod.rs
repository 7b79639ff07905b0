//! What only Windows does. These run under Wine too, so they use neither git nor links.
#![cfg(windows)]

mod checks;
mod commands;

use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

/// The home folder is `me`, and the project is `me/app`.
struct Machine(Scratch);

impl Machine {
    fn new() -> Self {
        let machine = Self(Scratch::new());
        machine.0.write("me/.ssh/id_ed25519", "key").write("me/diary.txt", "text");
        machine.write("src/a.txt", "good");
        machine
    }

    fn write(&self, name: &str, content: &str) -> &Self {
        self.0.write(&format!("me/app/{name}"), content);
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path("me/app").join(name)).unwrap()
    }

    /// As in `C:\scratch\me`, with no short name in it.
    fn home(&self) -> String {
        let real = self.0.path("me").canonicalize().unwrap();
        real.to_str().unwrap().trim_start_matches(r"\\?\").to_owned()
    }

    fn project(&self) -> String {
        self.home() + r"\app"
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.0.command(arguments);
        command.current_dir(self.project()).env("USERPROFILE", self.home());
        for name in ["HOME", "PWD", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_PROJECT_DIR"] {
            command.env_remove(name);
        }
        let path = format!(r"{}\bin;{}", self.home(), env::var("PATH").unwrap());
        command.env("PATH", path).env("APPDATA", self.home() + r"\AppData\Roaming");
        command
    }

    #[track_caller]
    fn says(&self, status: i32, arguments: &[&str], words: &str) -> &Self {
        let ran = Ran::from(self.command(arguments).output().unwrap());
        let said = ran.stdout + &ran.stderr;
        assert!(
            ran.status == status && said.contains(words),
            "{arguments:?}: {}: {said}",
            ran.status
        );
        self
    }

    /// Trusts a policy with this one check, over `src`.
    #[track_caller]
    fn check(&self, check: Value) -> &Self {
        let policy = json!({"format_version": 3, "kind": "check-policy", "inputs": ["src"], "checks": [check]});
        self.write(".agentic/checks.json", &policy.to_string());
        self.says(0, &["trust", "--yes", "--unconfined"], "")
    }

    fn hook(&self, mut event: Value) -> Ran {
        (event["cwd"], event["session_id"]) = (self.project().into(), "s".into());
        let mut command = self.command(&["hook", "claude"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }
}
