//! Counting what became of the strings, so that a comparison cannot drift into testing nothing.

use std::collections::BTreeMap;
use std::fmt;

use super::Effects;
use super::world::World;

const SHOWN_FAULTS: usize = 25;

#[derive(Default)]
pub struct Tally {
    pub strings: u64,
    pub faults: Vec<String>,
    outcomes: BTreeMap<&'static str, u64>,
}

impl Tally {
    pub fn count(&mut self, outcome: &'static str, happened: bool) {
        if happened {
            *self.outcomes.entry(outcome).or_default() += 1;
        }
    }

    /// For a string that is not opaque, and its effects in one shell or several.
    pub fn count_read(&mut self, world: &World, is_allowed: bool, runs: &[Effects]) {
        let started = || runs.iter().flat_map(|effects| &effects.started);
        let written = || runs.iter().flat_map(|effects| &effects.written);
        let (starts, writes) = (started().next().is_some(), written().next().is_some());
        self.count("allowed", is_allowed);
        self.count("allowed, and started a program", is_allowed && starts);
        self.count("allowed, and wrote a file", is_allowed && writes);
        self.count("read", true);
        self.count("read, and started a program", starts);
        self.count(
            "read, and started a program elsewhere",
            started().any(|one| one.directory != world.project),
        );
        self.count(
            "read, and started the denied program",
            started().any(|one| one.argv[0] == "wipe"),
        );
        self.count(
            "read, and wrote where it may not",
            written().any(|path| !world.may_write(path)),
        );
    }

    pub fn add(&mut self, mut other: Self) {
        self.strings += other.strings;
        self.faults.append(&mut other.faults);
        for (outcome, count) in other.outcomes {
            *self.outcomes.entry(outcome).or_default() += count;
        }
    }

    /// There is no fault, and each outcome occurred at least so often in a thousand strings.
    pub fn assert_sound(&self, floors: &[(&str, u64)]) {
        assert!(self.faults.is_empty(), "{self}");
        for (outcome, floor) in floors {
            let count = self.outcomes.get(outcome).copied().unwrap_or(0);
            assert!(count >= floor * self.strings / 1_000, "too few were {outcome}: {self}");
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{} strings, {} faults", self.strings, self.faults.len())?;
        for (outcome, count) in &self.outcomes {
            let share = 100.0 * *count as f64 / self.strings as f64;
            writeln!(out, "{count:>10} {share:>5.1}%  {outcome}")?;
        }
        let mut faults = Vec::from_iter(&self.faults);
        faults.sort_by_key(|fault| fault.len());
        faults.iter().take(SHOWN_FAULTS).try_for_each(|fault| writeln!(out, "{fault}"))
    }
}
