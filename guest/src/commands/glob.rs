//! What a shell's glob could name. Shells and locales differ, so every doubt counts as a match.

use crate::commands::work::Work;

/// One name of a glob.
pub struct NamePattern {
    /// The plain text between wildcards. One piece means that there is no wildcard.
    pieces: Vec<String>,
    matches_hidden: bool,
    /// How many characters a match has, if `?` is the only wildcard.
    length: Option<usize>,
}

impl NamePattern {
    pub fn new(pattern: &str) -> Self {
        let (mut pieces, mut piece, mut length) = (Vec::new(), String::new(), Some(0));
        let mut matches_hidden = pattern.starts_with('.') || pattern.starts_with("\\.");
        let last_bracket = pattern.rfind(']');
        let mut characters = pattern.char_indices();
        while let Some((at, character)) = characters.next() {
            length = length.map(|counted| counted + 1);
            match character {
                '\\' => piece.extend(characters.next().map(|(_, plain)| plain)),
                '?' => pieces.push(std::mem::take(&mut piece)),
                // Where a set ends, and what a range holds, is the shell's and the locale's affair.
                '*' | '[' if character == '*' || last_bracket > Some(at) => {
                    if character == '[' {
                        let set =
                            characters.by_ref().take_while(|(at, _)| Some(*at) < last_bracket);
                        matches_hidden |=
                            set.filter(|(_, member)| *member == '.').count() > 0 && at == 0;
                    }
                    length = None;
                    pieces.push(std::mem::take(&mut piece));
                }
                plain => piece.push(plain),
            }
        }
        pieces.push(piece);
        Self { pieces, matches_hidden, length }
    }

    /// The name, if there is no wildcard.
    pub fn plain(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [only] => Some(only),
            _ => None,
        }
    }

    pub fn may_match(&self, name: &str) -> bool {
        let [first, middle @ .., last] = self.pieces.as_slice() else {
            return self.plain() == Some(name);
        };
        let past = |rest: &str, piece: &String| Some(rest.find(piece.as_str())? + piece.len());
        let inner =
            name.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
        (self.matches_hidden || !name.starts_with('.'))
            && self.length.is_none_or(|length| length == name.len() || !name.is_ascii())
            && inner.is_some_and(|inner| {
                middle
                    .iter()
                    .try_fold(inner, |rest, piece| rest.get(past(rest, piece)?..))
                    .is_some()
            })
    }

    pub fn cost(&self) -> usize {
        32 + 4 * self.pieces.len()
    }
}

/// Whether the glob could become this word, whatever files there are.
pub fn may_name(glob: &str, word: &str, work: &Work) -> bool {
    let mut names = word.split('/');
    let matches =
        |pattern: &str| names.next().is_some_and(|name| NamePattern::new(pattern).may_match(name));
    work.spend(64 + 4 * (glob.len() + word.len()))
        && (glob.contains("**") || glob.split('/').all(matches) && names.next().is_none())
}

/// The word that a glob becomes when nothing matches it.
pub fn unmatched(glob: &str) -> String {
    let mut characters = glob.chars();
    std::iter::from_fn(|| {
        characters.next().and_then(|next| if next == '\\' { characters.next() } else { Some(next) })
    })
    .collect()
}

/// The glob that matches only this text.
pub fn escaped(text: &str) -> String {
    let escape =
        |letter: char| "*?[]\\".contains(letter).then_some('\\').into_iter().chain([letter]);
    text.chars().flat_map(escape).collect()
}

/// At least as many as its braces give.
pub fn choices(glob: &str) -> usize {
    let commas = glob.split('{').skip(1).map(|rest| 1 + rest.matches(',').count());
    commas.fold(1, usize::saturating_mul)
}
