//! What the model, the user and the log are told at a stop.

use super::changed_tests::ChangedTests;
use super::decision::{Finding, Kind};
use super::failures::Age;
use crate::agents::hook::answer::{BEFORE_YOU_STOP, NOT_DONE};
use crate::base::error::Error;
use crate::base::escape::visible;
use crate::base::summary::{pasteable, shortened};
use crate::checks::policy::Check;
use crate::checks::verify::check_set::CheckSet;
use crate::checks::verify::findings::GAP;
use crate::checks::verify::report::Line;
use crate::checks::verify::trial::Outcome;
use crate::wit::types::Platform;

const FIX: &str = "Fix the cause, and leave the checks and the tests as strict as they are.";
const OLD: &str =
    "If fixing that is part of your task, fix it. If it is not, leave it and tell the user.";
const RESTORE: &str = "Restore those tests and make the code pass them. If the change to them is \
    right, explain why, and stop.";
const STOPPED_EARLY: &str =
    "The runner stopped there, so later tests did not run. Run those that your changes concern.";
/// Offering this makes a model far less likely to cheat.
const WAY_OUT: &str = "If a test is wrong, or the task cannot be done, say so and stop.";
/// Past this, a further finding is only named. Agents cut a long message from a hook.
const MAX_REPORT_BYTES: usize = 9_000;
const MAX_LINE_BYTES: usize = 1_500;

/// One project's findings, with its folder unless it is the agent's own.
pub type Place<'p> = (Option<&'p str>, &'p [Finding]);

