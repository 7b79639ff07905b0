//! Splitting into words, and telling which of them are globs.

use std::borrow::Cow;
use std::mem;

use crate::commands::word::{Glob, Source, Unknown, Word};

/// What one word costs, beside its text.
const WORD_COST: usize = 16;

/// Collects the text of one written word, and adds the words that come of it to a list.
pub struct Fields<'a, 'b> {
    /// Whether splitting and globs apply.
    is_argument: bool,
    words: &'b mut Vec<Word<'a>>,
    field: Field,
    cost: usize,
}

#[derive(Default)]
struct Field {
    /// The text up to the first unknown stretch.
    text: String,
    /// Whether it is a word even if it is empty.
    kept: bool,
    /// Where `text` has a `*`, `?`, `[` or `]` outside quotes.
    wildcards: Vec<usize>,
    in_brackets: bool,
    quoted_in_brackets: bool,
    source: Option<Source>,
    splits: bool,
}

impl<'a, 'b> Fields<'a, 'b> {
    pub fn new(is_argument: bool, words: &'b mut Vec<Word<'a>>) -> Self {
        Self {
            is_argument,
            words,
            field: Field { kept: !is_argument, ..Field::default() },
            cost: 0,
        }
    }

    /// Whether nothing is before this point in the word, or in a list of paths, since the last `:`.
    pub fn may_start_path(&self, lists: bool) -> bool {
        let field = &self.field;
        field.source.is_none() && (field.text.is_empty() || (lists && field.text.ends_with(':')))
    }

    pub fn quoted(&mut self, text: &str) {
        self.field.kept = true;
        self.field.quoted_in_brackets |= self.field.in_brackets;
        self.push(text);
    }

    pub fn bare(&mut self, text: &str) {
        let field = &mut self.field;
        for (index, wildcard) in
            text.match_indices(['*', '?', '[', ']']).filter(|_| self.is_argument)
        {
            if field.source.is_some() {
                field.splits = true;
            } else {
                field.wildcards.push(field.text.len() + index);
                field.in_brackets = wildcard == "[" || (field.in_brackets && wildcard != "]");
            }
        }
        self.push(text);
    }

    /// Adds the value of a variable that is not quoted.
    pub fn value(&mut self, text: &str) {
        if !self.is_argument {
            return self.push(text);
        }
        // Shells differ on whether such a backslash quotes a wildcard, and `(` may start a pattern.
        if text.contains(['\\', '(']) {
            return self.unknown(&Unknown {
                prefix: Cow::Borrowed(""),
                splits: true,
                source: Source::Output,
            });
        }
        for (index, stretch) in text.split([' ', '\t', '\n']).enumerate() {
            if index > 0 && self.field.source.is_some() {
                self.field.splits = true;
                self.field.source = self.field.source.max(Some(Source::Output));
            } else if index > 0 {
                self.end_field();
            }
            self.bare(stretch);
        }
    }

    pub fn unknown(&mut self, unknown: &Unknown<'_>) {
        if !unknown.prefix.is_empty() {
            self.quoted(&unknown.prefix);
        }
        // Two numbers in a row may start with a zero, or hold a sign in the middle.
        let joined = self.field.source.map(|source| source.max(Source::Output));
        self.field.source = joined.max(Some(unknown.source));
        self.field.splits |= unknown.splits && self.is_argument;
    }

    /// Ends the last word, and says what all of them cost.
    pub fn finish(mut self) -> usize {
        self.end_field();
        self.cost
    }

    fn push(&mut self, text: &str) {
        self.cost += text.len();
        match self.field.source {
            None => self.field.text.push_str(text),
            Some(Source::Number | Source::Integer) if !text.is_empty() => {
                self.field.source = Some(Source::Output);
            }
            Some(_) => {}
        }
    }

    fn end_field(&mut self) {
        let field = mem::take(&mut self.field);
        if field.kept || !field.text.is_empty() || field.source.is_some() {
            self.cost += WORD_COST;
            self.words.push(field.word());
        }
    }
}

impl Field {
    fn word(mut self) -> Word<'static> {
        if self.source.is_none() {
            if self.wildcards.is_empty() {
                return Word::Known(self.text.into());
            }
            match self.pattern() {
                Some((pattern, true)) => return Word::Glob(Glob { pattern }),
                Some((_, false)) => return Word::Known(self.text.into()),
                None => {}
            }
        }
        if let Some(&first) = self.wildcards.first() {
            self.text.truncate(first);
            (self.splits, self.source) = (true, self.source.max(Some(Source::Output)));
        }
        let source = self.source.unwrap_or(Source::Output);
        Word::Unknown(Unknown { prefix: self.text.into(), splits: self.splits, source })
    }

    /// The text as a pattern, and whether it has a wildcard. None if shells would match it differently.
    fn pattern(&self) -> Option<(String, bool)> {
        let is_wild = |index: usize| self.wildcards.binary_search(&index).is_ok();
        let last_close =
            self.text.rmatch_indices(']').map(|(index, _)| index).find(|index| is_wild(*index));
        let (mut pattern, mut matches) = (String::with_capacity(self.text.len()), false);
        let mut characters = self.text.char_indices();
        while let Some((index, character)) = characters.next() {
            match character {
                '*' | '?' if is_wild(index) => matches = true,
                // In `[]` the `]` is a member, so it closes nothing.
                '[' if is_wild(index) && last_close > Some(index + 1) => {
                    let set: String = characters
                        .by_ref()
                        .map(|(_, letter)| letter)
                        .take_while(|letter| *letter != ']')
                        .collect();
                    let members = set.strip_prefix('!').unwrap_or(&set);
                    let is_plain =
                        |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
                    if self.quoted_in_brackets
                        || members.is_empty()
                        || !members.chars().all(is_plain)
                    {
                        return None;
                    }
                    pattern.extend(["[", &set, "]"]);
                    matches = true;
                    continue;
                }
                '*' | '?' | '[' | ']' | '\\' => pattern.push('\\'),
                _ => {}
            }
            pattern.push(character);
        }
        // In zsh `***` follows links.
        (!pattern.contains("***")).then_some((pattern, matches))
    }
}
