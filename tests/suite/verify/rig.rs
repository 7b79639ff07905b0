//! A repository, and a user with a HOME of their own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::execution::pty::PATIENCE;
use crate::support::{BINARY, Ran, Scratch};

pub const POLICY: &str = ".agentic/checks.json";
/// Passes unless `src/a` says `bad`.
pub const TEST: &str = "echo looking; ! grep bad src/a";
/// Says that it has started, and goes on when the test says so.
pub const PAUSE: &str = "touch out/started; until [ -e out/go ]; do sleep 0.02; done";

pub struct Rig {
    pub scratch: Scratch,
    /// Where commands run, and where paths count from.
    pub folder: PathBuf,
    pub env: Vec<(String, String)>,
}

pub fn check(id: &str, script: &str) -> Value {
    json!({"id": id, "argv": ["sh", "-c", script]})
}

/// Checks may write `out`, which git ignores.
pub fn policy(checks: &[Value]) -> Value {
    json!({"format_version": 3, "kind": "check-policy", "scope": "git", "checks": checks, "confine": {"keep": ["out"]}})
}

pub fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

impl Rig {
    /// One commit, and no policy.
    pub fn bare() -> Self {
        let scratch = Scratch::new();
        scratch.write("home/.gitconfig", "[user]\nname = t\nemail = t@example.com\n");
        let env = [("HOME", scratch.path("home").display().to_string()), ("PATH", path())];
        let env = env.map(|(name, value)| (name.to_owned(), value)).into();
        let rig = Self { folder: scratch.path("app"), scratch, env };
        rig.write("src/a", "good\n").write(".gitignore", "out\n.venv\nnode_modules\n");
        rig.sh("mkdir out && git init -q").commit();
        rig
    }

    /// With this policy, committed and trusted.
    pub fn with(policy: &Value) -> Self {
        let rig = Self::bare();
        rig.trust(policy).commit();
        rig
    }

    pub fn new() -> Self {
        Self::with(&policy(&[check("test", TEST)]))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn state(&self, name: &str) -> PathBuf {
        self.scratch.path("home/.local/state/holdshort").join(name)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.push((name.to_owned(), value.to_owned()));
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn script(&self, name: &str, content: &str) -> &Self {
        self.write(name, content);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn trust(&self, policy: &Value) -> &Self {
        self.write(POLICY, serde_json::to_string_pretty(policy).unwrap());
        self.expect(0, &["trust", "--yes", "--unconfined"]);
        self
    }

    pub fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder).stdin(Stdio::null());
        command.env_clear().envs(self.env.iter().cloned());
        command
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> &Self {
        let ran = Ran::from(self.program("sh", &["-ec", script]).output().unwrap());
        assert_eq!(ran.status, 0, "{script}: {ran:?}");
        self
    }

    #[track_caller]
    pub fn commit(&self) -> &Self {
        self.sh("git add -A && git commit -q --allow-empty -m change")
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.program(BINARY, arguments).output().unwrap().into()
    }

    pub fn spawn(&self, arguments: &[&str]) -> Child {
        let mut command = self.program(BINARY, arguments);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Both streams of a command that exits with `status`.
    #[track_caller]
    pub fn expect(&self, status: i32, arguments: &[&str]) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.status, status, "{arguments:?}: {}{}", ran.stdout, ran.stderr);
        ran.stdout + &ran.stderr
    }

    #[track_caller]
    pub fn says(&self, status: i32, arguments: &[&str], words: &str) -> &Self {
        let said = self.expect(status, arguments);
        assert!(said.contains(words), "{words:?} is not in: {said}");
        self
    }

    /// The ids of the checks that `verify` ran.
    #[track_caller]
    pub fn ran(&self, arguments: &[&str]) -> Vec<String> {
        ran(&self.run(&[&["verify", "--format", "json"], arguments].concat()))
    }

    /// Runs `verify`, and does `meanwhile` while a check stands at [`PAUSE`].
    pub fn during_a_run(&self, meanwhile: impl FnOnce(&Child)) -> Ran {
        self.sh("rm -f out/started out/go");
        let child = self.spawn(&["verify", "--force"]);
        self.wait_for("out/started");
        meanwhile(&child);
        self.write("out/go", "");
        child.wait_with_output().unwrap().into()
    }

    pub fn wait_for(&self, name: &str) {
        let started = Instant::now();
        while !self.path(name).exists() {
            assert!(started.elapsed() < PATIENCE, "{name} never came");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

#[track_caller]
pub fn ran(verify: &Ran) -> Vec<String> {
    let checks = verify.json()["checks"].as_array().unwrap().clone();
    let ran = checks.iter().filter(|check| check["ran"] == true);
    ran.map(|check| check["id"].as_str().unwrap().to_owned()).collect()
}

/// The system's folders alone, and the binary's.
pub fn path() -> String {
    let own = std::path::Path::new(BINARY).parent().unwrap().display();
    format!("{own}:/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin")
}
