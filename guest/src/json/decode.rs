//! From a file's bytes to its text.

use std::borrow::Cow;

use super::{Cause, Fault, Limits, Rejection, Span};
use crate::wit::types::{Document, ReadFailure};

const SAVE_AS_UTF8: &str = "save the file as UTF-8";

/// UTF-8 with or without a byte-order mark, or UTF-16 with one. The mark is not part of the text.
pub fn decode(document: &Document, limits: Limits) -> Result<Cow<'_, str>, Rejection> {
    match document.bytes() {
        Ok(bytes) if bytes.len() <= limits.bytes as usize => text_of(bytes),
        Ok(_) | Err(ReadFailure::TooLarge) => {
            Err(refuse(Cause::MoreThan(limits.bytes.into(), "bytes"), ReadFailure::TooLarge.fix()))
        }
        Err(failure) => Err(refuse(failure.cause(), failure.fix())),
    }
}

fn text_of(bytes: &[u8]) -> Result<Cow<'_, str>, Rejection> {
    match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            Err(refuse("UTF-32, not UTF-8", SAVE_AS_UTF8))
        }
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0, 1..=0x7f, ..] | [1..=0x7f, 0, ..] => {
            Err(refuse("UTF-16 without a byte-order mark, not UTF-8", SAVE_AS_UTF8))
        }
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest).map(Cow::from).map_err(|_| {
            let valid = rest.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            let end = Span { start: valid.len(), end: valid.len() };
            Rejection::unavailable(Fault::whole("not valid UTF-8", SAVE_AS_UTF8).at(valid, end))
        }),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, Rejection> {
    let (pairs, odd) = bytes.as_chunks();
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<String, _>>()
        .ok()
        .filter(|_| odd.is_empty())
        .map(Cow::from)
        .ok_or_else(|| refuse("not valid UTF-16", SAVE_AS_UTF8))
}

fn refuse(cause: impl Into<Cause>, help: &str) -> Rejection {
    Rejection::unavailable(Fault::whole(cause, help))
}
