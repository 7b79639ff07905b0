//! Scratch folders, sample documents, and running the binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_holdshort");

pub struct Scratch {
    root: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        // Under `nohup`, children would inherit an ignored SIGHUP. A handler is not inherited.
        #[cfg(unix)]
        {
            static HANG_UP: std::sync::Once = std::sync::Once::new();
            HANG_UP.call_once(|| {
                drop(signal_hook::flag::register(libc::SIGHUP, std::sync::Arc::default()))
            });
        }
        let folder = TempDir::new().unwrap();
        // Windows would give a `\\?\` path, which no document may hold.
        let root =
            if cfg!(unix) { folder.path().canonicalize().unwrap() } else { folder.path().into() };
        Self { root, _folder: folder }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn write_json(&self, name: &str, value: &Value) -> &Self {
        self.write(name, serde_json::to_string_pretty(value).unwrap())
    }

    /// The binary, to run in this folder with no input.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments).current_dir(self.root()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    /// -1 after a signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("stdout is not JSON: {self:?}"))
    }

    /// Asserts a `checks` refusal whose message holds `words`.
    #[track_caller]
    pub fn assert_refused(&self, words: &str) {
        assert_eq!((self.status, self.stdout.as_str()), (2, ""), "{}", self.stderr);
        let diagnostic: Value = serde_json::from_str(&self.stderr).unwrap();
        assert_eq!(diagnostic["kind"], "diagnostic");
        let message = diagnostic["message"].as_str().unwrap();
        assert!(message.contains(words), "{words:?} is not in: {message}");
    }
}

pub fn action(executable: impl AsRef<Path>, cwd: &Path, args: &[&str]) -> Value {
    json!({"executable": executable.as_ref(), "cwd": cwd, "args": args, "env": {}})
}

pub fn request(action: &Value) -> Value {
    json!({"schemaVersion": 1, "action": action})
}

/// One rule, and `deny` by default.
pub fn policy(action: &Value, decision: &str) -> Value {
    json!({"schemaVersion": 2, "defaultDecision": "deny", "rules": [{"action": action, "decision": decision}]})
}

/// One required check, `unit`.
pub fn check_policy(format: u8, inputs: &[&str]) -> Value {
    json!({
        "format_version": format,
        "kind": "check-policy",
        "inputs": inputs,
        "checks": [{
            "id": "unit", "argv": ["sh", "-c", "true"], "cwd": ".", "required": true,
            "timeout_ms": 60000, "max_output_bytes": 65536
        }],
        "required_controls": [],
        "max_age_ms": 3600000
    })
}

/// The harness would swallow `eprintln!`.
#[cfg(unix)]
pub fn say_skipped(what: &str) {
    use std::io::Write;
    std::io::stderr().write_all(format!("skipped: {what}\n").as_bytes()).unwrap();
}