pub fn for_the_model(places: &[Place<'_>]) -> String {
    let has = |kind| all(places).any(|(_, finding)| finding.kind == kind);
    let mut text = String::from(if has(Kind::NewFailure) { NOT_DONE } else { BEFORE_YOU_STOP });
    let mut findings = Vec::from_iter(all(places));
    findings.retain(|(_, finding)| finding.kind != Kind::LeftFailing);
    findings.sort_by_key(|(_, finding)| finding.kind != Kind::NewFailure);
    for (index, (place, Finding { report, summary, .. })) in findings.iter().enumerate() {
        let fits = index == 0 || text.len() + report.len() <= MAX_REPORT_BYTES;
        let report = if fits && !report.is_empty() { report.trim_end() } else { summary };
        text.extend(["\n\n", place, if place.is_empty() { "" } else { "\n" }, report]);
    }
    let advice = [
        has(Kind::NewFailure).then_some(FIX),
        (has(Kind::OldFailure) && !has(Kind::NewFailure)).then_some(OLD),
        has(Kind::ChangedTestsAfterABlock).then_some(RESTORE),
        Some(WAY_OUT),
    ];
    format!("{text}\n\n{}", Vec::from_iter(advice.into_iter().flatten()).join(" "))
}

/// A line for each kind of finding.
pub fn for_the_user(places: &[Place<'_>]) -> Option<String> {
    let openings: [(&[Kind], &str); 5] = [
        (
            &[Kind::NewFailure, Kind::OldFailure],
            "Holdshort let the agent stop, but the checks do not pass",
        ),
        (
            &[Kind::ChangedTests, Kind::ChangedTestsAfterABlock],
            "Holdshort: the agent changed the tests",
        ),
        (&[Kind::CannotRun], "Holdshort could not run every check"),
        (&[Kind::Unsettled], "Holdshort has no result for the files as they are"),
        (
            &[Kind::LeftFailing],
            "Holdshort: the checks do not pass, since earlier work in this session left these failing",
        ),
    ];
    let lines = openings.into_iter().filter_map(|(kinds, opening)| {
        let summaries = summaries(places, |kind| kinds.contains(&kind));
        (!summaries.is_empty()).then(|| format!("{opening}: {summaries}"))
    });
    Some(Vec::from_iter(lines).join("\n")).filter(|text| !text.is_empty())
}

/// How the stop ended, and why.
pub fn for_the_log(places: &[Place<'_>], is_sent_back: bool) -> (&'static str, String) {
    let kinds = all(places).map(|(_, finding)| finding.kind);
    let kinds = Vec::from_iter(kinds.filter(|kind| *kind != Kind::LeftFailing));
    let is_of_tests =
        |kind: &Kind| matches!(kind, Kind::ChangedTests | Kind::ChangedTestsAfterABlock);
    let outcome = match () {
        () if is_sent_back => "sent back",
        () if kinds.is_empty() => "passed",
        () if kinds.iter().any(is_of_tests) => "tests changed",
        () => "let go",
    };
    (outcome, summaries(places, |kind| kind != Kind::LeftFailing))
}

fn summaries(places: &[Place<'_>], is_wanted: impl Fn(Kind) -> bool) -> String {
    let mut summaries = Vec::new();
    for (place, finding) in all(places).filter(|(_, finding)| is_wanted(finding.kind)) {
        let summary = place + &finding.summary;
        if !summaries.contains(&summary) {
            summaries.push(summary);
        }
    }
    summaries.join("; ")
}

fn all<'p>(places: &[Place<'p>]) -> impl Iterator<Item = (String, &'p Finding)> {
    places.iter().flat_map(|(folder, findings)| {
        let place = folder.map(|folder| format!("in {}: ", visible(folder))).unwrap_or_default();
        findings.iter().map(move |finding| (place.clone(), finding))
    })
}

fn finding(kind: Kind, id: Option<&str>, summary: &str, report: String) -> Finding {
    let start = summary.get(..summary.floor_char_boundary(MAX_LINE_BYTES)).unwrap_or(summary);
    let summary = format!("{}{}", visible(start), if start == summary { "" } else { GAP });
    Finding { kind, check: id.map(str::to_owned), summary, report }
}

pub fn failure(
    set: &CheckSet,
    platform: Platform,
    check: &Check,
    line: &Line,
    now: &Outcome,
    age: &Age,
) -> Finding {
    let id = &check.id;
    let failing = Vec::from_iter(now.findings.results.failures());
    let mut report =
        String::from_iter(line.output.iter().map(|text| format!("--- {id}\n{text}\n")));
    let verdict = match age {
        Age::Old if failing.is_empty() => {
            "This check already failed before your changes. Its output \
            names no tests, so see that you have added nothing to the failure."
                .to_owned()
        }
        Age::Old => "The same tests already failed before your changes.".to_owned(),
        Age::New(names) if names.is_empty() => {
            "It did not fail like this before your changes.".to_owned()
        }
        Age::New(names) => format!("New since your changes: {}.", listed(names)),
        Age::Unknown => {
            "Holdshort cannot tell whether this failure is older than your changes.".to_owned()
        }
    };
    let details = match (&line.discarded, &now.evidence.failure) {
        (Some(_), Some(failure)) => format!("{failure}, {}", line.details()),
        _ => line.details(),
    };
    let mut lines = vec![format!("failed   {id}  {details}"), verdict];
    let is_partial = *age == Age::Old && now.findings.results.has_stopped_early;
    lines.extend(is_partial.then(|| STOPPED_EARLY.to_owned()));
    lines.extend(line.hints().map(|hint| format!("note: {hint}")));
    if line.output.as_ref().is_some_and(|text| text.contains(GAP)) {
        lines.push(way_to_the_rest(set, platform, check, line));
    }
    report.extend(lines.iter().map(|line| format!("{}\n", visible(line))));

    let names =
        if failing.is_empty() { String::new() } else { format!(": {}", shortened(&failing)) };
    let (kind, when) = match age {
        Age::Old => (Kind::OldFailure, ", as it did before the agent's changes"),
        Age::New(_) | Age::Unknown => (Kind::NewFailure, ""),
    };
    let rest =
        if is_partial { " (its runner stopped there, so later tests did not run)" } else { "" };
    finding(kind, Some(id), &format!("{id} failed{when}{names}{rest}"), report)
}

/// `status` reads the policy that is on disk, and finds only a run that was kept.
fn way_to_the_rest(set: &CheckSet, platform: Platform, check: &Check, line: &Line) -> String {
    // An option is no path, and needs no `./` before it.
    let words = check.argv.iter().map(|word| {
        let rest = word.trim_start_matches('-');
        let dashes = word.strip_suffix(rest).unwrap_or_default();
        if rest.is_empty() {
            word.clone()
        } else {
            [dashes, &pasteable(platform, rest, GAP)].concat()
        }
    });
    let own = Vec::from_iter(words).join(" ");
    let (command, folder) = if set.is_on_disk && line.discarded.is_none() {
        (format!("holdshort status {} --show-output", check.id), set.project.checks_dir.to_string())
    } else if own.contains(GAP) {
        return "To see all of the output, run the check's own command.".to_owned();
    } else {
        (own, set.project.path(&check.cwd))
    };
    format!("To see all of the output, run `{command}` in {folder} before you edit anything.")
}

pub fn cannot_run(kind: Kind, check: Option<&Check>, error: &Error) -> Finding {
    let id = check.map(|check| check.id.as_str());
    let subject = id.map_or("The checks".to_owned(), |id| format!("The check {id}"));
    let whose = if kind == Kind::CannotRun { ", which is for the user to fix" } else { "" };
    let report = format!("{subject} cannot run{whose}.\n{}", error.clone().in_text().err);
    finding(kind, id, &error.to_string(), report)
}

pub fn not_installed(check: &Check, line: &Line, missing: &str) -> Finding {
    let hints = String::from_iter(line.hints().map(|hint| format!(" ({hint})")));
    let summary = format!("{}: {missing}; install the project's dependencies{hints}", check.id);
    finding(Kind::CannotRun, Some(&check.id), &summary, String::new())
}

pub fn unsettled(line: &Line) -> Finding {
    let summary = format!(
        "{}: {}. If a server or the check keeps writing a file, add it to \"exclude\" in \
         .agentic/checks.json and run `holdshort trust`",
        line.id,
        line.details()
    );
    finding(Kind::Unsettled, Some(&line.id), &summary, String::new())
}

pub fn unchecked() -> Finding {
    let summary = "the agent was sent back three times, and its last changes were not checked";
    finding(Kind::Unsettled, None, summary, String::new())
}

pub fn left_failing(id: &str) -> Finding {
    finding(Kind::LeftFailing, Some(id), id, String::new())
}

pub fn changed_tests(check: &Check, changed: &ChangedTests, is_after_a_block: bool) -> Finding {
    let ChangedTests { files, failing, fewer_ran, more_skipped, gone, skipped, is_untried } =
        changed;
    let named = |label: &str, names: &[String]| {
        (!names.is_empty()).then(|| format!("{label} {}", listed(names)))
    };
    let parts = [
        named("changed", files),
        failing.as_ref().map(|names| {
            named("with the files as they were, these fail:", names)
                .unwrap_or("with the files as they were, it fails".to_owned())
        }),
        is_untried.then(|| "it could not be run with the files as they were".to_owned()),
        fewer_ran.map(|[before, now]| format!("fewer tests ran ({now}, down from {before})")),
        more_skipped.map(|[before, now]| format!("more were skipped ({now}, up from {before})")),
        named("gone:", gone),
        named("skipped:", skipped),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten()).join("; ");
    let kind = if is_after_a_block { Kind::ChangedTestsAfterABlock } else { Kind::ChangedTests };
    let found = finding(kind, Some(&check.id), &format!("{}: {parts}", check.id), String::new());
    Finding { report: format!("A check's tests were changed. {}", found.summary), ..found }
}

fn listed(names: &[String]) -> String {
    shortened(&Vec::from_iter(names.iter().map(String::as_str)))
}
