//! `--format text`: a compact summary for a person.

use std::fmt::{Display, Write};

use super::plan::Plan;
use super::policy::Check;
use super::snapshot::InputKind;
use crate::escape::visible;
use crate::json::Word;

const SHOWN_OF_A_LIST: usize = 8;

/// Labelled rows. All text passes through here, so all of it is escaped.
#[derive(Default)]
pub struct Summary(String);

impl Summary {
    pub fn row(&mut self, label: &str, text: impl Display) {
        let _ = writeln!(self.0, "{label:<9} {}", visible(&text.to_string()));
    }

    pub fn rows(self) -> String {
        self.0
    }

    /// The rows, then a closing sentence.
    pub fn finish(self, closing: &str) -> String {
        format!("{}\n{}\n", self.0, visible(closing))
    }
}

pub fn plan(plan: &Plan<'_>) -> Summary {
    let mut summary = Summary::default();
    let policy = &plan.policy;
    summary.row("policy", format_args!("{} (format {})", plan.config, policy.format.number()));
    for check in &policy.checks {
        summary.row("check", format_args!("{}: {}", check.id, command(&check.argv)));
        summary.row("", terms(check));
    }
    let count =
        |kinds: &[InputKind]| plan.tree.inputs.iter().filter(|it| kinds.contains(&it.kind)).count();
    let files = counted(count(&[InputKind::File, InputKind::Executable]), "file");
    let folders = counted(count(&[InputKind::Directory]), "folder");
    summary.row("inputs", format_args!("{} ({files}, {folders})", policy.inputs.join(", ")));
    if let links @ 1.. = count(&[InputKind::Symlink]) {
        summary.row("links", format_args!("{links}; what they point to is not covered"));
    }
    if !plan.tree.excluded.is_empty() {
        summary.row("excluded", shortened(&plan.tree.excluded));
    }
    for control in &policy.required_controls {
        summary.row(
            "control",
            format_args!("{} must be {}", control.rule_id, control.capability.word()),
        );
    }
    summary.row("digests", format_args!("policy   {}", plan.policy_digest));
    summary.row("", format_args!("source   {}", plan.source_digest));
    summary.row("", format_args!("review   {}", plan.review_digest));
    summary
}

fn terms(check: &Check) -> String {
    let need = if check.required { "required" } else { "optional" };
    let (cwd, time, bytes) = (&check.cwd, duration(check.timeout_ms), check.max_output_bytes);
    format!("{need}, in {cwd}, at most {time} and {bytes} bytes of output")
}

/// Arguments, quoted where their edges would be unclear. It is not a shell line.
pub fn command(argv: &[String]) -> String {
    let plain = |it: char| it.is_ascii_alphanumeric() || "_-./=:@,+".contains(it);
    let shown = |argument: &String| {
        if argument.chars().all(plain) { argument.clone() } else { format!("{argument:?}") }
    };
    argv.iter().map(shown).collect::<Vec<_>>().join(" ")
}

pub fn duration(ms: u64) -> String {
    match ms {
        0..1_000 => format!("{ms} ms"),
        _ if ms.is_multiple_of(60_000) => format!("{} min", ms / 60_000),
        _ => format!("{}.{} s", ms / 1_000, ms % 1_000 / 100),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, and how many follow.
pub fn shortened(names: &[&str]) -> String {
    match names.split_at_checked(SHOWN_OF_A_LIST) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
