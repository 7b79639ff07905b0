//! Editing a JSON text in place. Every other byte stays as its owner saved it, comments included,
//! and removing what was appended gives the old text back.
//!
//! New text is given with two spaces a level, and is made to fit the file.

use super::parse::blank_length;
use super::{Kind, Span, Value};

/// JSON's white space. Any other can only be a part of a comment.
const BLANKS: [char; 4] = [' ', '\t', '\n', '\r'];

/// `text` with a last item or member in `container`, which stays on one line if it is on one.
pub fn append(text: &str, container: &Value<'_>, child: &str) -> String {
    match children(container).last() {
        Some(last) if !starts_line(text, last.start) => {
            insert(text, last.end, &format!(", {}", on_one_line(child)))
        }
        _ => append_line(text, container, child),
    }
}

/// `text` with a last item or member in `container`, which starts a line.
pub fn append_line(text: &str, container: &Value<'_>, child: &str) -> String {
    let style = Style::of(text);
    let outer = indentation(text, container.span.start);
    let last = children(container).pop();
    let inner = match last.filter(|last| starts_line(text, last.start)) {
        Some(last) => indentation(text, last.start).to_owned(),
        None => [outer, style.level].concat(),
    };
    let line = [style.newline, &inner, &style.fit(child, &inner)].concat();
    // A comment stays beside what it was written for, so the new line goes below the last one.
    let tail = Span {
        start: last.map_or(container.span.start + 1, |last| last.end),
        end: container.span.end - 1,
    };
    let comments = slice(text, tail).trim_end_matches(BLANKS);
    match last {
        None if comments.is_empty() => splice(text, tail, &[&line, style.newline, outer].concat()),
        None => insert(text, tail.start + comments.len(), &line),
        Some(last) => insert(&insert(text, tail.start + comments.len(), &line), last.end, ","),
    }
}

pub fn replace(text: &str, old: &Value<'_>, new: &str) -> String {
    splice(text, old.span, &Style::of(text).fit(new, indentation(text, old.span.start)))
}

/// `text` without the item or member of `container` that holds `value`.
pub fn remove(text: &str, container: &Value<'_>, value: &Value<'_>) -> String {
    let children = children(container);
    let before = children.iter().rfind(|child| child.end <= value.span.start);
    let mut rest = children.iter().skip_while(|child| child.end <= value.span.start);
    let Some(own) = rest.next() else { return text.to_owned() };
    let next = rest.next();
    let start = before.map_or(container.span.start + 1, |before| before.end);
    let end = next.map_or(container.span.end - 1, |next| next.start);
    let lead = slice(text, Span { start, end: own.start });
    let trail = slice(text, Span { start: own.end, end });
    let (lead, trail) = match (before, next) {
        (Some(_), _) => (without_comma(lead), trail.to_owned()),
        (None, _) => (lead.to_owned(), without_comma(trail)),
    };
    let kept = match (before, next) {
        (None, None) if lead.trim().is_empty() && trail.trim().is_empty() => String::new(),
        (None, Some(_)) => lead + trail.trim_start(),
        // The end of the line may be what closes a comment.
        _ if ends_in_a_line_comment(&lead) && !starts_with_a_line_end(&trail) => lead + &trail,
        _ => [lead.trim_end_matches(BLANKS), &trail].concat(),
    };
    splice(text, Span { start, end }, &kept)
}

/// Whether text in place of the white space that ends `gap` would be a part of a comment.
fn ends_in_a_line_comment(gap: &str) -> bool {
    let followed = [gap.trim_end_matches(BLANKS), "0"].concat();
    blank_length(&followed) == followed.len()
}

fn starts_with_a_line_end(gap: &str) -> bool {
    gap.trim_start_matches([' ', '\t', '\r']).starts_with('\n')
}

/// `gap` holds only white space, comments, and at most one comma outside those.
fn without_comma(gap: &str) -> String {
    let comma = blank_length(gap);
    let is_there = gap.as_bytes().get(comma) == Some(&b',');
    splice(gap, Span { start: comma, end: comma + usize::from(is_there) }, "")
}

/// Whether `container`, a member's value, holds one child, and no comment beside it or after its key.
pub fn holds_only_one_child(text: &str, container: &Value<'_>) -> bool {
    let [child] = children(container)[..] else { return false };
    let lead = Span { start: container.span.start + 1, end: child.start };
    let trail = Span { start: child.end, end: container.span.end - 1 };
    let before = slice(text, Span { start: 0, end: container.span.start }).trim_end();
    before.strip_suffix(':').is_some_and(|key| key.trim_end().ends_with('"'))
        && [lead, trail].iter().all(|gap| slice(text, *gap).trim().is_empty())
}

/// Where each item is, or each member with its key.
fn children(container: &Value<'_>) -> Vec<Span> {
    match &container.kind {
        Kind::Array(items) => items.iter().map(|item| item.span).collect(),
        Kind::Object(members) => members
            .iter()
            .map(|member| Span { end: member.value.span.end, ..member.key_span })
            .collect(),
        _ => Vec::new(),
    }
}

fn on_one_line(new: &str) -> String {
    Vec::from_iter(new.lines().map(str::trim_start)).join(" ")
}

pub fn indentation(text: &str, offset: usize) -> &str {
    let line = line_before(text, offset);
    line.strip_suffix(line.trim_start_matches(BLANKS)).unwrap_or_default()
}

pub fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn starts_line(text: &str, offset: usize) -> bool {
    let before = line_before(text, offset);
    blank_length(before) == before.len()
}

fn line_before(text: &str, offset: usize) -> &str {
    text.get(..offset).and_then(|before| before.rsplit(['\n', '\r']).next()).unwrap_or_default()
}

fn slice(text: &str, span: Span) -> &str {
    text.get(span.start..span.end).unwrap_or_default()
}

pub fn insert(text: &str, offset: usize, new: &str) -> String {
    splice(text, Span { start: offset, end: offset }, new)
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
        Self { newline: newline(text), level: if first_key.is_empty() { "  " } else { first_key } }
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
