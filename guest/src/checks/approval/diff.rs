//! `checks diff`: why a digest changed.

use serde::Serialize;

use super::changes::Changes;
use super::line_endings;
use super::review::Review;
use super::saved::{self, Saved};
use crate::base::error::Error;
use crate::base::summary::Summary;
use crate::checks::plan::Plan;
use crate::json;
use crate::wit::changes::{Counterpart, ReviewPaths, Side};
use crate::wit::gate::ProjectFile;
use crate::wit::sources::Source;
use crate::wit::types::{Document, Output, ReadFailure, Style};

pub fn counterpart_of(document: &Document) -> Option<Counterpart> {
    Some(match saved::read(document).ok()?.setup {
        Some(setup) => Counterpart::Review(ReviewPaths {
            config: setup.config_path,
            settings: setup.settings_path,
        }),
        None => Counterpart::Plan,
    })
}

pub fn diff(before: &ProjectFile, after: Option<&Side>, source: &Source, style: Style) -> Output {
    compare(before, after, source, style).unwrap_or_else(Output::from)
}

fn compare(
    before: &ProjectFile,
    after: Option<&Side>,
    source: &Source,
    style: Style,
) -> Result<Output, Error> {
    let before = read(before)?;
    let after = after.ok_or_else(|| Error::unread("TARGET", ReadFailure::Other))?;
    let reported = |changes: Changes<'_>| {
        let line_endings = line_endings::among(&changes.inputs.changed, &before.plan.inputs, after);
        report(&changes, &line_endings, style)
    };
    Ok(match after {
        Side::Saved(file) => reported(Changes::between(&before, &read(file)?)),
        Side::Plan(facts) => reported(Changes::between(&before, &Plan::with(facts, source)?)),
        Side::Review(facts) => reported(Changes::between(&before, &Review::of(facts)?)),
    })
}

fn read(file: &ProjectFile) -> Result<Saved, Error> {
    saved::read(&file.content).map_err(|fault| Error::rejected(&file.path, &fault))
}

fn report(changes: &Changes<'_>, only_line_endings: &[&str], style: Style) -> Output {
    #[derive(Serialize)]
    struct DiffReport<'a> {
        format_version: u8,
        kind: &'static str,
        same: bool,
        #[serde(flatten)]
        changes: &'a Changes<'a>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        only_line_endings: &'a [&'a str],
    }
    let same = changes.phrase().is_none();
    let out = match style {
        Style::Json => json::pretty(&DiffReport {
            format_version: 2,
            kind: "check-diff",
            same,
            changes,
            only_line_endings,
        }),
        Style::Text if same => "Nothing differs.\n".to_owned(),
        Style::Text => {
            let mut summary = Summary::default();
            for (verb, paths) in changes.inputs.by_verb() {
                for path in paths {
                    let is_converted = only_line_endings.binary_search(path).is_ok();
                    let note = if is_converted { " (only its line endings)" } else { "" };
                    summary.row(verb, format_args!("{path}{note}"));
                }
            }
            changes.others().iter().for_each(|what| summary.row("differs", what));
            summary.rows()
        }
    };
    Output { out, err: String::new(), status: (!same).into() }
}
