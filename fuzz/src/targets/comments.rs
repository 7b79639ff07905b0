//! A second reader of JSON with comments, to check the evaluator's against.

use serde_json::Value;

/// The value and the comments of `text`, which must be sound.
pub fn read(text: &str) -> (Value, Vec<&str>) {
    let (plain, comments) = take_out(text);
    (serde_json::from_str(&plain).unwrap_or_else(|error| panic!("{error}: {text:?}")), comments)
}

/// `text` without its comments, and those without the blanks at the end of their line.
pub fn take_out(text: &str) -> (String, Vec<&str>) {
    let (mut plain, mut comments) = (String::new(), Vec::new());
    let (mut rest, mut is_in_string, mut is_escaped) = (text, false, false);
    while let Some(letter) = rest.chars().next() {
        let length = match rest.get(..2).filter(|_| !is_in_string) {
            Some("//") => rest.find('\n').unwrap_or(rest.len()),
            Some("/*") => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            _ => {
                is_in_string ^= letter == '"' && !is_escaped;
                is_escaped = letter == '\\' && !is_escaped;
                plain.push(letter);
                rest = &rest[letter.len_utf8()..];
                continue;
            }
        };
        comments.push(rest[..length].trim_end_matches([' ', '\t', '\r']));
        plain.push(' ');
        rest = &rest[length..];
    }
    (plain, comments)
}
