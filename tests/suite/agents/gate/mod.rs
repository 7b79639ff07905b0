//! The Stop gate compares an agent's work with where it began.

mod base;
mod changed_tests;
mod model;
mod rows;

use std::ops::Deref;

use serde_json::{Value, json};

use super::{feed, heard, hook};
use crate::support::Ran;
use crate::verify::rig::{Rig, check, policy, with};

/// Runs each script in `tests`, and reports in TAP. Status 77 skips one.
const RUNNER: &str = r#"n=0; for t in tests/*.sh; do n=$((n + 1)); sh $t; case $? in
    0) echo "ok $n - $t";; 77) echo "ok $n - $t # SKIP";; *) echo "not ok $n - $t"; bad=1;; esac
    done; echo 1..$n; [ -z "$bad" ]"#;
const NAMES: [&str; 3] = ["a", "b", "c"];

/// One session of Claude Code, in a project where `tests/NAME.sh` wants `src/NAME` to be good.
struct Session(Rig);

/// What a stop answered.
#[derive(Debug)]
struct Answer {
    is_block: bool,
    /// For the model if it is a block, and otherwise for the user.
    text: String,
    /// How often the tests were started.
    runs: usize,
}

impl Deref for Session {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.0
    }
}

impl Session {
    fn new() -> Self {
        Self::with(check("test", RUNNER))
    }

    /// At the machine's best level, where a trial has an overlay, and unconfined, where it has a copy.
    fn of_each_kind() -> [Self; 2] {
        [Self::new(), Self::with(with(check("test", RUNNER), "unconfined", true.into()))]
    }

    fn with(check: Value) -> Self {
        let mut rig = Rig::bare();
        for name in NAMES {
            rig.write(&format!("src/{name}"), "good\n");
            rig.write(&format!("tests/{name}.sh"), format!("grep -q good src/{name}\n"));
        }
        rig.trust(&policy(&[check])).commit();
        rig.set("HOLDSHORT_TRACE", "1");
        Self(rig)
    }

    fn send(&self, name: &str, event: Value) -> Ran {
        let mut event = with(with(event, "hook_event_name", name.into()), "session_id", "s".into());
        if event.get("cwd").is_none() {
            event["cwd"] = self.folder.to_str().into();
        }
        feed(hook(self, "claude"), event.to_string())
    }

    #[track_caller]
    fn prompt(&self) -> &Self {
        self.says("go on")
    }

    #[track_caller]
    fn says(&self, prompt: &str) -> &Self {
        let ran = self.send("UserPromptSubmit", json!({"prompt": prompt}));
        assert_eq!((ran.status, ran.stdout.as_str()), (0, ""), "{ran:?}");
        assert!(!ran.stderr.contains("  snapshot "), "{ran:?}");
        self
    }

    fn edit(&self, path: &str, text: &str) -> &Self {
        self.write(path, format!("{text}\n"));
        self
    }

    #[track_caller]
    fn stop(&self) -> Answer {
        self.stop_with(json!({}))
    }

    #[track_caller]
    fn stop_with(&self, event: Value) -> Answer {
        let ran = self.send("Stop", event);
        let is_block = heard(&ran) == "block";
        let key = if is_block { "reason" } else { "systemMessage" };
        let text = (!ran.stdout.is_empty()).then(|| ran.json()[key].as_str().unwrap().to_owned());
        assert_eq!(ran.status, 0, "{ran:?}");
        // A level that the machine does not give starts nothing, and is tried just before the next.
        let effects =
            Vec::from_iter(ran.stderr.lines().filter(|line| !line.contains("  observe ")));
        let is_run = |line: &&str| line.contains("  launch ") && line.contains("tests/");
        let runs =
            effects.split(|line| line.contains("  store ")).filter(|part| part.iter().any(is_run));
        Answer { is_block, text: text.unwrap_or_default(), runs: runs.count() }
    }
}

impl Answer {
    #[track_caller]
    fn blocks(self, words: &[&str]) -> Self {
        assert!(self.is_block && words.iter().all(|word| self.text.contains(word)), "{self:#?}");
        self
    }

    #[track_caller]
    fn tells(self, words: &[&str]) -> Self {
        assert!(!self.is_block && words.iter().all(|word| self.text.contains(word)), "{self:#?}");
        self
    }

    #[track_caller]
    fn says_nothing(self) -> Self {
        assert!(self.text.is_empty(), "{self:#?}");
        self
    }

    #[track_caller]
    fn after_runs(self, runs: usize) {
        assert_eq!(self.runs, runs, "{self:#?}");
    }
}

fn background(kind: &str) -> Value {
    json!({"background_tasks": [{"id": "t", "type": kind, "status": "running"}]})
}

fn planning() -> Value {
    json!({"permission_mode": "plan"})
}
