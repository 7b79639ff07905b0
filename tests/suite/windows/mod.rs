//! What only Windows does. These run under Wine too, so they use neither git nor links.
#![cfg(windows)]

mod checks;
mod commands;
mod edits;
mod gate;
mod undo;

use std::fs::File;
use std::io::Write;
use std::os::windows::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

const RULES: &str = r#"{"format_version": 1, "kind": "command-rules",
    "presets": ["read", "edit", "build"], "deny": ["npm publish *"]}"#;

fn guarded() -> Machine {
    let machine = Machine::new();
    machine.write(".agentic/rules.json", RULES).says(0, &["trust", "--yes"], "");
    machine
}

/// The home folder is `me`, and the project is `me/app`.
struct Machine(Scratch);

impl Machine {
    fn new() -> Self {
        let machine = Self(Scratch::new());
        machine.0.write("me/.ssh/id_ed25519", "key").write("me/diary.txt", "text");
        machine.write("src/a.txt", "good");
        machine
    }

    /// In the form that Windows takes literally, at any length.
    fn path(&self, name: &str) -> PathBuf {
        self.0.root().canonicalize().unwrap().join("me/app").join(name)
    }

    fn write(&self, name: &str, content: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn remove(&self, name: &str) -> &Self {
        fs::remove_file(self.path(name)).unwrap();
        self
    }

    fn set_read_only(&self, name: &str, is_read_only: bool) -> &Self {
        let mut permissions = fs::metadata(self.path(name)).unwrap().permissions();
        permissions.set_readonly(is_read_only);
        fs::set_permissions(self.path(name), permissions).unwrap();
        self
    }

    /// Opens a file, and lets others do only what `shared` says.
    fn hold(&self, name: &str, shared: u32) -> File {
        File::options().read(true).share_mode(shared).open(self.path(name)).unwrap()
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap);
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.file_name().display().to_string()));
        names.sort();
        names
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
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

    /// Begins a turn.
    #[track_caller]
    fn prompt(&self) -> &Self {
        let ran = self.hook(json!({"hook_event_name": "UserPromptSubmit", "prompt": "work"}));
        assert_eq!(ran, Ran { status: 0, stdout: String::new(), stderr: String::new() });
        self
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
