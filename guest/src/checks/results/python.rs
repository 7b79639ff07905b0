//! pytest and unittest.

use std::collections::BTreeSet;

use super::reading::{Counts, Outcome, Reading};

pub fn pytest(lines: &[&str], reading: &mut Reading) {
    // A verbose run names each failure twice, and only the short summary has those of collection.
    let mut named = BTreeSet::new();
    let mut headings = Vec::new();
    let mut section = "";
    for (index, line) in lines.iter().enumerate() {
        let title = between(line, "=");
        if let Some(counts) = summary(title.unwrap_or(line)) {
            reading.count(Some(counts));
            if !named.iter().any(|(_, is_failure)| *is_failure) {
                // The short summary was turned off.
                headings.iter().for_each(|heading: &&str| reading.name(*heading, Outcome::Failed));
            }
            (section, named, headings) = Default::default();
        } else if let Some(title) = title {
            section = title;
        } else if matches!(section, "ERRORS" | "FAILURES") {
            if let Some(heading) = heading(line) {
                headings.push(heading);
                reading.failure_from(lines, index, |line| {
                    self::heading(line).or(between(line, "=")).is_some()
                });
            }
        } else if let Some((name, outcome)) = result(line, section == "short test summary info")
            && named.insert((name, matches!(outcome, Outcome::Failed | Outcome::Error)))
        {
            reading.name(name, outcome);
        } else if line.starts_with("INTERNALERROR>") && named.insert(("", true)) {
            reading.name("an internal error of pytest", Outcome::Error);
        }
    }
}

/// The title in `=== title ===`.
fn between<'a>(line: &'a str, rule: &str) -> Option<&'a str> {
    let (start, rest) = line.split_once(' ')?;
    let (title, end) = rest.rsplit_once(' ')?;
    let is_rule = |part: &str| !part.is_empty() && part.trim_start_matches(rule).is_empty();
    (is_rule(start) && is_rule(end)).then_some(title)
}

/// A row of `_ _ _` only parts the frames of one traceback.
fn heading(line: &str) -> Option<&str> {
    between(line, "_").filter(|title| !title.starts_with("_ _"))
}

/// As in `1 failed, 2 passed in 0.05s`.
fn summary(line: &str) -> Option<Counts> {
    if !line.starts_with(|first: char| first.is_ascii_digit() || first == 'n') {
        return None;
    }
    let (counts, time) = line.rsplit_once(" in ")?;
    time.split(' ').next()?.trim_end_matches('s').parse::<f64>().ok()?;
    if counts == "no tests ran" { Some(Counts::default()) } else { Counts::in_summary(counts) }
}

fn result(line: &str, is_in_summary: bool) -> Option<(&str, Outcome)> {
    let outcome = |word: &str| match word {
        "PASSED" | "XPASS" => Some(Outcome::Passed),
        "FAILED" | "ERROR" => Some(Outcome::Failed),
        "SKIPPED" | "XFAIL" => Some(Outcome::Skipped),
        _ => None,
    };
    // With several workers: `[gw0] [ 14%] FAILED name`.
    let of_worker = line.strip_prefix("[gw").and_then(|rest| rest.splitn(3, "] ").last());
    if let Some(rest) = of_worker.or(is_in_summary.then_some(line)) {
        let (word, rest) = rest.split_once(' ')?;
        let (name, _) = node_id(rest);
        return match outcome(word)? {
            outcome if name.contains("::") => Some((name, outcome)),
            Outcome::Failed => Some((name, Outcome::Error)),
            _ => None,
        };
    }
    line.split(' ').next()?.contains(".py::").then_some(())?;
    let (name, rest) = node_id(line);
    Some((name, outcome(rest.split_whitespace().next()?)?))
}

/// The id that `text` starts with, and the rest. Its parameters, in brackets, may hold spaces.
fn node_id(text: &str) -> (&str, &str) {
    let mut depth = 0_usize;
    let end = text.find(|letter| {
        match letter {
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        letter == ' ' && depth == 0
    });
    end.and_then(|end| text.split_at_checked(end)).unwrap_or((text, ""))
}

pub fn unittest(lines: &[&str], reading: &mut Reading) {
    let is_rule = |line: &str| line.starts_with("==========") && !line.contains(' ');
    let mut previous = "";
    for (index, line) in lines.iter().enumerate() {
        let failed = line.strip_prefix("FAIL: ").or_else(|| line.strip_prefix("ERROR: "));
        if let Some(name) = failed.filter(|_| is_rule(previous)) {
            reading.name(name, Outcome::Failed);
            reading.failure_from(lines, index, |line| is_rule(line) || line.starts_with("Ran "));
        } else if let Some(ran) = line.strip_prefix("Ran ").filter(|_| previous.starts_with("---"))
        {
            let verdict = lines.get(index + 2).copied().unwrap_or_default();
            reading.count(unittest_counts(ran, verdict));
        }
        previous = line;
    }
}

/// From `4 tests in 0.1s` and `FAILED (failures=1, skipped=1)`.
fn unittest_counts(ran: &str, verdict: &str) -> Option<Counts> {
    let total: u64 = ran.split_once(" test")?.0.parse().ok()?;
    let mut counts = Counts::default();
    for part in verdict.split(['(', ',', ')']) {
        let Some((what, number)) = part.trim().split_once('=') else { continue };
        let is_skip = matches!(what, "skipped" | "expected failures");
        let outcome = if is_skip { Outcome::Skipped } else { Outcome::Failed };
        counts.add(Counts::of(outcome, number.parse().ok()?));
    }
    counts.passed = total.saturating_sub(counts.failed).saturating_sub(counts.skipped);
    Some(counts)
}
