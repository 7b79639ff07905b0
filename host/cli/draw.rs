//! Drawing diagnostics for people. The evaluator has already escaped every text in them.

use std::env;
use std::io::{self, IsTerminal};

use annotate_snippets::{
    Annotation, AnnotationKind, Group, Level, Origin, Padding, Renderer, Snippet,
};

use crate::engine::wit::authoring::{Diagnostic, Span, Validation};

pub fn validations(validations: &[Validation]) -> String {
    // Long lines arrive cut, and a second cut could hide the mark.
    let renderer = renderer().term_width(usize::from(u16::MAX));
    let mut text = String::new();
    for Validation { path, kind, diagnostics, note } in validations {
        for diagnostic in diagnostics {
            let drawn = renderer.render(&groups(path, diagnostic));
            // One group ends with an empty margin and the next starts with one.
            let mut lines: Vec<_> = drawn.lines().collect();
            lines.dedup();
            text += &lines.join("\n");
            text += "\n\n";
        }
        let kind = kind.as_deref().unwrap_or("document");
        let note = note.as_ref().map(|note| format!("; {note}")).unwrap_or_default();
        text += &match diagnostics.len() {
            0 => format!("{path}: valid {kind}{note}\n"),
            1 => format!("{path}: 1 fault in this {kind}{note}\n"),
            count => format!("{path}: {count} faults in this {kind}{note}\n"),
        };
    }
    text
}

fn renderer() -> Renderer {
    // An old Windows console prints colour codes as text, and sets neither of these.
    let capable = env::var_os("TERM")
        .map_or_else(|| cfg!(unix) || env::var_os("WT_SESSION").is_some(), |term| term != "dumb");
    let wanted = env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
    if capable && wanted && io::stdout().is_terminal() {
        Renderer::styled()
    } else {
        Renderer::plain()
    }
}

fn groups<'a>(path: &'a str, diagnostic: &'a Diagnostic) -> Vec<Group<'a>> {
    let Diagnostic { message, help, key, span, earlier } = diagnostic;
    // The library would count columns in the escaped line, so it is given the true position.
    let origin = span.iter().fold(Origin::path(path), |origin, Span { start, .. }| {
        origin.line(start.line as usize).char_column(start.column as usize)
    });
    let label = if earlier.is_some() { "again here" } else { key };
    let earlier = earlier.iter().map(|it| snippet(it, AnnotationKind::Context, "first here"));
    let faulty = span.iter().map(|it| snippet(it, AnnotationKind::Primary, label));
    let mut groups = vec![Level::ERROR.primary_title(message).element(origin)];
    groups.extend(earlier.chain(faulty).map(|it| Group::with_level(Level::ERROR).element(it)));
    let last = groups.pop().map(|last| last.element(Padding).element(Level::HELP.message(help)));
    groups.extend(last);
    groups
}

fn snippet<'a>(span: &Span, kind: AnnotationKind, label: &'a str) -> Snippet<'a, Annotation<'a>> {
    let Span { start, before, marked, after, .. } = span;
    let mark = kind.span(before.len()..before.len() + marked.len());
    Snippet::source(format!("{before}{marked}{after}"))
        .line_start(start.line as usize)
        .annotation(mark.label((!label.is_empty()).then_some(label)))
}
