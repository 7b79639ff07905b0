//! A verdict as JSON, and as text.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::advice::{Addition, Advice, Key, Members};
use super::programs::{Preset, Presets};
use super::quote::{cut, quoted};
use super::rules::Origin;
use super::shell::{Directory, Kind};
use super::verdict::{Judged, JudgedPath, Site, Verdict};
use super::word::Word;
use crate::base::escape::visible;
use crate::json::{self, Keyword as _};
use crate::wit::commands::CommandDecision as Decision;

const KIND: &str = "command-decision";

#[derive(Serialize)]
struct Report<'a> {
    format_version: u8,
    kind: &'a str,
    decision: Decision,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<Site>,
    #[serde(skip_serializing_if = "str::is_empty")]
    place_reason: &'a str,
    reason: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<AdviceReport<'a>>,
    parts: Vec<PartReport<'a>>,
}

#[derive(Serialize)]
struct AdviceReport<'a> {
    add: Vec<AdditionReport<'a>>,
    obstacle: Option<String>,
}

#[derive(Serialize)]
struct AdditionReport<'a> {
    key: Key,
    value: &'a str,
    any_code: bool,
}

#[derive(Serialize)]
struct PartReport<'a> {
    span: Span,
    #[serde(skip_serializing_if = "Option::is_none")]
    wrapper: Option<String>,
    decision: Decision,
    reason: &'a str,
    rule: Option<RuleReport<'a>>,
    #[serde(serialize_with = "presets")]
    presets: Presets,
    suggestion: Option<Members<'a>>,
    #[serde(serialize_with = "words")]
    argv: &'a [Word<'a>],
    #[serde(serialize_with = "directories")]
    directories: &'a [Directory],
    #[serde(serialize_with = "paths")]
    paths: &'a [JudgedPath],
}

#[derive(Serialize)]
struct Span {
    start: usize,
    end: usize,
}

#[derive(Serialize)]
struct RuleReport<'a> {
    pattern: &'a str,
    origin: Origin,
}

pub fn as_json(verdict: &Verdict<'_>, reason: &str, advice: Option<&Advice>) -> String {
    let parts = verdict.parts.iter().enumerate().map(|(index, judged)| {
        part_report(judged, &advice.map(|advice| advice.for_part(index)).unwrap_or_default())
    });
    json::line(&Report {
        place_reason: verdict.placement.as_ref().map_or("", |placement| &placement.why),
        advice: advice.map(advice_report),
        parts: parts.collect(),
        ..Report::of(verdict.decision(), verdict.site(), reason)
    })
}

/// For a line of a batch that holds no string to judge.
pub fn refusal_as_json(place: Option<Site>, reason: &str) -> String {
    json::line(&Report::of(Decision::Ask, place, reason))
}

impl<'a> Report<'a> {
    fn of(decision: Decision, place: Option<Site>, reason: &'a str) -> Self {
        let (place_reason, advice, parts) = ("", None, Vec::new());
        Self { format_version: 1, kind: KIND, decision, place, place_reason, reason, advice, parts }
    }
}

