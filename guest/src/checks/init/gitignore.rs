//! Turning the lines of a root `.gitignore` into exclude patterns.

use crate::checks::exclude;

#[derive(Debug, PartialEq, Eq)]
pub enum Line<'a> {
    Ignore(String),
    /// A `!` line, and what it keeps.
    Keep(&'a str, String),
    /// It has no equal among our patterns.
    Unusable(&'a str),
}

pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let lines = text.split(['\n', '\r']).map(without_trailing_spaces);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        match line.strip_prefix('!') {
            Some(kept) => Line::Keep(line, glob(kept)),
            None => match glob(line) {
                glob if is_usable(&glob) => Line::Ignore(glob),
                _ => Line::Unusable(line),
            },
        }
    })
}

fn is_usable(glob: &str) -> bool {
    glob.len() <= exclude::MAX_PATTERN_BYTES
        && exclude::check(glob).is_ok()
        && !glob.contains("[:")
        && !glob.contains(|it: char| it.is_control() || it == char::REPLACEMENT_CHARACTER)
}

fn without_trailing_spaces(line: &str) -> &str {
    let trimmed = line.trim_end_matches(' ');
    if trimmed.ends_with('\\') { line.get(..=trimmed.len()).unwrap_or(line) } else { trimmed }
}

/// A slash before the end anchors a line to the root. Git has no braces, so they are literal.
fn glob(line: &str) -> String {
    let line = line.strip_suffix('/').unwrap_or(line);
    let mut glob = String::from(if line.contains('/') { "" } else { "**/" });
    let mut characters = line.strip_prefix('/').unwrap_or(line).chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                glob += &characters
                    .next()
                    .map_or("\\".to_owned(), |next| exclude::literal(&next.to_string()))
            }
            '{' | '}' => glob += &exclude::literal(&character.to_string()),
            _ => glob.push(character),
        }
    }
    glob
}
