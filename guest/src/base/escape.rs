//! Keeping users' text from acting on a terminal or hiding from a reader.

use std::borrow::Cow;
use std::fmt::Write;

/// Stands for a credential.
pub const MASK: &str = "[masked]";

/// Controls, and characters that show as nothing, pass for a space, or reorder their neighbours.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{a0}' | '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}'..='\u{1160}' | '\u{1680}'
            | '\u{17b4}'..='\u{17b5}' | '\u{180b}'..='\u{180f}' | '\u{2000}'..='\u{200f}'
            | '\u{2028}'..='\u{202f}' | '\u{205f}'..='\u{206f}' | '\u{2800}' | '\u{3000}'
            | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}'
            | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
            | '\u{e0000}'..='\u{e0fff}')
}

/// `text` with each hidden character as `\u{…}`.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut shown = String::new();
    for character in text.chars() {
        if is_hidden(character) {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

/// Without the sequences that colour text, move the cursor or make a link. Any other stays, for
/// [`visible`] to show. A carriage return ends a line.
pub fn without_colours(text: &str) -> String {
    let mut pieces = text.split('\x1b');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    let mut is_in_link = false;
    for piece in pieces {
        let was_in_link = std::mem::take(&mut is_in_link);
        let rest = if let Some(control) = piece.strip_prefix('[') {
            let last = control.trim_start_matches(|letter| matches!(letter, ' '..='?'));
            last.strip_prefix(|letter| matches!(letter, '@'..='~'))
        } else if let Some(link) = piece.strip_prefix("]8;") {
            let end = link.find(['\x07', '\n']);
            is_in_link = end.is_none();
            Some(end.and_then(|end| link.get(end..)).unwrap_or_default().trim_start_matches('\x07'))
        } else {
            piece.strip_prefix(if was_in_link { "\\" } else { "(B" })
        };
        plain.extend(rest.map_or(["\x1b", piece], |rest| ["", rest]));
    }
    if plain.contains('\r') { plain.replace("\r\n", "\n").replace('\r', "\n") } else { plain }
}

/// As [`visible`], with each byte that is not UTF-8 as `\x…`.
pub fn visible_bytes(bytes: &[u8]) -> String {
    let mut shown = String::new();
    for chunk in bytes.utf8_chunks() {
        let _ = write!(shown, "{}{}", visible(chunk.valid()), chunk.invalid().escape_ascii());
    }
    shown
}

/// Rewrites the chosen non-ASCII characters of JSON text, and DEL, as `\u` escapes. They can
/// only stand in strings, so the value stays the same.
pub fn in_json(json: String, chosen: impl Fn(char) -> bool) -> String {
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character >= '\x7f' && chosen(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(escaped, "\\u{unit:04x}");
            }
        } else {
            escaped.push(character);
        }
    }
    escaped
}
