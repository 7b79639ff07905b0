//! Matching one word.

use super::parse::spell;
use crate::commands::work::Work;

pub enum PatternWord {
    /// A lone `*`.
    Any,
    Plain(String),
    Pieces(Vec<Piece>),
}

pub enum Piece {
    Text(String),
    Star,
    /// A leading `~`, since the program gets it expanded.
    Home,
    Either(Vec<Vec<Piece>>),
}

/// What matching needs besides the two words.
#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    pub home: Option<&'a str>,
    pub work: &'a Work,
}

/// How a text is to be matched.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Whole,
    /// Anything may follow the text.
    Prefix,
    /// A `*` matches nothing before this offset, and nothing at all if it is past the end.
    SpelledTo(usize),
}

impl Matcher<'_> {
    pub fn matches(self, word: &PatternWord, text: &str) -> bool {
        self.test(word, text, Mode::Whole)
    }

    /// Whether it matches some text that starts with `prefix`.
    pub fn may_match(self, word: &PatternWord, prefix: &str) -> bool {
        self.test(word, prefix, Mode::Prefix)
    }

    /// Whether it matches every text that starts with `prefix`.
    pub fn must_match(self, word: &PatternWord, prefix: &str) -> bool {
        matches!(word, PatternWord::Pieces(pieces) if matches!(pieces.last(), Some(Piece::Star)))
            && self.matches(word, prefix)
    }

    /// Whether it matches, with no `*` standing for any of the first `length` bytes.
    pub fn spells(self, word: &PatternWord, text: &str, length: usize) -> bool {
        !matches!(word, PatternWord::Any) && self.test(word, text, Mode::SpelledTo(length))
    }

    pub fn matches_pieces(self, pieces: &[Piece], text: &str) -> bool {
        self.advance(pieces, text, Mode::Whole, vec![0]).last() == Some(&text.len())
    }

    fn test(self, word: &PatternWord, text: &str, mode: Mode) -> bool {
        match word {
            PatternWord::Any => true,
            PatternWord::Plain(plain) => {
                self.work.spend(1 + plain.len().min(text.len()))
                    && if mode == Mode::Prefix { plain.starts_with(text) } else { plain == text }
            }
            PatternWord::Pieces(pieces) => {
                self.advance(pieces, text, mode, vec![0]).last() == Some(&text.len())
            }
        }
    }

    /// Every offset, in order, that `pieces` can reach from one of `offsets`. Following them all at
    /// once takes no backtracking.
    fn advance(
        self,
        pieces: &[Piece],
        text: &str,
        mode: Mode,
        mut offsets: Vec<usize>,
    ) -> Vec<usize> {
        for piece in pieces {
            let Some(&first) = offsets.first() else { break };
            if !self.work.spend(16 + offsets.len()) {
                return Vec::new();
            }
            offsets = match piece {
                Piece::Text(plain) => self.past(plain, text, mode, &offsets),
                Piece::Home => match self.home {
                    Some(home) => self.past(home, text, mode, &offsets),
                    None => Vec::new(),
                },
                Piece::Star => {
                    let least = if let Mode::SpelledTo(length) = mode { length } else { first };
                    let start = offsets.iter().find(|offset| **offset >= least);
                    self.work.spend(text.len());
                    start.map_or_else(Vec::new, |start| (*start..=text.len()).collect())
                }
                Piece::Either(choices) => {
                    let mut ends = Vec::new();
                    for choice in
                        choices.iter().take_while(|_| self.work.spend(16 + 8 * offsets.len()))
                    {
                        ends.extend(self.advance(choice, text, mode, offsets.clone()));
                    }
                    ends.sort_unstable();
                    ends.dedup();
                    ends
                }
            };
        }
        offsets
    }

    fn past(self, plain: &str, text: &str, mode: Mode, offsets: &[usize]) -> Vec<usize> {
        if !self.work.spend(offsets.len().saturating_mul(plain.len().min(text.len()))) {
            return Vec::new();
        }
        let end = |offset: &usize| {
            let rest = text.as_bytes().get(*offset..)?;
            if rest.starts_with(plain.as_bytes()) {
                return Some(offset + plain.len());
            }
            (mode == Mode::Prefix && plain.as_bytes().starts_with(rest)).then_some(text.len())
        };
        offsets.iter().filter_map(end).collect()
    }
}

impl PatternWord {
    /// A word that it matches, quoted for a shell. Nothing for a lone `*` that is filled with nothing.
    pub fn example(&self, filler: &str) -> Option<String> {
        fn write(pieces: &[Piece], filler: &str) -> String {
            let piece = |piece: &Piece| match piece {
                Piece::Text(text) => spell(text).into_owned(),
                Piece::Star => filler.to_owned(),
                Piece::Home => "~".to_owned(),
                Piece::Either(choices) => {
                    choices.first().map(|first| write(first, filler)).unwrap_or_default()
                }
            };
            pieces.iter().map(piece).collect()
        }
        match self {
            Self::Any => Some(filler.to_owned()).filter(|word| !word.is_empty()),
            Self::Plain(text) => Some(spell(text).into_owned()),
            Self::Pieces(pieces) => Some(write(pieces, filler)),
        }
    }

    /// Whether it is written with a `/`.
    pub fn is_path(&self) -> bool {
        fn has_slash(piece: &Piece) -> bool {
            match piece {
                Piece::Text(text) => text.contains('/'),
                Piece::Either(choices) => choices.iter().all(|choice| choice.iter().any(has_slash)),
                Piece::Star | Piece::Home => false,
            }
        }
        match self {
            Self::Any => false,
            Self::Plain(text) => text.contains('/'),
            Self::Pieces(pieces) => pieces.iter().any(has_slash),
        }
    }
}
