//! Random edits, prompts, stops and undos, against a model that knows only each file's text.

use std::collections::{BTreeMap, BTreeSet};

use super::{NAMES, Session, background, planning};

type Files = BTreeMap<&'static str, String>;

const STEPS: usize = 60;

#[derive(Debug, Default)]
struct Model {
    base: Files,
    /// The files when the session became idle.
    idle_at: Option<Files>,
    sent_back: Option<Files>,
    blocks: u8,
    was_told_old: bool,
}

fn failing(files: &Files) -> BTreeSet<&'static str> {
    NAMES
        .into_iter()
        .filter(|name| !files.get(name).is_some_and(|text| text.contains("good")))
        .collect()
}

fn files(session: &Session) -> Files {
    let read = |name| std::fs::read_to_string(session.path(&format!("src/{name}")));
    NAMES.into_iter().filter_map(|name| Some((name, read(name).ok()?))).collect()
}

impl Model {
    fn prompt(&mut self, now: &Files) {
        if let Some(idle_at) = self.idle_at.take() {
            for name in NAMES
                .into_iter()
                .filter(|name| self.base.get(name) == idle_at.get(name))
                .collect::<Vec<_>>()
            {
                self.base.remove(name);
                self.base.extend(now.get(name).map(|text| (name, text.clone())));
            }
        }
        (self.blocks, self.sent_back) = (0, None);
    }

    /// Whether the agent is sent back, and whether the user must be told if it is not.
    fn stop(&mut self, now: &Files) -> (bool, bool) {
        let is_changed = *now != self.base;
        let is_repeated = self.sent_back.as_ref() == Some(now);
        if is_changed && !is_repeated && self.blocks < 3 {
            let is_new = !failing(now).is_subset(&failing(&self.base));
            if is_new
                || !failing(now).is_empty() && !std::mem::replace(&mut self.was_told_old, true)
            {
                self.blocks += 1;
                self.sent_back = Some(now.clone());
                return (true, false);
            }
        }
        if is_repeated || self.blocks < 3 {
            self.base.clone_from(now);
        }
        self.idle_at = Some(now.clone());
        (false, is_changed && !failing(now).is_empty())
    }
}

/// `undo` must itself be undone without a loss. Half of the time it is then done again.
fn undo(session: &Session, keeps_it: bool) {
    let before = files(session);
    session.run(&["undo", "--yes"]);
    let undone = files(session);
    if undone == before {
        return;
    }
    let back = || {
        let listed = session.run(&["undo", "--list", "--format", "json"]).json();
        let saved =
            listed["checkpoints"].as_array().unwrap().iter().filter(|one| one["before"] == "undo");
        let newest = saved.max_by_key(|one| one["at_ms"].as_u64()).unwrap();
        session.expect(0, &["undo", newest["id"].as_str().unwrap(), "--yes"]);
    };
    back();
    assert_eq!(files(session), before);
    if keeps_it {
        back();
        assert_eq!(files(session), undone);
    }
}

#[test]
fn no_change_goes_unjudged_and_no_file_is_lost() {
    let seed = std::env::var("HOLDSHORT_MODEL_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let session = Session::new();
    let mut model = Model { base: files(&session), ..Model::default() };
    session.prompt();
    for step in 0..STEPS {
        let path = format!("src/{}", NAMES[random.usize(..NAMES.len())]);
        let is_idle = model.idle_at.is_some();
        let now = files(&session);
        match (random.u8(..12), is_idle) {
            (0..3, _) => _ = session.edit(&path, &format!("good {step}")),
            (3..5, _) => _ = session.edit(&path, &format!("bad {step}")),
            (5, false) => _ = session.sh(&format!("rm -f {path}")),
            (5..8, true) => undo(&session, random.bool()),
            (8.., true) | (6, false) => {
                session.prompt();
                model.prompt(&now);
            }
            (7, false) if random.bool() => {
                session.stop_with(background("subagent")).tells(&[]);
                session.says("<task-notification>");
            }
            (7, false) => {
                session.stop_with(planning()).tells(&[]);
                model.idle_at = Some(now);
            }
            (8.., false) => {
                let context = format!("seed {seed}, step {step}: {now:?} after {model:?}");
                let (answer, (is_block, is_told)) = (session.stop(), model.stop(&now));
                assert_eq!(answer.is_block, is_block, "{context}: {answer:?}");
                assert!(!is_told || !answer.text.is_empty(), "{context}");
                assert_eq!(files(&session), now, "{context}");
            }
        }
    }
}
