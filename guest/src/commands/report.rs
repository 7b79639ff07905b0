//! A verdict as JSON, and as text.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::programs::{Preset, Presets};
use super::quote::{cut, quoted};
use super::rules::Origin;
use super::shell::{Directory, Kind};
use super::verdict::{Fix, Judged, JudgedPath, Site, Verdict};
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
    reason: &'a str,
    #[serde(serialize_with = "parts")]
    parts: &'a [Judged<'a>],
}

#[derive(Serialize)]
struct PartReport<'a> {
    span: Span,
    decision: Decision,
    reason: &'a str,
    rule: Option<RuleReport<'a>>,
    #[serde(serialize_with = "presets")]
    presets: Presets,
    suggestion: Option<Suggestion<'a>>,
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

/// What to add to a rules file, in its shape.
#[derive(Default, Serialize)]
struct Suggestion<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    presets: Vec<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    allow: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    paths: Option<SuggestedPaths<'a>>,
}

#[derive(Default, Serialize)]
struct SuggestedPaths<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    read: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    write: Vec<&'a str>,
}

pub fn as_json(
    decision: Decision,
    place: Option<Site>,
    reason: &str,
    parts: &[Judged<'_>],
) -> String {
    json::line(&Report { format_version: 1, kind: KIND, decision, place, reason, parts })
}

pub fn as_text(verdict: &Verdict<'_>, reason: &str) -> String {
    let mut text = format!("{}: {reason}\n", verdict.decision().word());
    if let Some(placement) = &verdict.placement {
        let why =
            if placement.why.is_empty() { String::new() } else { format!(" ({})", placement.why) };
        let _ = writeln!(text, "place: {}{why}", placement.site.word());
    }
    for judged in &verdict.parts {
        let findings = &judged.findings;
        let shown = cut(verdict.text_of(judged));
        let _ = write!(text, "\n{:<6} {}\n", findings.decision.word(), visible(&shown));
        // A wrapper shares its span with what it starts, and a loop's turns share theirs.
        let words =
            Vec::from_iter(judged.part.words.iter().take(2).map_while(Word::text)).join(" ");
        if judged.part.kind == Kind::Program && !shown.starts_with(&words) {
            let _ = writeln!(text, "       as {}", visible(&quoted(&words)));
        }
        let origin = match findings.rule.map(|rule| rule.origin) {
            Some(Origin::User) => " (your rules)",
            Some(Origin::Project) => " (the project's rules)",
            Some(Origin::Given) | None => "",
        };
        let _ = writeln!(text, "       {}{origin}", visible(&findings.reason));
        if let Some(suggestion) = suggestion(judged) {
            let _ = write!(text, "       to allow it, add {}", json::line(&suggestion));
        }
    }
    text
}

fn suggestion<'a>(judged: &'a Judged<'_>) -> Option<Suggestion<'a>> {
    let mut suggestion = Suggestion::default();
    for fix in judged.findings.fixes.as_ref().filter(|fixes| !fixes.is_empty())? {
        match fix {
            Fix::Presets(presets) => suggestion.presets.extend(presets.iter().map(Preset::word)),
            Fix::Allow(pattern) => suggestion.allow.push(pattern),
            Fix::Read(path) => suggestion.paths.get_or_insert_default().read.push(path),
            Fix::Write(path) => suggestion.paths.get_or_insert_default().write.push(path),
        }
    }
    Some(suggestion)
}

fn parts<S: Serializer>(parts: &[Judged<'_>], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(parts.iter().map(|judged @ Judged { part, findings, .. }| PartReport {
        span: Span { start: part.span.start, end: part.span.end },
        decision: findings.decision,
        reason: &findings.reason,
        rule: findings.rule.map(|rule| RuleReport { pattern: &rule.text, origin: rule.origin }),
        presets: findings.presets,
        suggestion: suggestion(judged),
        argv: &part.words,
        directories: &part.directories,
        paths: &findings.paths,
    }))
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
