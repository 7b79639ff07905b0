//! Fills in a word's variables and substitutions, and expands it as each shell would.

use std::borrow::Cow;

use super::Follower;
use super::state::{State, either};
use crate::commands::shell::arithmetic::{self, Integer};
use crate::commands::shell::expand::{Expansion, Place, Segment, Shell};
use crate::commands::shell::syntax::{Body, Command, Operation, Piece, Redirect, Token};
use crate::commands::shell::{FRESH_TEMP_NAME, Kind, Part, Span};
use crate::commands::word::{Source, Unknown, Word};

/// A word with everything filled in that is the same in each shell.
pub enum Filled<'a> {
    /// There is nothing more to expand.
    Done(Word<'a>),
    Segments {
        segments: Vec<Segment<'a>>,
        fragile: bool,
    },
}

impl<'a> Follower<'a, '_> {
    /// The arguments that the first shell makes of `tokens`, and every other list that a shell makes.
    pub(super) fn readings(
        &mut self,
        span: Span,
        tokens: &[Token<'a>],
        state: &State<'a>,
    ) -> (Vec<Word<'a>>, Vec<Vec<Word<'a>>>) {
        let mut first = Vec::with_capacity(tokens.len());
        let mut others: Vec<Vec<Word<'a>>> = Vec::new();
        for token in tokens {
            match self.fill(span, token, state) {
                Filled::Done(word) => {
                    others.iter_mut().for_each(|words| words.push(word.clone()));
                    first.push(word);
                }
                filled => {
                    if others.is_empty() {
                        others = vec![first.clone(); self.shells.len() - 1];
                    }
                    for (shell, words) in
                        self.shells.iter().zip(std::iter::once(&mut first).chain(&mut others))
                    {
                        self.expand(span, &filled, *shell, Place::Argument, state, words);
                    }
                }
            }
        }
        others.retain(|words| *words != first);
        others.dedup();
        (first, others)
    }

    /// The one word that `token` is in a place where nothing splits.
    pub(super) fn word(
        &mut self,
        span: Span,
        token: &Token<'a>,
        place: Place,
        state: &State<'a>,
    ) -> Word<'a> {
        let filled = self.fill(span, token, state);
        self.single(span, filled, place, state)
    }

    pub(super) fn single(
        &mut self,
        span: Span,
        filled: Filled<'a>,
        place: Place,
        state: &State<'a>,
    ) -> Word<'a> {
        match filled {
            Filled::Done(Word::Unknown(unknown)) => {
                Word::Unknown(Unknown { splits: false, ..unknown })
            }
            Filled::Done(word) => word,
            filled => {
                let mut words = Vec::new();
                for shell in self.shells {
                    self.expand(span, &filled, *shell, place, state, &mut words);
                }
                words
                    .into_iter()
                    .reduce(|one, two| either(&one, &two))
                    .unwrap_or(Word::unknown(Source::Inherited, false))
            }
        }
    }

    pub(super) fn expand(
        &mut self,
        span: Span,
        filled: &Filled<'a>,
        shell: Shell,
        place: Place,
        state: &State<'a>,
        words: &mut Vec<Word<'a>>,
    ) {
        let (segments, fragile) = match filled {
            Filled::Done(word) => return words.push(word.clone()),
            Filled::Segments { segments, fragile } => (segments, *fragile),
        };
        let home = self.value("HOME", state);
        let expansion = Expansion { shell, place, home: home.text(), fragile, segments };
        if let Err(reason) = expansion.run(words, &mut self.budget) {
            self.opaque(span, reason, state);
            words.push(Word::unknown(Source::Output, place == Place::Argument));
        }
    }

    /// Follows the word's substitutions, and looks up its variables.
    pub(super) fn fill(&mut self, span: Span, token: &Token<'a>, state: &State<'a>) -> Filled<'a> {
        if let Some(text) = token.literal() {
            self.spend(4 + text.len());
            return Filled::Done(text.into());
        }
        let pieces = token.pieces();
        let (mut segments, mut fragile) = (Vec::new(), false);
        for (index, piece) in pieces.iter().enumerate() {
            // bash expands braces first, so `$x{a,b}` is `$xa $xb`.
            fragile |= match (piece, pieces.get(index + 1)) {
                (Piece::Variable { quoted: false, braced: false, .. }, Some(Piece::Bare(next))) => {
                    next.starts_with(['{', ',', '}'])
                }
                (Piece::Bare(text), _) => *text == "$",
                (Piece::Quoted(_) | Piece::Variable { .. }, _) => false,
                _ => true,
            };
            let (word, quoted) = match piece {
                Piece::Bare(text) | Piece::Escapes(text) => {
                    self.spend(4 + text.len());
                    segments.push(if matches!(piece, Piece::Bare(_)) {
                        Segment::Bare(text)
                    } else {
                        Segment::Escapes(text)
                    });
                    continue;
                }
                piece => self.substitute(span, piece, state),
            };
            if !self.spend(4 + word.prefix().len()) {
                return Filled::Done(Word::unknown(Source::Inherited, true));
            }
            if self.traces && word.may_be_secret() {
                self.opaque(span, "`set -x` prints this variable, which may be a secret", state);
            }
            if quoted && pieces.len() == 1 {
                return Filled::Done(word);
            }
            segments.push(segment(word, quoted));
        }
        Filled::Segments { segments, fragile }
    }

    /// The value of a piece, and whether it is safe from splitting.
    fn substitute(&mut self, span: Span, piece: &Piece<'a>, state: &State<'a>) -> (Word<'a>, bool) {
        match piece {
            Piece::Bare(text) | Piece::Quoted(text) | Piece::Escapes(text) => {
                ((*text).into(), true)
            }
            // These are never empty, so they are one word without quotes too.
            Piece::Variable { name: "?" | "$" | "#", .. } => {
                (Word::unknown(Source::Number, false), true)
            }
            Piece::Variable { name, quoted, .. } => {
                let value = self.value(name, state);
                let is_result = value == Word::unknown(Source::Integer, false);
                (value, *quoted || is_result)
            }
            Piece::Arithmetic(expression) => {
                self.spend(4 * expression.len());
                let variable = |name: &str| Integer::of(&self.value(name, state));
                match arithmetic::evaluate(expression, &variable) {
                    Some(value) => (value.word(), true),
                    None => {
                        self.opaque(span, arithmetic::NOT_PLAIN, state);
                        (Word::unknown(Source::Output, false), false)
                    }
                }
            }
            Piece::Operation(operation) => {
                (self.operation(span, operation, state), operation.quoted)
            }
            Piece::Number { quoted } => (Word::unknown(Source::Number, false), *quoted),
            Piece::Output { list, quoted } => (self.output(list, *quoted, state), *quoted),
            Piece::Pipe(list) => {
                let first = self.parts.len();
                self.apart(|follower| follower.list(list, state));
                self.overlap(first, usize::MAX, false);
                (Word::Pipe, true)
            }
            Piece::Unseen(inner) => {
                self.fill(span, inner, state);
                (Word::unknown(Source::Output, false), false)
            }
        }
    }

    fn output(&mut self, list: &[Command<'a>], quoted: bool, state: &State<'a>) -> Word<'a> {
        let first = self.parts.len();
        self.apart(|follower| follower.list(list, state));
        if quoted
            && let [Command { body: Body::Simple { assignments, words }, redirects, .. }] = list
            && let ([], [name], [Redirect::Document { is_input: true, .. }]) =
                (&assignments[..], &words[..], &redirects[..])
            && name.bare() == Some("cat")
            && let Some([part]) = self.parts.get(first..)
            && part.kind == Kind::Program
            && let [crate::commands::shell::Redirection::Text(Word::Known(text))] =
                &part.redirections[..]
        {
            return Word::Known(match text {
                Cow::Borrowed(text) => Cow::Borrowed(text.trim_end_matches('\n')),
                Cow::Owned(text) => Cow::Owned(text.trim_end_matches('\n').to_owned()),
            });
        }
        let part = match (list, self.parts.get(first..)) {
            ([command], Some([part]))
                if command.redirects.is_empty() && part.kind == Kind::Program =>
            {
                part
            }
            _ => return Word::unknown(Source::Output, false),
        };
        match self.context.fresh_temp {
            Some(path) if makes_a_temp_path(part) => path.into(),
            _ if part.words == ["nproc".into()] => Word::unknown(Source::Number, false),
            _ => Word::unknown(Source::Output, false),
        }
    }

    fn operation(&mut self, span: Span, operation: &Operation<'a>, state: &State<'a>) -> Word<'a> {
        let value = self.value(operation.name, state);
        let operand = self.fill(span, &operation.operand, state);
        // `"${x:-$@}"` may be many words.
        let splits = match &operand {
            Filled::Done(word) => !word.is_single(),
            Filled::Segments { segments, .. } => segments
                .iter()
                .any(|segment| matches!(segment, Segment::Unknown(segment) if segment.splits)),
        };
        let operand = self.single(span, operand, Place::Text, state);
        let is_plain = |text: &&str| {
            text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./_-".contains(&byte))
        };
        let exact = value.text().filter(|text| !text.contains(FRESH_TEMP_NAME));
        let known = match (operation.operator, exact, operand.text().filter(is_plain)) {
            (":-", Some(text), _) if !text.is_empty() => Some(text),
            ("%" | "%%", Some(text), Some(suffix)) => {
                Some(text.strip_suffix(suffix).unwrap_or(text))
            }
            ("#" | "##", Some(text), Some(prefix)) => {
                Some(text.strip_prefix(prefix).unwrap_or(text))
            }
            _ => None,
        };
        if let Some(text) = known.filter(|_| !splits) {
            return Word::Known(text.to_owned().into());
        }
        let shows_value = !operation.operator.ends_with('+');
        let is_secret = operand.may_be_secret() || (shows_value && value.may_be_secret());
        Word::unknown(if is_secret { Source::Inherited } else { Source::Output }, splits)
    }
}

