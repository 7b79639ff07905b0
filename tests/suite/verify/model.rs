//! `status` against a model that knows only file names, contents and what ran on them.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::json;

use super::rig::{Rig, check, policy, with};
use crate::model::cases::{Draw, setting};

/// These two decide the outcomes, and are always tracked.
const JUDGED: [&str; 2] = ["src/a", "web/a"];
const OTHERS: [&str; 5] = ["src/b", "web/b", "web/deep/c", "notes", "web/.env"];
/// Of different lengths, so that no run waits for a new second.
const TEXTS: [&str; 4] = ["good\n", "better\n", "bad\n", "bad\n"];
const CHECKS: [(&str, &str); 2] = [("all", ""), ("web", "web/")];

/// Each file's text, and whether it is executable.
type Tree = BTreeMap<String, (String, bool)>;

/// A check, its inputs, and its ignored files. A commit asks for a run that saw none at all.
type Key = (&'static str, Tree, Option<Tree>);

#[derive(Clone, Default)]
struct Files {
    on_disk: Tree,
    ignored: BTreeSet<&'static str>,
}

#[derive(Default)]
struct Model {
    files: Files,
    tracked: BTreeSet<String>,
    head: Tree,
    earlier: Vec<Files>,
    evidence: BTreeMap<Key, bool>,
}

impl Model {
    fn ignore_file(&self) -> String {
        self.files.ignored.iter().map(|path| format!("/{path}\n")).collect::<String>() + "out\n"
    }

    fn select(&self, untracked_counts: impl Fn(&str) -> bool) -> Tree {
        let mut tree = self.files.on_disk.clone();
        tree.retain(|path, _| {
            self.tracked.contains(path)
                || !self.files.ignored.contains(&**path) && untracked_counts(path)
        });
        tree.insert(".gitignore".into(), (self.ignore_file(), false));
        tree
    }

    fn inputs(&self) -> Tree {
        self.select(|path| !path.ends_with(".env"))
    }

    fn ignored(&self) -> Tree {
        let (inputs, mut tree) = (self.inputs(), self.files.on_disk.clone());
        tree.retain(|path, _| !inputs.contains_key(path));
        tree
    }

    fn keys(inputs: &Tree, ignored: Option<&Tree>) -> [Key; 2] {
        CHECKS.map(|(id, below)| {
            let mut own = inputs.clone();
            own.retain(|path, _| path.starts_with(below));
            // Every ignored file is `all`'s, and none lies among another narrow check's inputs.
            (id, own, ignored.cloned())
        })
    }

    fn states(&self, inputs: &Tree, ignored: Option<&Tree>) -> [&'static str; 2] {
        Self::keys(inputs, ignored).map(|key| match self.evidence.get(&key) {
            Some(true) => "passed",
            Some(false) => "failed",
            None => "stale",
        })
    }

    fn lay_out(&self, rig: &Rig, before: &Files) {
        for path in JUDGED.iter().chain(&OTHERS) {
            match self.files.on_disk.get(*path) {
                same if same == before.on_disk.get(*path) => {}
                Some((text, executable)) => {
                    rig.write(path, text)
                        .sh(&format!("chmod {} {path}", if *executable { 755 } else { 644 }));
                }
                None => std::fs::remove_file(rig.path(path)).unwrap(),
            }
        }
        rig.write(".gitignore", self.ignore_file());
    }

    fn commit(&mut self, rig: &Rig) {
        rig.commit();
        self.head = self.select(|_| true);
        self.tracked = self.head.keys().cloned().collect();
    }

    fn act(&mut self, rig: &Rig, rng: &mut Rng, is_first: bool) -> &'static str {
        let (mut before, other) = (self.files.clone(), rng.pick(&OTHERS));
        let on_disk = &mut self.files.on_disk;
        let action = rng.pick(&[
            "edit",
            "edit",
            "edit",
            "edit",
            "revert",
            "revert",
            "revert",
            "rename",
            "remove",
            "chmod",
            "ignore",
            "force-add",
            "commit",
            "commit",
            "verify",
            "verify",
            "verify",
        ]);
        // Later on, ignored files keep most runs from counting for a commit.
        let action = if is_first { "verify" } else { action };
        match action {
            "edit" => {
                let path = if rng.bool() { rng.pick(&JUDGED) } else { other };
                on_disk.entry(path.into()).or_default().0 = rng.pick(&TEXTS).into();
            }
            "revert" => {
                self.files = rng.pick(&self.earlier[self.earlier.len().saturating_sub(4)..])
            }
            "rename" => {
                let to = rng.pick(&OTHERS);
                if let Some(file) = on_disk.remove(other) {
                    on_disk.insert(to.into(), file);
                    rig.sh(&format!("mkdir -p web/deep; [ {other} = {to} ] || mv {other} {to}"));
                    before = self.files.clone();
                }
            }
            "remove" => drop(on_disk.remove(other)),
            "chmod" => on_disk.get_mut(rng.pick(&JUDGED)).unwrap().1 ^= true,
            "ignore" => self.files.ignored = &self.files.ignored ^ &BTreeSet::from([other]),
            "force-add" if on_disk.contains_key(other) => {
                rig.sh(&format!("git add -f {other}"));
                self.tracked.insert(other.into());
            }
            "commit" => self.commit(rig),
            "verify" => {
                let (inputs, ignored) = (self.inputs(), self.ignored());
                for (key, judged) in Self::keys(&inputs, Some(&ignored)).into_iter().zip(JUDGED) {
                    let passes = self.files.on_disk[judged].0 != "bad\n";
                    if ignored.is_empty() {
                        self.evidence.insert((key.0, key.1.clone(), None), passes);
                    }
                    self.evidence.insert(key, passes);
                }
                self.earlier.push(self.files.clone());
            }
            _ => {}
        }
        self.lay_out(rig, &before);
        action
    }
}

