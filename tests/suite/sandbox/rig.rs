//! A project with one commit and a sandbox, which is stopped however the test ends.

use std::ops::{Deref, DerefMut};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::confine::machine::Machine;
use crate::confine::site::{Site, on};
use crate::execution::pty::PATIENCE;
use crate::support::Ran;

pub struct Rig<'a>(&'a mut Site);

/// As the user who runs the tests and, if that is root, as an unprivileged one.
pub fn in_sandbox(test: impl Fn(&mut Rig<'_>)) {
    on(&[Machine::Whole], |site| {
        site.scratch.write("home/.gitconfig", "[user]\nname = t\nemail = t@example.com\n");
        site.shell("git add -A && git commit -qm first && git branch -M main");
        test(&mut Rig(site));
    });
}

#[track_caller]
pub fn eventually(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "never: {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

impl Rig<'_> {
    pub fn script(&self, script: &str) -> Command {
        self.holdshort(&["sandbox", "run", "--", "sh", "-c", script])
    }

    pub fn inside(&self, script: &str) -> Ran {
        self.script(script).output().unwrap().into()
    }

    /// What a script prints that must succeed, with no word from Holdshort.
    #[track_caller]
    pub fn prints(&self, script: &str) -> String {
        let ran = self.inside(&format!("set -e; {script}"));
        assert!(ran.status == 0 && !ran.stderr.contains("holdshort:"), "{script}: {ran:?}");
        ran.stdout
    }

    #[track_caller]
    pub fn outside(&self, script: &str) -> String {
        let ran = Ran::from(self.command("sh").args(["-ec", script]).output().unwrap());
        assert_eq!(ran.status, 0, "{script}: {ran:?}");
        ran.stdout
    }

    /// Makes the attempts in one command, and asserts which of them work.
    #[track_caller]
    pub fn attempts(&self, attempts: &[(&str, bool)]) {
        let each = attempts.iter().map(|(attempt, _)| {
            format!("if ({attempt}) >&2; then echo true; else echo false; fi\n")
        });
        let ran = self.inside(&String::from_iter(each));
        assert_eq!(ran.stdout.lines().count(), attempts.len(), "{ran:?}");
        for ((attempt, works), worked) in attempts.iter().zip(ran.stdout.lines()) {
            assert_eq!(worked, works.to_string(), "`{attempt}`: {}", ran.stderr);
        }
    }

    /// Starts a script, and returns once it runs.
    pub fn start(&self, script: &str) -> Child {
        let mut command = self.script(&format!("echo; {script}"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        child
    }

    /// Leaves a process behind that keeps waking, as most dev servers do.
    pub fn serve(&self) {
        self.prints("(while :; do sleep 0.02; done) > /dev/null 2>&1 &");
    }

    /// The user's own, which need no trust.
    pub fn rules(&self, rules: &Value) {
        let mut all = serde_json::json!({"format_version": 1, "kind": "command-rules"});
        all.as_object_mut().unwrap().extend(rules.as_object().unwrap().clone());
        self.scratch.write_json("home/.config/holdshort/rules.json", &all);
    }

    pub fn status(&self) -> Value {
        self.run(&["sandbox", "status", "--format", "json"]).json()
    }
}

impl Drop for Rig<'_> {
    fn drop(&mut self) {
        let _ = self.holdshort(&["sandbox", "stop"]).output();
    }
}

impl Deref for Rig<'_> {
    type Target = Site;

    fn deref(&self) -> &Site {
        self.0
    }
}

impl DerefMut for Rig<'_> {
    fn deref_mut(&mut self) -> &mut Site {
        self.0
    }
}
