//! `checks diff`: why a digest changed.

use serde::Serialize;

use super::changes::Changes;
use super::review::Review;
use super::saved::{self, Saved};
use crate::checks::plan::Plan;
use crate::json;
use crate::refusal::Refusal;
use crate::summary::Summary;
use crate::wit::changes::{Counterpart, ReviewPaths, Side};
use crate::wit::checks::PlanFacts;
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

pub fn diff(before: &ProjectFile, after: Option<&Side>, style: Style) -> Output {
    let compared = read(before).and_then(|before| match after {
        Some(Side::Saved(file)) => Ok(report(&Changes::between(&before, &read(file)?), style)),
        Some(Side::Plan(facts)) => Ok(report(&Changes::between(&before, &Plan::of(facts)?), style)),
        Some(Side::Review(facts)) => {
            Ok(report(&Changes::between(&before, &Review::of(facts)?), style))
        }
        None => Err(Refusal::unread("TARGET", ReadFailure::Other)),
    });
    compared.unwrap_or_else(Output::from)
}

pub fn diff_from(before: &ProjectFile, facts: &PlanFacts, source: &Source, style: Style) -> Output {
    let compared = read(before).and_then(|before| {
        Ok(report(&Changes::between(&before, &Plan::with(facts, source)?), style))
    });
    compared.unwrap_or_else(Output::from)
}

fn read(file: &ProjectFile) -> Result<Saved, Refusal> {
    saved::read(&file.content).map_err(|it| Refusal::rejected(&file.path, &it))
}

fn report(changes: &Changes<'_>, style: Style) -> Output {
    #[derive(Serialize)]
    struct DiffReport<'a> {
        format_version: u8,
        kind: &'static str,
        same: bool,
        #[serde(flatten)]
        changes: &'a Changes<'a>,
    }
    let same = changes.phrase().is_none();
    let out = match style {
        Style::Json => {
            json::pretty(&DiffReport { format_version: 2, kind: "check-diff", same, changes })
        }
        Style::Text if same => "Nothing differs.\n".to_owned(),
        Style::Text => {
            let mut summary = Summary::default();
            for (verb, paths) in changes.inputs.by_verb() {
                paths.iter().for_each(|path| summary.row(verb, path));
            }
            changes.others().iter().for_each(|what| summary.row("differs", what));
            summary.rows()
        }
    };
    Output { out, err: String::new(), status: (!same).into() }
}
