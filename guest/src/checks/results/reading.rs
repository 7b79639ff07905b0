//! What one reader finds, and the helpers that the readers share.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A summary can claim any number.
const MAX_UNNAMED: u64 = 1_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    /// With those that are marked as expected to fail, or as still to be written.
    pub skipped: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    Skipped,
    /// Something went wrong that is no single test.
    Error,
}

#[derive(Default)]
pub struct Reading {
    /// The sum of the runner's own summaries.
    pub counts: Option<Counts>,
    pub names: Vec<(String, Outcome)>,
    /// The runner counted only its failures.
    pub is_partial: bool,
    /// Indices of lines.
    pub first_failure: Option<Range<usize>>,
}

impl Counts {
    /// From a summary such as `2 failed, 5 passed` or `2 failed | 5 passed (7)`.
    pub(super) fn in_summary(summary: &str) -> Option<Self> {
        let words = summary.split(|letter: char| !letter.is_ascii_alphanumeric());
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        let mut counts = None::<Self>;
        for (number, word) in words.iter().zip(words.iter().skip(1)) {
            let outcome = match *word {
                "passed" | "xpassed" => Outcome::Passed,
                "failed" | "error" | "errors" | "timed" | "exec" => Outcome::Failed,
                "skipped" | "ignored" | "xfailed" | "todo" => Outcome::Skipped,
                _ => continue,
            };
            if let Ok(number) = number.parse() {
                counts.get_or_insert_default().add(Self::of(outcome, number));
            }
        }
        counts
    }

    pub(super) fn of(outcome: Outcome, number: u64) -> Self {
        match outcome {
            Outcome::Passed => Self { passed: number, ..Self::default() },
            Outcome::Failed => Self { failed: number, ..Self::default() },
            Outcome::Skipped => Self { skipped: number, ..Self::default() },
            Outcome::Error => Self::default(),
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.passed = self.passed.saturating_add(other.passed);
        self.failed = self.failed.saturating_add(other.failed);
        self.skipped = self.skipped.saturating_add(other.skipped);
    }

    /// As in `2 failed, 5 passed`.
    pub fn phrase(self) -> Option<String> {
        let parts = [(self.failed, "failed"), (self.passed, "passed"), (self.skipped, "skipped")];
        let parts = parts.into_iter().filter(|(number, _)| *number > 0);
        let parts = Vec::from_iter(parts.map(|(number, word)| format!("{number} {word}")));
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

impl Reading {
    pub fn name(&mut self, name: impl Into<String>, outcome: Outcome) {
        self.names.push((name.into(), outcome));
    }

    pub fn count(&mut self, counts: Option<Counts>) {
        if let Some(counts) = counts {
            self.counts.get_or_insert_default().add(counts);
        }
    }

    /// A failure is described from the line `start` until one that `ends` it.
    pub fn failure_from(&mut self, lines: &[&str], start: usize, ends: impl Fn(&str) -> bool) {
        self.first_failure.get_or_insert_with(|| {
            let length = lines.iter().skip(start + 1).take_while(|line| !ends(line)).count();
            start..start + 1 + length
        });
    }

    /// For a runner that prints no summary.
    pub fn count_the_names(&mut self) {
        for index in 0..self.names.len() {
            self.count(self.names.get(index).map(|(_, outcome)| Counts::of(*outcome, 1)));
        }
    }

    /// Adds an error for each way in which the names may not be all that failed.
    pub fn finished(mut self) -> Self {
        let having = |wanted| self.names.iter().filter(|(_, outcome)| *outcome == wanted).count();
        let (failed, errors) = (having(Outcome::Failed), having(Outcome::Error));
        match self.counts {
            Some(counts) => {
                let unnamed = counts.failed.saturating_sub((failed + errors) as u64);
                for _ in 0..unnamed.min(MAX_UNNAMED) {
                    self.name("a test that the output does not name", Outcome::Error);
                }
            }
            None if self.names.len() > errors => {
                self.name("the run ended before its summary", Outcome::Error);
            }
            None => {}
        }
        self
    }
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Without a last ` (12 ms)`, ` (0.01s)` or ` 12ms`.
pub fn without_duration(text: &str) -> &str {
    let is_duration = |word: &str| {
        let number = word.strip_suffix("ms").or_else(|| word.strip_suffix('s'));
        number.is_some_and(|number| number.trim_end().parse::<f64>().is_ok())
    };
    let split = match text.strip_suffix(')') {
        Some(open) => open.rsplit_once(" ("),
        None => text.rsplit_once(' '),
    };
    split.filter(|(_, last)| is_duration(last)).map_or(text, |(name, _)| name)
}
