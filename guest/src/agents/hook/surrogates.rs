//! JavaScript cuts text in the middle of a character, and writes the half as an escape.

use std::borrow::Cow;

const HIGH: std::ops::Range<u16> = 0xd800..0xdc00;
const LOW: std::ops::Range<u16> = 0xdc00..0xe000;
const ESCAPE_BYTES: usize = 6;

/// JSON text with each lone half as U+FFFD, which is what a program that the agent starts would get.
pub fn repaired(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = text.get(at..at + ESCAPE_BYTES)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let (mut repaired, mut from) = (Cow::Borrowed(text), 0);
    while let Some(at) =
        text.get(from..).and_then(|rest| rest.find('\\')).map(|offset| from + offset)
    {
        let end = at + ESCAPE_BYTES;
        from = match unit(at) {
            Some(it) if HIGH.contains(&it) && unit(end).is_some_and(|low| LOW.contains(&low)) => {
                end + ESCAPE_BYTES
            }
            Some(it) if HIGH.contains(&it) || LOW.contains(&it) => {
                repaired.to_mut().replace_range(at..end, "\\ufffd");
                end
            }
            _ => at + 2,
        };
    }
    repaired
}