pub fn as_text(verdict: &Verdict<'_>, reason: &str, advice: Option<&Advice>) -> String {
    let mut text = format!("{}: {reason}\n", verdict.decision().word());
    if let Some(placement) = &verdict.placement {
        let why =
            if placement.why.is_empty() { String::new() } else { format!(" ({})", placement.why) };
        let _ = writeln!(text, "place: {}{why}", placement.site.word());
    }
    for judged in &verdict.parts {
        let findings = &judged.findings;
        let wrapper = wrapper(judged);
        let shown = cut(wrapper.as_deref().unwrap_or_else(|| verdict.text_of(judged)));
        let _ = write!(text, "\n{:<6} {}\n", findings.decision.word(), visible(&shown));
        // What a wrapper starts has the wrapper's span, and a loop's turns share theirs.
        let words =
            Vec::from_iter(judged.part.words.iter().take(2).map_while(Word::text)).join(" ");
        if judged.part.kind == Kind::Program && wrapper.is_none() && !shown.starts_with(&words) {
            let _ = writeln!(text, "       as {}", visible(&quoted(&words)));
        }
        let origin = match findings.rule.map(|rule| rule.origin) {
            Some(Origin::User) => " (your rules)",
            Some(Origin::Project) => " (the project's rules)",
            Some(Origin::Given) | None => "",
        };
        let _ = writeln!(text, "       {}{origin}", visible(&findings.reason));
    }
    match advice {
        Some(Advice::Obstacle(obstacle)) if obstacle.why != reason => {
            let _ = writeln!(text, "\n{}: {}", obstacle.summary(), obstacle.why);
        }
        // An `ask` or a `deny` that the first line explains is meant to stand.
        Some(Advice::Obstacle(obstacle)) if verdict.decision() == Decision::Defer => {
            let _ = writeln!(text, "\n{}", obstacle.summary());
        }
        _ => {}
    }
    for (index, addition) in advice.into_iter().flat_map(Advice::additions).enumerate() {
        let lead = if index == 0 { "\nto allow it," } else { "         and" };
        let _ = writeln!(text, "{lead} {}", addition.as_edit());
    }
    text
}

/// Its own words, if it starts another command. That is a part of its own, with its own decision.
fn wrapper(judged: &Judged<'_>) -> Option<String> {
    let own = judged.part.words.iter().take(judged.inner_at? + 1);
    Some(Vec::from_iter(own.map(|word| word.text().unwrap_or("..."))).join(" "))
}

fn advice_report(advice: &Advice) -> AdviceReport<'_> {
    let add = advice.additions().into_iter().map(|addition| AdditionReport {
        key: addition.key,
        value: &addition.value,
        any_code: addition.allows_any_code(),
    });
    let obstacle = match advice {
        Advice::Obstacle(obstacle) => Some(format!("{}: {}", obstacle.summary(), obstacle.why)),
        Advice::Add(_) => None,
    };
    AdviceReport { add: add.collect(), obstacle }
}

fn part_report<'a>(judged: &'a Judged<'a>, additions: &[&'a Addition]) -> PartReport<'a> {
    let Judged { part, findings, .. } = judged;
    PartReport {
        span: Span { start: part.span.start, end: part.span.end },
        wrapper: wrapper(judged),
        decision: findings.decision,
        reason: &findings.reason,
        rule: findings.rule.map(|rule| RuleReport { pattern: &rule.text, origin: rule.origin }),
        presets: findings.presets,
        suggestion: (!additions.is_empty()).then(|| Members::of(additions)),
        argv: &part.words,
        directories: &part.directories,
        paths: &findings.paths,
    }
}

/// Each once, however many words name it.
fn paths<S: Serializer>(paths: &[JudgedPath], out: S) -> Result<S::Ok, S::Error> {
    let mut seen = BTreeSet::new();
    out.collect_seq(paths.iter().filter(|path| paths.len() == 1 || seen.insert(*path)))
}

fn presets<S: Serializer>(presets: &Presets, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(presets.iter().map(Preset::word))
}

fn directories<S: Serializer>(directories: &[Directory], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(directories.iter().map(|directory| match directory {
        Directory::Known(path) => Some(&**path),
        Directory::Unknown => None,
    }))
}

fn words<S: Serializer>(words: &[Word<'_>], out: S) -> Result<S::Ok, S::Error> {
    struct Shown<'a>(&'a Word<'a>);

    impl Serialize for Shown<'_> {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            match self.0 {
                Word::Known(text) => out.serialize_str(text),
                Word::Glob(glob) => out.collect_map([("glob", &glob.pattern)]),
                unknown => {
                    let mut map = out.serialize_map(None)?;
                    map.serialize_entry("prefix", unknown.prefix())?;
                    map.serialize_entry("splits", &!unknown.is_single())?;
                    map.end()
                }
            }
        }
    }

    out.collect_seq(words.iter().map(Shown))
}
