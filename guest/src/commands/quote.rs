//! Showing a piece of a command inside a reason.

use std::borrow::Cow;

/// Text from a command, in backticks, cut to fit a line.
pub fn quoted(text: &str) -> String {
    ["`", &cut(text), "`"].concat()
}

pub fn cut(text: &str) -> Cow<'_, str> {
    const SHOWN: usize = 100;
    let start = text.get(..text.floor_char_boundary(SHOWN)).unwrap_or_default();
    let shown = start.split('\n').next().unwrap_or_default();
    if shown.len() < text.len() { [shown, "..."].concat().into() } else { text.into() }
}
