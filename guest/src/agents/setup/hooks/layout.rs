//! Adding to a JSON text and taking from it, so that the one undoes the other byte for byte.
//!
//! New text is given with two spaces a level, and is made to fit the file.

use crate::json::{Kind, Span, Value};
use crate::source::draft::{indentation, starts_line};

/// `text` with a last item or member in `container`.
pub fn append(text: &str, container: &Value<'_>, child: &str) -> String {
    let (span, children) = (container.span, children(container));
    let (style, outer) = (Style::of(text), indentation(text, span.start));
    let Some(last) = children.last() else {
        let (open, close) = brackets(container);
        let lines = child.lines().map(|line| format!("  {line}\n"));
        let whole = format!("{open}\n{}{close}", String::from_iter(lines));
        return splice(text, span, &style.fit(&whole, outer));
    };
    let added = if starts_line(text, last.start) {
        let inner = indentation(text, last.start);
        format!(",{}{inner}{}", style.newline, style.fit(child, inner))
    } else {
        format!(", {}", on_one_line(child))
    };
    splice(text, Span { start: last.end, ..*last }, &added)
}

pub fn replace(text: &str, old: &Value<'_>, new: &str) -> String {
    splice(text, old.span, &Style::of(text).fit(new, indentation(text, old.span.start)))
}

/// `text` without the item or member of `container` that holds `value`.
pub fn remove(text: &str, container: &Value<'_>, value: &Value<'_>) -> String {
    let children = children(container);
    let before = children.iter().rfind(|child| child.end <= value.span.start);
    let mut rest = children.iter().skip_while(|child| child.end <= value.span.start);
    match (before, rest.next(), rest.next()) {
        (Some(before), Some(own), _) => splice(text, Span { start: before.end, ..*own }, ""),
        (None, Some(own), Some(next)) => splice(text, Span { end: next.start, ..*own }, ""),
        _ => {
            let (open, close) = brackets(container);
            splice(text, container.span, &format!("{open}{close}"))
        }
    }
}

/// Where each item is, or each member with its key.
pub fn children(container: &Value<'_>) -> Vec<Span> {
    match &container.kind {
        Kind::Array(items) => items.iter().map(|item| item.span).collect(),
        Kind::Object(members) => {
            members.iter().map(|it| Span { end: it.value.span.end, ..it.key_span }).collect()
        }
        _ => Vec::new(),
    }
}

pub fn on_one_line(new: &str) -> String {
    Vec::from_iter(new.lines().map(str::trim_start)).join(" ")
}

fn brackets(container: &Value<'_>) -> (char, char) {
    if matches!(container.kind, Kind::Array(_)) { ('[', ']') } else { ('{', '}') }
}

fn splice(text: &str, span: Span, new: &str) -> String {
    [text.get(..span.start).unwrap_or_default(), new, text.get(span.end..).unwrap_or_default()]
        .concat()
}

struct Style<'a> {
    newline: &'static str,
    /// One level of indentation.
    level: &'a str,
}

impl<'a> Style<'a> {
    fn of(text: &'a str) -> Self {
        let first_key = text.find('"').map_or("", |offset| indentation(text, offset));
        Self {
            newline: if text.contains("\r\n") { "\r\n" } else { "\n" },
            level: if first_key.is_empty() { "  " } else { first_key },
        }
    }

    /// `new`, to start on a line that is indented by `margin`.
    fn fit(&self, new: &str, margin: &str) -> String {
        let lines = new.lines().map(|line| {
            let content = line.trim_start_matches(' ');
            self.level.repeat((line.len() - content.len()) / 2) + content
        });
        Vec::from_iter(lines).join(&[self.newline, margin].concat())
    }
}
