//! A project with one check, a home folder beside it, and a user on a machine.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::machine::Machine;
use crate::support::{BINARY, Ran, Scratch};

pub const CONFINED: &[Machine] = &[Machine::Whole, Machine::Container];
pub const ALL: &[Machine] =
    &[Machine::Bare, Machine::Whole, Machine::Container, Machine::OldContainer];
pub const SOURCE: &str = "the source\n";
const NOBODY: u32 = 65534;

/// By its descriptor, since another user may not be able to reach its folder.
static HOLDSHORT: LazyLock<File> = LazyLock::new(|| File::open(BINARY).unwrap());
static PROBE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/confine/probe.rs");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "-Awarnings", "-Cstrip=symbols", source, "--out-dir"]);
    assert!(rustc.arg(folder.path()).status().unwrap().success());
    let probe = Path::new(env!("CARGO_TARGET_TMPDIR")).join("probe");
    fs::rename(folder.path().join("probe"), &probe).unwrap();
    probe
});

pub struct Site {
    pub scratch: Scratch,
    pub machine: Machine,
    /// Nothing for the user who runs the tests.
    user: Option<u32>,
    /// Where Holdshort is run.
    pub project: &'static str,
    pub variables: Vec<(&'static str, String)>,
    /// Merged into the policy.
    pub policy: Value,
}

/// Runs `test` on each machine that this one can be. Root runs it as an unprivileged user too.
pub fn on(machines: &[Machine], test: impl Fn(&mut Site)) {
    let other = rustix::process::geteuid().is_root().then_some(Some(NOBODY));
    for &machine in machines {
        for user in [None].into_iter().chain(other.filter(|_| machine != Machine::OldContainer)) {
            let (scratch, variables) = (Scratch::new(), Vec::new());
            let mut site =
                Site { scratch, machine, user, project: "project", variables, policy: json!({}) };
            site.scratch.write("project/src/a", SOURCE).write("project/.gitignore", "out\n*.tmp\n");
            site.scratch.write("home/notes", "");
            site.shell("git init -q");
            if machine.is_here(site.command("unshare")) {
                println!("on {machine:?}, as {user:?}");
                test(&mut site);
            }
        }
    }
}

impl Site {
    pub fn path(&self, name: &str) -> String {
        self.scratch.path(name).to_str().unwrap().to_owned()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.scratch.path(name).symlink_metadata().is_ok()
    }

    pub fn is_isolated(&self) -> bool {
        self.machine == Machine::Whole
    }

    pub fn is_root(&self) -> bool {
        self.user.is_none() && rustix::process::geteuid().is_root()
    }

    pub fn is_bare(&self) -> bool {
        self.machine == Machine::Bare
    }

    /// Puts `probe` on PATH. A copy made by this process could be open in another test's fork.
    pub fn with_probe(&self) {
        fs::create_dir_all(self.path("bin")).unwrap();
        assert!(Command::new("cp").arg(&*PROBE).arg(self.path("bin")).status().unwrap().success());
    }

    /// Runs as the user, who is first given every file.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:/usr/local/bin:/usr/bin:/bin", self.path("bin"));
        command.env_clear().env("HOME", self.path("home")).env("PATH", path);
        command
            .envs(self.variables.clone())
            .current_dir(self.path(self.project))
            .stdin(Stdio::null());
        if let Some(user) = self.user {
            let mut chown = Command::new("chown");
            chown.args(["-hR", "--from=0", &format!("{user}:{user}")]).arg(self.scratch.root());
            assert!(chown.status().unwrap().success());
            command.uid(user).gid(user);
        }
        command
    }

    /// Outside any confinement.
    #[track_caller]
    pub fn shell(&self, script: &str) {
        let ran = Ran::from(self.command("sh").args(["-ec", script]).output().unwrap());
        assert_eq!(ran.status, 0, "{ran:?}");
    }

    pub fn holdshort(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(&format!("/proc/self/fd/{}", HOLDSHORT.as_raw_fd()));
        self.machine.limit(command.args(arguments));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.machine.run(self.holdshort(arguments))
    }

    pub fn write_policy(&self, script: &str) {
        let check = json!({"id": "it", "argv": ["sh", "-c", script]});
        let mut policy =
            json!({"format_version": 3, "kind": "check-policy", "scope": "git", "checks": [check]});
        policy.as_object_mut().unwrap().extend(self.policy.as_object().unwrap().clone());
        self.scratch.write_json(&format!("{}/.agentic/checks.json", self.project), &policy);
    }

    #[track_caller]
    pub fn trust(&self, script: &str) {
        self.write_policy(script);
        let ran =
            self.run(&["trust", "--yes", "--unconfined"][..if self.is_bare() { 3 } else { 2 }]);
        assert_eq!(ran.status, 0, "{ran:?}");
    }

    /// The check's output is on stderr.
    #[track_caller]
    pub fn verify(&self, script: &str) -> Ran {
        self.trust(script);
        self.run(&["verify", "--force", "--show-output", "--format", "json"])
    }

    #[track_caller]
    pub fn passes(&self, script: &str) -> Ran {
        let ran = self.verify(script);
        assert_eq!(ran.status, 0, "{ran:?}");
        assert_eq!(ran.json()["checks"][0]["confinement"], self.machine.level());
        ran
    }

    /// Makes the attempts in one check, and asserts which of them work.
    #[track_caller]
    pub fn assert_works(&self, attempts: &[(&str, bool)]) -> Ran {
        let each = attempts.iter().enumerate().map(|(index, (attempt, _))| {
            format!("if ({attempt}); then echo attempt {index} true; else echo attempt {index} false; fi; ")
        });
        let ran = self.verify(&String::from_iter(each));
        for (index, (attempt, works)) in attempts.iter().enumerate() {
            let line = format!("attempt {index} {works}\n");
            assert!(ran.stderr.contains(&line), "expected {works} of `{attempt}`: {ran:?}");
        }
        ran
    }
}

#[track_caller]
pub fn assert_says(ran: &Ran, status: i32, words: &[&str]) {
    assert_eq!(ran.status, status, "{ran:?}");
    for words in words {
        assert!(
            ran.stdout.contains(words) || ran.stderr.contains(words),
            "no {words:?} in {ran:?}"
        );
    }
}
