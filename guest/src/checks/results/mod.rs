//! Reading a check's output: which tests ran, and what became of them.
//!
//! Nothing says which runner a check starts, and it may start several. So every reader goes over all
//! the lines, and takes only those that have its runner's shape.
//!
//! The Stop gate calls a failure old if the same names failed before. A name therefore holds nothing
//! that differs between two runs, such as a time or a line number. Whatever went wrong and is no
//! test, such as a file that does not compile or a failure that was counted and not named, becomes
//! an *error* with a name of its own, so that it cannot hide behind the tests that are named.

mod cargo;
mod compilers;
mod go;
mod jest;
mod nested;
mod python;
mod reading;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::reading::Counts;
use self::reading::{Outcome, Reading};

const READERS: [fn(&[&str], &mut Reading); 10] = [
    python::pytest,
    python::unittest,
    cargo::libtest,
    cargo::nextest,
    go::read,
    jest::jest,
    jest::vitest,
    nested::spec,
    nested::tap,
    compilers::read,
];

/// A name stands once for each test that has it. Many runners name only the failures.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Results {
    /// Nothing if no runner was recognised.
    pub counts: Option<Counts>,
    /// How many tests ran, of those runners that count their passes.
    pub ran: u64,
    pub passed: Vec<String>,
    pub failed: Vec<String>,
    pub skipped: Vec<String>,
    pub errors: Vec<String>,
    /// What the runner printed about the first test that failed, or else about the first error.
    pub first_failure: Option<String>,
    /// A runner says that it stopped at a failure, and left tests out.
    pub has_stopped_early: bool,
    /// Part of the output was not read, so more may have failed.
    pub is_cut: bool,
}

impl Results {
    /// `output` has no colour codes.
    pub fn read(output: &str, is_cut: bool) -> Self {
        let has_stopped_early = output.contains(" failed, to rerun pass ")
            && !output.contains(" target failed:")
            && !output.contains(" targets failed:")
            || output.contains("!!! stopping after ")
            || output.contains("!!! Interrupted: ")
            || output.contains(" not run due to test failure");
        let mut results = Self { is_cut, has_stopped_early, ..Self::default() };
        for (package, lines) in by_package(output) {
            for reader in READERS {
                let mut reading = Reading::default();
                reader(&lines, &mut reading);
                results.add(package, &lines, reading.finished());
            }
        }
        results
    }

    /// The tests that failed, and then the errors.
    pub fn failures(&self) -> impl Iterator<Item = &str> {
        self.failed.iter().chain(&self.errors).map(String::as_str)
    }

    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let names = [&mut self.passed, &mut self.failed, &mut self.skipped, &mut self.errors];
        names.into_iter().flatten().chain(&mut self.first_failure)
    }

    fn add(&mut self, package: &str, lines: &[&str], reading: Reading) {
        if let Some(counts) = reading.counts {
            self.counts.get_or_insert_default().add(counts);
            if !reading.is_partial {
                self.ran = self.ran.saturating_add(counts.passed).saturating_add(counts.failed);
            }
        }
        for (name, outcome) in reading.names {
            let names = match outcome {
                Outcome::Passed => &mut self.passed,
                Outcome::Failed => &mut self.failed,
                Outcome::Skipped => &mut self.skipped,
                Outcome::Error => &mut self.errors,
            };
            names.push(if package.is_empty() { name } else { format!("{package}: {name}") });
        }
        if let Some(lines) = reading.first_failure.and_then(|range| lines.get(range)) {
            self.first_failure.get_or_insert_with(|| lines.join("\n").trim_end().to_owned());
        }
    }
}

/// The names of `these` that `those` lacks, or has less often.
pub fn beyond<'a>(
    these: impl IntoIterator<Item = &'a str>,
    those: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    let mut left = BTreeMap::<_, usize>::new();
    for name in those {
        *left.entry(name).or_default() += 1;
    }
    let is_matched = |left: &mut usize| left.checked_sub(1).map(|less| *left = less).is_some();
    these.into_iter().filter(|name| !left.get_mut(name).is_some_and(is_matched)).collect()
}

/// pnpm and Turborepo mix their packages' lines, each after `PACKAGE test: ` or `PACKAGE:test: `.
fn by_package(output: &str) -> BTreeMap<&str, Vec<&str>> {
    let mut packages = BTreeMap::<_, Vec<_>>::new();
    for line in output.lines() {
        let labelled = line.split_once(": ").and_then(|(label, rest)| {
            let (package, script) = label.split_once([' ', ':'])?;
            let is_script = script == "test" || script.starts_with("test:");
            (is_script && !package.is_empty() && !script.contains(' ') && !script.contains("::"))
                .then_some((package, rest))
        });
        let (package, line) = labelled.unwrap_or(("", line));
        packages.entry(package).or_default().push(line.trim_end());
    }
    packages
}
