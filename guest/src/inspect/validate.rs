//! `validate`.

use serde::Serialize;

use super::readers;
use crate::actions::catalog_entries;
use crate::base::escape::visible;
use crate::document::diagnostic::{diagnostics, diagnostics_as};
use crate::document::kind::Kind;
use crate::document::recognise::recognise;
use crate::json::{self, Keyword};
use crate::wit::authoring::{ActionSources, Diagnostic, Source, Span, Validation};
use crate::wit::types::{Output, Platform};

pub fn validate(platform: Platform, file: &Source, entries: &[ActionSources]) -> Vec<Validation> {
    let kind = match recognise(&file.document) {
        Ok(kind) => kind,
        Err(rejection) => return vec![validation(file, None, diagnostics(file, &rejection))],
    };
    let mut own = validate_as(kind, platform, file);
    let listed = catalog_entries(platform, &file.document).len();
    if entries.len() < listed {
        own.note = Some("the files of its entries were not checked".into());
    }
    let mut validations = vec![own];
    for entry in entries.iter().take(listed) {
        for (kind, file) in [(Kind::Policy, &entry.policy), (Kind::Request, &entry.request)] {
            let found = validate_as(kind, platform, file);
            // Entries often share a policy.
            if !validations.contains(&found) {
                validations.push(found);
            }
        }
    }
    validations
}

pub fn validate_as(kind: Kind, platform: Platform, file: &Source) -> Validation {
    let rejection = readers::check(kind, platform, &file.document).err();
    validation(
        file,
        Some(kind),
        rejection.map(|it| diagnostics_as(kind, file, &it)).unwrap_or_default(),
    )
}

fn validation(file: &Source, kind: Option<Kind>, diagnostics: Vec<Diagnostic>) -> Validation {
    Validation {
        path: visible(&file.path).into_owned(),
        kind: kind.map(|kind| kind.word().into()),
        diagnostics,
        note: None,
    }
}

#[derive(Serialize)]
struct ValidationReport<'a> {
    format_version: u8,
    kind: &'a str,
    valid: bool,
    files: Vec<FileReport<'a>>,
}

#[derive(Serialize)]
struct FileReport<'a> {
    path: &'a str,
    kind: Option<&'a str>,
    valid: bool,
    note: Option<&'a str>,
    diagnostics: Vec<DiagnosticReport<'a>>,
}

#[derive(Serialize)]
struct DiagnosticReport<'a> {
    message: &'a str,
    help: &'a str,
    key: &'a str,
    span: Option<SpanReport>,
    earlier: Option<SpanReport>,
}

#[derive(Serialize)]
struct SpanReport {
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
}

pub fn report_validations(validations: &[Validation]) -> Output {
    let files: Vec<_> = validations.iter().map(file_report).collect();
    let valid = files.iter().all(|file| file.valid);
    let out = json::line(&ValidationReport { format_version: 1, kind: "validation", valid, files });
    Output { out, err: String::new(), status: if valid { 0 } else { 2 } }
}

fn file_report(validation: &Validation) -> FileReport<'_> {
    let span = |Span { start, end, .. }: &Span| SpanReport {
        line: start.line,
        column: start.column,
        end_line: end.line,
        end_column: end.column,
    };
    let diagnostics = validation.diagnostics.iter().map(|it| DiagnosticReport {
        message: &it.message,
        help: &it.help,
        key: &it.key,
        span: it.span.as_ref().map(span),
        earlier: it.earlier.as_ref().map(span),
    });
    FileReport {
        path: &validation.path,
        kind: validation.kind.as_deref(),
        valid: validation.diagnostics.is_empty(),
        note: validation.note.as_deref(),
        diagnostics: diagnostics.collect(),
    }
}
