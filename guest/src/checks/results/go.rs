//! `go test`. Without `-v` it names and counts only the failures.

use super::reading::{Outcome, Reading, indent, without_duration};

pub fn read(lines: &[&str], reading: &mut Reading) {
    // A package is named after its tests.
    let mut tests = Vec::new();
    let mut has_panicked = false;
    for (index, line) in lines.iter().enumerate() {
        if let Some((test, outcome)) = result(line) {
            tests.push((test, outcome));
            if outcome == Outcome::Failed && reading.first_failure.is_none() {
                describe(lines, index, test, reading);
            }
        } else if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            has_panicked = true;
        } else if let Some((package, has_failed)) = package(line) {
            let is_explained = tests.iter().any(|(_, outcome)| *outcome == Outcome::Failed);
            for (test, outcome) in tests.drain(..) {
                reading.name(format!("{package}.{test}"), outcome);
            }
            // After a panic, the package's other tests do not run.
            if std::mem::take(&mut has_panicked) && has_failed {
                reading.name(format!("{package} [panic]"), Outcome::Error);
            } else if has_failed && !is_explained {
                reading.name(package, Outcome::Error);
            }
        }
    }
    for (test, outcome) in tests {
        reading.name(test, outcome);
    }
    reading.count_the_names();
    reading.is_partial = !lines.iter().any(|line| line.starts_with("=== RUN "));
}

fn result(line: &str) -> Option<(&str, Outcome)> {
    let (word, rest) = line.trim_start().strip_prefix("--- ")?.split_once(": ")?;
    let outcome = match word {
        "PASS" => Outcome::Passed,
        "FAIL" => Outcome::Failed,
        "SKIP" => Outcome::Skipped,
        _ => return None,
    };
    Some((without_duration(rest), outcome))
}

/// From `FAIL\tname\t0.01s`, `FAIL\tname [build failed]` or `ok  \tname\t(cached)`.
fn package(line: &str) -> Option<(&str, bool)> {
    let (word, rest) = line.split_once('\t')?;
    matches!(word, "FAIL" | "ok  ").then_some((rest.split('\t').next()?, word == "FAIL"))
}

/// With `-v` a test's messages come before its result, and without it after.
fn describe(lines: &[&str], index: usize, test: &str, reading: &mut Reading) {
    reading.failure_from(lines, index, |line| {
        line == "FAIL"
            || line.starts_with("=== ")
            || package(line).is_some()
            || indent(line) == 0 && result(line).is_some()
    });
    let mut earlier = lines.iter().take(index);
    let start = earlier.rposition(|line| line.strip_prefix("=== RUN   ") == Some(test));
    if let (Some(start), Some(range)) = (start, &mut reading.first_failure) {
        range.start = start;
    }
}
