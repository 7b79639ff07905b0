//! A plan's rows in a summary.

use super::Plan;
use super::snapshot::InputKind;
use crate::base::summary::{Summary, command, counted, duration, shortened};
use crate::checks::policy::{Check, Source};
use crate::json::Keyword;

impl Plan<'_> {
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        let policy = &self.policy;
        summary.row("policy", format_args!("{} (format {})", self.config, policy.format.number()));
        for check in &policy.checks {
            summary.row("check", format_args!("{}: {}", check.id, command(&check.argv)));
            summary.row("", terms(check));
            if let Some(inputs) = &check.inputs {
                summary.row("", format_args!("on {}", inputs.join(", ")));
            }
        }
        let count = |kinds: &[InputKind]| {
            self.tree.inputs.iter().filter(|input| kinds.contains(&input.kind)).count()
        };
        let files = counted(count(&[InputKind::File, InputKind::Executable]), "file");
        let rest = match policy.source {
            Source::Files => counted(count(&[InputKind::Directory]), "folder"),
            Source::Git => "as git lists them".to_owned(),
        };
        summary.row("inputs", format_args!("{} ({files}, {rest})", policy.inputs.join(", ")));
        if let links @ 1.. = count(&[InputKind::Symlink]) {
            summary.row("links", format_args!("{links}; what they point to is not covered"));
        }
        if !self.tree.excluded.is_empty() {
            summary.row(
                "excluded",
                shortened(&Vec::from_iter(self.tree.excluded.iter().map(AsRef::as_ref))),
            );
        }
        for control in &policy.required_controls {
            summary.row(
                "control",
                format_args!("{} must be {}", control.rule_id, control.capability.word()),
            );
        }
        summary.row("digests", format_args!("policy   {}", self.policy_digest));
        summary.row("", format_args!("source   {}", self.source_digest));
        summary.row("", format_args!("review   {}", self.review_digest));
        summary
    }
}

fn terms(check: &Check) -> String {
    let need = if check.required { "required" } else { "optional" };
    let (cwd, time, bytes) = (&check.cwd, duration(check.timeout_ms), check.max_output_bytes);
    format!("{need}, in {cwd}, at most {time} and {bytes} bytes of output")
}
