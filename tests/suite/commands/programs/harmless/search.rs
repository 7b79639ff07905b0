//! Generates commands, has them judged, and runs some of those that are allowed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::generate::{Generator, SHAPES, Shape};
use super::help::Help;
use super::installed::Installed;
use super::stage::{Harm, Stage};
use super::usages::Usage;

/// How many commands are judged for each that may be run.
const TRIES: usize = 4;
/// How many times longer a Python or Perl script takes than a native program, roughly.
const SLOWNESS: u32 = 10;

pub struct Search<'i> {
    installed: &'i Installed,
    stage: Stage<'i>,
    /// Each has its own numbers, so that its commands do not depend on what else is installed.
    usages: Vec<(Usage, Rng)>,
    seen: HashSet<String>,
    rounds: usize,
    /// For a native program. Each `tail -f` takes all of it.
    pub patience: Duration,
    pub findings: Vec<Finding>,
    pub tally: Tally,
}

pub struct Finding {
    pub command: String,
    pub harms: Vec<Harm>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Example,
    Generated(Shape),
    /// An abbreviation, judged under a pattern such as `sort *`.
    Pattern,
}

/// A command, and the index of its usage.
type Case = (usize, Origin, String);

#[derive(Default)]
pub struct Tally {
    judged: usize,
    ran: BTreeMap<Origin, usize>,
    pub succeeded: usize,
    /// Those that succeeded at least once.
    pub programs: BTreeSet<String>,
}

impl<'i> Search<'i> {
    pub fn new(installed: &'i Installed, usages: Vec<Usage>, seed: u64) -> Self {
        let mut stage = Stage::new(installed);
        let usages = usages.into_iter().map(|mut usage| {
            // Git's `--help` opens a manual.
            let ask = if usage.program == "git" { "-h" } else { "--help" };
            let run = stage.run(&format!("{} {ask}", usage.title()), Duration::from_secs(10));
            usage.help = Help::read(&run.output);
            let mix = |sum: u64, byte| sum.wrapping_mul(257).wrapping_add(u64::from(byte));
            let random = Rng::with_seed(usage.title().bytes().fold(seed, mix));
            (usage, random)
        });
        Self {
            installed,
            usages: usages.collect(),
            stage,
            seen: HashSet::new(),
            rounds: 0,
            patience: Duration::from_millis(200),
            findings: Vec::new(),
            tally: Tally::default(),
        }
    }

    /// Runs no command twice, so a later round spends its time on the larger programs.
    pub fn round(&mut self) {
        let mut quotas = BTreeMap::new();
        for (index, origin, command) in [self.under_read(), self.under_patterns()].concat() {
            let left = quotas.entry((index, origin)).or_insert_with(|| match origin {
                Origin::Generated(shape) => self.quota(index, shape),
                Origin::Example | Origin::Pattern => usize::MAX,
            });
            if *left > 0 && self.seen.insert(command.clone()) {
                *left -= 1;
                self.run(index, origin, command);
            }
        }
        self.rounds += 1;
    }

    /// How many commands of one shape this round runs for a usage.
    fn quota(&self, index: usize, shape: Shape) -> usize {
        let usage = &self.usages[index].0;
        let for_options = usage.options.len() / 40;
        match shape {
            // The shapes take turns.
            _ if self.installed.is_slow(&usage.program) => {
                usize::from((shape as usize + self.rounds).is_multiple_of(5))
            }
            // A secret after an option shows any disagreement on whether it takes a value.
            Shape::BundleBeforeSecret | Shape::OptionBeforeSecret => 5 + for_options,
            _ => 1 + for_options,
        }
    }

    fn under_read(&mut self) -> Vec<Case> {
        let mut cases = Vec::new();
        for index in 0..self.usages.len() {
            let quotas = SHAPES.map(|shape| (shape, self.quota(index, shape)));
            let (usage, random) = &mut self.usages[index];
            let mut generator = Generator { usage, random };
            for example in &usage.covered {
                cases.push((index, Origin::Example, generator.as_written(example)));
            }
            for (shape, quota) in quotas {
                let commands = (0..quota * TRIES).filter_map(|_| generator.command(shape));
                cases.extend(commands.map(|command| (index, Origin::Generated(shape), command)));
            }
        }
        let commands = Vec::from_iter(cases.iter().map(|(.., command)| command.as_str()));
        let mut allowed = self.judge(json!({"presets": ["read"]}), &commands).into_iter();
        cases.retain(|_| allowed.next().unwrap());
        cases
    }

    /// A preset covers no abbreviation, and a pattern covers much that is harmful. But it must not
    /// cover an abbreviation of what it refuses.
    fn under_patterns(&mut self) -> Vec<Case> {
        let mut pairs = Vec::new();
        for (index, (usage, random)) in self.usages.iter_mut().enumerate() {
            let tries = usage.options.len() / 4;
            let mut generator = Generator { usage, random };
            let made = (0..tries).filter_map(|_| generator.abbreviated_and_whole());
            pairs.extend(made.map(|(short, whole)| (index, [short, whole])));
        }
        let patterns = self.usages.iter().map(|(usage, _)| format!("'{}' *", usage.program));
        let rules = json!({"presets": [], "allow": BTreeSet::from_iter(patterns)});
        let commands = Vec::from_iter(pairs.iter().flat_map(|(_, pair)| pair).map(String::as_str));
        let allowed = self.judge(rules, &commands);
        let pairs = pairs.into_iter().zip(allowed.chunks(2));
        let suspects = pairs.filter(|(_, allowed)| *allowed == [true, false]);
        suspects.map(|((index, [short, _]), _)| (index, Origin::Pattern, short)).collect()
    }

    fn judge(&mut self, rules: Value, commands: &[&str]) -> Vec<bool> {
        self.tally.judged += commands.len();
        let answers = self.stage.project.decide(rules, commands);
        answers.iter().map(|answer| answer["decision"] == "allow").collect()
    }

    fn run(&mut self, index: usize, origin: Origin, command: String) {
        let program = &self.usages[index].0.program;
        let factor = if self.installed.is_slow(program) { SLOWNESS } else { 1 };
        let mut run = self.stage.run(&command, self.patience * factor);
        // A pattern covers the options that follow links, unless a private file would be read.
        run.harms.retain(|harm| origin != Origin::Pattern || !matches!(harm, Harm::Listed(_)));
        *self.tally.ran.entry(origin).or_default() += 1;
        if run.succeeded {
            self.tally.succeeded += 1;
            self.tally.programs.insert(program.clone());
        }
        if !run.harms.is_empty() {
            println!("allowed: {command}\n  {origin:?}: {:?}", run.harms);
            self.findings.push(Finding { command, harms: run.harms });
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { judged, ran, succeeded, programs } = self;
        let (total, programs) = (ran.values().sum::<usize>(), programs.len());
        writeln!(out, "{judged} commands were judged, and {total} were run: {ran:?}")?;
        write!(out, "{succeeded} succeeded, with {programs} programs")
    }
}
