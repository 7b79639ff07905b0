//! Jest, and Vitest, whose reports are much alike.

use std::collections::BTreeSet;

use super::reading::{Counts, Outcome, Reading, without_duration};

pub fn jest(lines: &[&str], reading: &mut Reading) {
    let has_summary = lines.iter().any(|line| line.starts_with("Test Suites: "));
    // A long run repeats its failures at the end.
    let mut named = BTreeSet::new();
    let mut file = None;
    for (index, line) in lines.iter().enumerate() {
        if let Some(summary) = line.strip_prefix("Tests: ").filter(|_| has_summary) {
            reading.count(Counts::in_summary(summary).or(Some(Counts::default())));
            (file, named) = Default::default();
        } else if line.starts_with("Jest: ") && line.contains("coverage threshold") {
            reading.name("a coverage threshold", Outcome::Error);
        } else if let Some(path) = jest_file(line) {
            file = Some(path);
        } else if let Some(file) = file {
            let text = line.trim_start();
            if let Some(title) = line.strip_prefix("  ● ").filter(|title| *title != "Console") {
                let is_test = title != "Test suite failed to run";
                let outcome = if is_test { Outcome::Failed } else { Outcome::Error };
                if named.insert((file, title)) {
                    reading.name(format!("{file} › {title}"), outcome);
                }
                reading.failure_from(lines, index, |line| {
                    line.starts_with("  ● ")
                        || line.starts_with("Test Suites: ")
                        || jest_file(line).is_some()
                });
            } else if let Some(title) = text.strip_prefix("✓ ").filter(|_| has_summary) {
                reading.name(format!("{file} › {}", without_duration(title)), Outcome::Passed);
            } else if let Some(title) = text.strip_prefix("○ skipped ") {
                reading.name(format!("{file} › {title}"), Outcome::Skipped);
            }
        }
    }
}

fn jest_file(line: &str) -> Option<&str> {
    let line = line.strip_prefix(' ').unwrap_or(line);
    let path = line.strip_prefix("FAIL ").or_else(|| line.strip_prefix("PASS "))?.trim_start();
    (!path.contains(" > ") && !path.contains(" [ ")).then(|| without_duration(path))
}

pub fn vitest(lines: &[&str], reading: &mut Reading) {
    let mut named = BTreeSet::new();
    let mut is_running = false;
    for (index, line) in lines.iter().enumerate() {
        let text = line.trim_start();
        is_running |= text.starts_with("RUN  v");
        if let Some(summary) = line.strip_prefix("      Tests  ") {
            reading.count(Counts::in_summary(summary).or(Some(Counts::default())));
            (is_running, named) = Default::default();
        } else if let Some(summary) = line.strip_prefix("     Errors  ") {
            reading.name(format!("{summary} outside the tests"), Outcome::Error);
        } else if let Some(name) =
            line.strip_prefix(" FAIL  ").filter(|_| jest_file(line).is_none())
        {
            let (name, outcome) = match name.split_once(" [ ").filter(|_| name.ends_with(" ]")) {
                Some((file, _)) => (file, Outcome::Error),
                None => (name, Outcome::Failed),
            };
            if named.insert(name) {
                reading.name(name, outcome);
            }
            reading.failure_from(lines, index, |line| line.starts_with('⎯'));
        } else if is_running && text.contains(" > ") {
            if let Some(name) = text.strip_prefix("✓ ") {
                reading.name(without_duration(name), Outcome::Passed);
            } else if let Some(name) = text.strip_prefix("↓ ") {
                reading.name(name, Outcome::Skipped);
            }
        }
    }
}