fn makes_a_temp_path(part: &Part<'_>) -> bool {
    let Some((name, options)) = part.words.split_first() else { return false };
    name.text() == Some("mktemp")
        && options.iter().all(|option| matches!(option.text(), Some("-d" | "--directory")))
        && part.assignments.iter().all(|variable| variable.name != "TMPDIR")
}

fn segment(word: Word<'_>, quoted: bool) -> Segment<'_> {
    match word {
        Word::Known(text) if quoted => Segment::Quoted(text),
        Word::Known(text) => Segment::Value(text),
        Word::Unknown(unknown) if quoted => Segment::Unknown(unknown),
        word => {
            let prefix = word.prefix();
            let kept = if quoted {
                prefix
            } else {
                prefix.split([' ', '\t', '\n', '*', '?', '[', '\\']).next().unwrap_or_default()
            };
            let source = match &word {
                Word::Unknown(unknown) if kept == prefix || unknown.source > Source::Integer => {
                    unknown.source
                }
                _ => Source::Output,
            };
            Segment::Unknown(Unknown { prefix: kept.to_owned().into(), splits: !quoted, source })
        }
    }
}

impl Filled<'_> {
    /// Drops the first `length` bytes, which are plain text: the `name=` of an argument.
    pub fn without_head(self, length: usize) -> Self {
        let mut segments = match self {
            Self::Done(Word::Known(Cow::Borrowed(text))) => vec![Segment::Bare(text)],
            Self::Done(_) => return self,
            Self::Segments { segments, .. } => segments,
        };
        if let Some(Segment::Bare(text)) = segments.first_mut() {
            *text = text.get(length..).unwrap_or_default();
        }
        Self::Segments { segments, fragile: false }
    }
}
