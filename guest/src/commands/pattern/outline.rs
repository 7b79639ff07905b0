//! A pattern's words up to its first wildcard, for telling how far it reaches.

use super::Pattern;
use super::word::{PatternWord, Piece};

/// Braces multiply, so only so many of their choices are looked at.
const MAX_OUTLINES: usize = 256;

#[derive(Clone, Default)]
pub struct Outline {
    /// The program and its first arguments.
    pub words: Vec<String>,
    /// Whether a wildcard follows them.
    pub is_open: bool,
}

impl Pattern {
    /// One for each choice of its braces. A word such as `test:*` counts as its text.
    pub fn outlines(&self) -> Vec<Outline> {
        let mut outlines = vec![Outline::default()];
        for word in [&self.program].into_iter().chain(&self.arguments) {
            let texts = match word {
                PatternWord::Any => vec!["*".to_owned()],
                PatternWord::Plain(text) => vec![text.clone()],
                PatternWord::Pieces(pieces) => texts(pieces),
            };
            let is_plain = matches!(word, PatternWord::Plain(_));
            let (open, closed): (Vec<_>, Vec<_>) =
                outlines.into_iter().partition(|outline| outline.is_open);
            let longer = closed.iter().flat_map(|outline| {
                texts.iter().map(|text| {
                    let mut outline = outline.clone();
                    match text.split_once('*').filter(|_| !is_plain) {
                        Some(("" | "-" | "--", _)) => outline.is_open = true,
                        Some((start, _)) => outline.words.push(start.to_owned()),
                        None => outline.words.push(text.clone()),
                    }
                    outline
                })
            });
            outlines = open.into_iter().chain(longer).take(MAX_OUTLINES).collect();
        }
        outlines
    }

    /// Its text with a lone `*` in place of all but the first `count` arguments. It must have no braces.
    pub fn open_after(mut self, count: usize) -> String {
        self.arguments.truncate(count);
        self.example("*") + " *"
    }
}

fn texts(pieces: &[Piece]) -> Vec<String> {
    pieces.iter().fold(vec![String::new()], |starts, piece| {
        let ends = match piece {
            Piece::Text(text) => vec![text.clone()],
            Piece::Star => vec!["*".to_owned()],
            Piece::Home => vec!["~".to_owned()],
            Piece::Either(choices) => {
                choices.iter().flat_map(|choice| texts(choice)).take(MAX_OUTLINES).collect()
            }
        };
        let joined =
            starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")));
        joined.take(MAX_OUTLINES).collect()
    })
}
