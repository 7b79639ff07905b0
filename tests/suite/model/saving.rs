//! The many ways to save one value as a file, a few of them broken.

use fastrand::Rng;
use serde_json::{Value, json};

use super::cases::Draw;
use super::json::Json;

#[derive(Clone)]
pub struct Saved {
    pub bytes: Vec<u8>,
    /// Nothing if the bytes are not JSON.
    pub value: Option<Json>,
}

impl Saved {
    /// In any key order, spacing, escaping and encoding.
    pub fn new(value: Json, rng: &mut Rng) -> Self {
        let mut text = String::new();
        let ornate = rng.one_in(3);
        write(&value, ornate, rng, &mut text);
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        let bytes = match rng.below(24) {
            0 => format!("\u{feff}{text}").into_bytes(),
            1 => units().flat_map(u16::to_le_bytes).collect(),
            2 => units().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        };
        Self { bytes, value: Some(value) }
    }

    /// Now and then with a change of shape, a slip of syntax, or a size at the limit or just past it.
    pub fn carelessly(mut value: Json, max_bytes: usize, rng: &mut Rng) -> Self {
        if rng.one_in(10) {
            value.disturb(rng);
        }
        if !rng.one_in(30) {
            return Self::new(value, rng);
        }
        let mut bytes = compact(&value, rng).into_bytes();
        let quote = bytes.iter().rposition(|&byte| byte == b'"');
        match (rng.below(20), quote) {
            (0, _) => {
                bytes.append(&mut vec![
                    b' ';
                    (max_bytes + rng.below(2)).saturating_sub(bytes.len())
                ]);
                return Self { bytes, value: Some(value) };
            }
            (1..10, Some(quote)) => {
                let slip = rng.pick::<&[u8]>(&[br"\ud800", br"\udc00", br"\qz", b"\n", b"\xff"]);
                bytes.splice(quote..quote, slip.iter().copied());
            }
            (10..13, Some(quote)) => bytes.truncate(quote),
            (13..16, _) => bytes.insert(bytes.len() - 1, b','),
            _ => bytes.extend(rng.pick(&[" qz", " {}", "// qz", "\0", "\u{a0}"]).bytes()),
        }
        Self { bytes, value: None }
    }

    pub fn captured(&self) -> Value {
        match str::from_utf8(&self.bytes) {
            Ok(text) => json!({"text": text}),
            Err(_) => json!({"base64": base64(&self.bytes)}),
        }
    }
}

impl std::fmt::Debug for Saved {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}", self.bytes.trim_ascii_end().escape_ascii())
    }
}

/// Replays facts as a capture of the embedded evaluator.
pub fn replay(command: &str, facts: Value) -> holdshort::Report {
    let mut capture = json!({
        "format_version": 1, "kind": "capture", "command": command,
        "evaluator": {"version": holdshort_evaluator::VERSION, "digest": holdshort_evaluator::PLANNER_DIGEST},
    });
    capture["facts"] = facts;
    holdshort::replay(&serde_json::to_vec(&capture).unwrap())
}

pub fn compact(value: &Json, rng: &mut Rng) -> String {
    let mut text = String::new();
    write(value, false, rng, &mut text);
    text
}

fn write(value: &Json, ornate: bool, rng: &mut Rng, out: &mut String) {
    space(ornate, rng, out);
    match value {
        Json::Null => out.push_str("null"),
        Json::Bool(truth) => out.push_str(&truth.to_string()),
        Json::Number(spelling) => out.push_str(spelling),
        Json::Text(text) => quote(text, ornate, rng, out),
        Json::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                write(item, ornate, rng, out);
            }
            out.push(']');
        }
        Json::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            rng.mix(&mut members);
            out.push('{');
            for (index, (key, value)) in members.into_iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                space(ornate, rng, out);
                quote(key, ornate, rng, out);
                space(ornate, rng, out);
                out.push(':');
                write(value, ornate, rng, out);
            }
            out.push('}');
        }
    }
    space(ornate, rng, out);
}

fn space(ornate: bool, rng: &mut Rng, out: &mut String) {
    if ornate {
        out.push_str(rng.pick(&["", "", "", " ", "\t", "\n", "\r\n"]));
    }
}

fn quote(text: &str, ornate: bool, rng: &mut Rng, out: &mut String) {
    out.push('"');
    let escaped = ornate && rng.one_in(6);
    for character in text.chars() {
        match character {
            _ if escaped && rng.one_in(3) => escape(character, rng, out),
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '/' if escaped => out.push_str("\\/"),
            '\0'..' ' => escape(character, rng, out),
            _ => out.push(character),
        }
    }
    out.push('"');
}

fn escape(character: char, rng: &mut Rng, out: &mut String) {
    for unit in character.encode_utf16(&mut [0; 2]) {
        out.push_str(&if rng.bool() { format!("\\u{unit:04x}") } else { format!("\\u{unit:04X}") });
    }
}

/// The suite has no other use for a library that does this.
fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digit = |chunk: &[u8], index: usize| {
        let bits = (0..3).fold(0, |bits, at| bits << 8 | usize::from(*chunk.get(at).unwrap_or(&0)));
        if index > chunk.len() { '=' } else { DIGITS[bits >> (18 - 6 * index) & 63].into() }
    };
    bytes.chunks(3).flat_map(|chunk| (0..4).map(move |index| digit(chunk, index))).collect()
}
