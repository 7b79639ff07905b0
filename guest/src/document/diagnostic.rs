//! From faults to diagnostics that are safe to show.

use std::borrow::Cow;

use super::kind::Kind;
use super::limits::ANY_DOCUMENT;
use super::recognise::recognise_small;
use crate::base::escape::visible;
use crate::json::{self, Fault, Keyword, Positions, Rejection};
use crate::wit::authoring::{Diagnostic, Position, Source, Span};
use crate::wit::types::{Document, ReadFailure};

/// The characters shown of each of a line's three parts.
const SHOWN: usize = 80;
const CUT: &str = "...";

pub fn diagnostics(source: &Source, rejection: &Rejection) -> Vec<Diagnostic> {
    let text = text_of(&source.document);
    let places = rejection.faults().flat_map(|it| [it.place.map(|(place, _)| place), it.earlier]);
    let positions = Positions::of(&text, places.flatten().flat_map(|it| [it.start, it.end]));
    let diagnostic = |fault: &Fault| Diagnostic {
        message: fault.cause.to_string(),
        help: visible(&help(source, fault)).into_owned(),
        key: visible(&fault.key).into_owned(),
        span: fault.place.map(|(place, _)| span(&text, &positions, place)),
        earlier: fault.earlier.map(|place| span(&text, &positions, place)),
    };
    rejection.faults().map(diagnostic).collect()
}

/// For a file that should be of `kind`. Being of another is one fault, not one for each key.
pub fn diagnostics_as(kind: Kind, source: &Source, rejection: &Rejection) -> Vec<Diagnostic> {
    let Some(found) = recognise_small(&source.document).filter(|found| *found != kind) else {
        return diagnostics(source, rejection);
    };
    vec![Diagnostic {
        message: format!(
            "wrong kind of document: expected {}, found {}",
            kind.word(),
            found.word()
        ),
        help: format!("name a {} in its place", kind.word()),
        key: String::new(),
        span: None,
        earlier: None,
    }]
}

fn help(source: &Source, fault: &Fault) -> String {
    match (&source.document, &source.real_path) {
        (Document::Failed(ReadFailure::Link), Some(real)) => format!("use the real path, {real}"),
        _ => fault.help.clone(),
    }
}

/// The text that spans count in. A file with a bad byte still has a line to show.
pub fn text_of(document: &Document) -> Cow<'_, str> {
    json::decode(document, ANY_DOCUMENT).unwrap_or_else(|_| {
        let bytes = document.bytes().unwrap_or_default();
        String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
    })
}

fn span(text: &str, positions: &Positions, place: json::Span) -> Span {
    let part = |range| text.get(range).unwrap_or_default();
    let in_line = |character: &char| !matches!(character, '\n' | '\r');
    let line_start = |text: &str| -> String {
        let mut line = text.chars().take_while(in_line);
        let shown: String = line.by_ref().take(SHOWN).collect();
        if shown.chars().count() == SHOWN && line.next().is_some() { shown + CUT } else { shown }
    };
    let mut before: Vec<char> =
        part(0..place.start).chars().rev().take_while(in_line).take(SHOWN + 1).collect();
    if before.len() > SHOWN {
        before.splice(SHOWN.., CUT.chars());
    }
    let whole = part(place.start..place.end);
    let marked = line_start(whole);
    let after =
        if marked == whole { line_start(part(place.end..text.len())) } else { String::new() };
    Span {
        start: position(positions.at(place.start)),
        end: position(positions.at(place.end)),
        before: spaced(&before.into_iter().rev().collect::<String>()),
        marked: if marked == "\t" { visible(&marked).into_owned() } else { spaced(&marked) },
        after: spaced(&after),
    }
}

/// A tab between values is only layout.
fn spaced(text: &str) -> String {
    visible(&text.replace('\t', " ")).into_owned()
}

fn position(json::Position { line, column }: json::Position) -> Position {
    Position { line: line as u32, column: column as u32 }
}