#[test]
fn status_agrees_with_the_model() {
    let mut rng = Rng::with_seed(setting("HOLDSHORT_MODEL_SEED", 1));
    let (rig, mut model) = (Rig::bare(), Model::default());
    model.files.on_disk = JUDGED.map(|path| (path.into(), (TEXTS[0].into(), false))).into();
    model.earlier.push(model.files.clone());
    model.lay_out(&rig, &Files::default());
    let web = with(check("web", "! grep bad web/a"), "inputs", json!(["web"]));
    model.commit(rig.trust(&policy(&[check("all", "! grep bad src/a"), web])));
    let mut seen = BTreeMap::<_, u32>::new();
    for step in 0..setting("HOLDSHORT_VERIFY_STEPS", 150) {
        let action = model.act(&rig, &mut rng, step == 0);
        let questions = [
            (&["verify"][..], model.inputs(), Some(model.ignored())),
            (&["status"], model.inputs(), Some(model.ignored())),
            (&["status", "--commit", "HEAD"], model.head.clone(), None),
        ];
        for (arguments, tree, ignored) in
            questions.into_iter().skip(usize::from(action != "verify"))
        {
            let ran = rig.run(&[arguments, &["--format", "json"]].concat());
            let (answer, expected) = (ran.json(), model.states(&tree, ignored.as_ref()));
            let states = [0, 1].map(|index| answer["checks"][index]["state"].as_str().unwrap());
            assert_eq!(states, expected, "step {step}, {action}, {arguments:?}: {answer}");
            assert_eq!(ran.status == 0, expected == ["passed"; 2]);
            *seen.entry((*arguments.last().unwrap(), expected[0])).or_default() += 1;
        }
    }
    println!("{seen:?}");
    for outcome in
        ["status", "HEAD"].iter().flat_map(|it| ["passed", "stale"].map(|state| (*it, state)))
    {
        assert!(seen.contains_key(&outcome), "no step ended in {outcome:?}: {seen:?}");
    }
    assert!(seen.contains_key(&("status", "failed")), "{seen:?}");
}
