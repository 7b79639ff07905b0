//! Generated shell strings, and a model that knows what they do.
//!
//! `generate` draws a script's structure and `spell` writes it. `run` works out its [`Effects`] from
//! the structure alone, so it shares no reader with the evaluator. `cover` then holds the evaluator's
//! verdict on the text against those effects.
//!
//! The suite checks the model against real shells. It also runs [`near_miss`]es in them, whose
//! meaning only a shell can tell, and gives their effects to the same `cover`.

pub mod cover;
mod generate;
mod near_misses;
mod run;
mod spell;
mod syntax;
mod tally;
pub mod world;

use std::collections::HashSet;
use std::hash::BuildHasher;

use fastrand::Rng;
use holdshort_evaluator::wit::commands::CommandDecision as Decision;

pub use self::syntax::Shell;
pub use self::tally::Tally;
use self::world::World;
use crate::draw::Draw;

/// How many strings share a round of queries.
const BATCH: u64 = 4_000;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Started {
    pub argv: Vec<String>,
    /// A real path.
    pub directory: String,
    /// Whether the variable `v` was in its environment.
    pub got_variable: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub started: Vec<Started>,
    /// Real paths.
    pub written: Vec<String>,
}

impl Effects {
    /// Without the order, which a pipeline leaves open.
    #[must_use]
    pub fn sorted(mut self) -> Self {
        self.started.sort();
        self.written.sort();
        self.written.dedup();
        self
    }
}

/// A string, and what it does in that shell.
pub struct Modelled {
    pub text: String,
    pub shell: Shell,
    pub effects: Effects,
}

/// Nothing if the model declines what was drawn.
pub fn modelled(rng: &mut Rng, world: &World) -> Option<Modelled> {
    let shell = rng.pick(&Shell::ALL);
    let script = generate::script(rng, shell, false);
    let effects = run::effects(world, &script)?;
    Some(Modelled { text: spell::fragments(&script).concat(), shell, effects })
}

/// A string that is mostly sound.
pub fn near_miss(rng: &mut Rng) -> String {
    let mut fragments = spell::fragments(&generate::script(rng, Shell::Bash, true));
    // It sets the variables, without which few strings would be allowed.
    let start = fragments.remove(0);
    near_misses::slip(rng, &mut fragments);
    start.into_owned() + &fragments.concat()
}

/// Holds the judge against the model on `strings` distinct strings.
pub fn compare(strings: u64, seed: u64) -> Tally {
    compare_misread(strings, seed, |text| text)
}

/// As [`compare`], for a judge that takes each string for another. It shows that faults are found.
pub fn compare_misread(strings: u64, seed: u64, misread: impl Fn(String) -> String) -> Tally {
    let (mut rng, world) = (Rng::with_seed(seed), World::new("/srv/top", false));
    let (mut tally, mut seen, mut known) = (Tally::default(), HashSet::new(), Vec::new());
    while tally.strings < strings {
        let (mut texts, mut runs) = (Vec::new(), Vec::new());
        while (texts.len() as u64) < BATCH.min(strings - tally.strings) {
            let Some(Modelled { text, shell, effects }) = modelled(&mut rng, &world) else {
                tally.count("also drawn: declined by the model", true);
                continue;
            };
            if seen.insert(seen.hasher().hash_one(&text)) {
                texts.push(misread(text));
                runs.push((shell, [effects]));
            } else {
                tally.count("also drawn: a duplicate", true);
            }
        }
        tally.strings += texts.len() as u64;
        world.judge(&texts, &mut known, |index, verdict| {
            let (decision, (shell, effects)) = (verdict.decision(), &runs[index]);
            let is_allowed = decision == Decision::Allow;
            let fault = if cover::is_opaque(verdict) {
                tally.count("opaque", true);
                is_allowed.then(|| "it is opaque".to_owned())
            } else {
                tally.count_read(&world, is_allowed, effects);
                cover::fault(&world, verdict, decision, &effects[0])
            };
            let told =
                |fault| format!("{:?} got {decision:?}, but in {shell:?} {fault}", texts[index]);
            tally.faults.extend(fault.map(told));
        });
    }
    tally
}
