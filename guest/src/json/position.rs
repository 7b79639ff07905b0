//! From byte offsets to lines and columns.

use std::collections::BTreeMap;

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

const START: Position = Position { line: 1, column: 1 };

impl Position {
    /// It passes over the text before `offset`. For several offsets, use [`Positions`].
    pub fn of(text: &str, offset: usize) -> Self {
        START.after(text.as_bytes(), 0, offset)
    }

    fn after(mut self, text: &[u8], from: usize, to: usize) -> Self {
        let mut previous = from.checked_sub(1).and_then(|index| text.get(index));
        for byte in text.iter().take(to).skip(from) {
            match byte {
                b'\n' if previous == Some(&b'\r') => {}
                b'\n' | b'\r' => self = Self { line: self.line + 1, column: 1 },
                0x80..0xc0 => {}
                _ => self.column += 1,
            }
            previous = Some(byte);
        }
        self
    }
}

/// The positions of any number of offsets, found in one pass.
pub struct Positions(BTreeMap<usize, Position>);

impl Positions {
    pub fn of(text: &str, offsets: impl IntoIterator<Item = usize>) -> Self {
        let mut found = BTreeMap::new();
        found.extend(offsets.into_iter().map(|offset| (offset, START)));
        let (mut from, mut reached) = (0, START);
        for (&offset, position) in &mut found {
            reached = reached.after(text.as_bytes(), from, offset);
            (from, *position) = (offset, reached);
        }
        Self(found)
    }

    /// For an offset that [`Self::of`] was given.
    pub fn at(&self, offset: usize) -> Position {
        self.0.get(&offset).copied().unwrap_or(START)
    }
}
