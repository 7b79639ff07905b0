//! Matching for `ask` and `deny`: whatever may be meant counts.

use super::word::{PatternWord, Piece};
use super::{Pattern, Subject, base_name};
use crate::commands::paths::glob;
use crate::commands::word::{Source, Unknown, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    No,
    /// A word of unknown value could complete the match.
    Maybe,
    Yes,
}

use Certainty::{Maybe, No, Yes};

impl Pattern {
    pub fn catches(&self, subject: &Subject<'_>) -> Certainty {
        if !subject.work.spend(16) || !self.names_program(subject) {
            return No;
        }
        let variables = self.variables.iter().map(|(name, word)| {
            let named =
                subject.variables.iter().filter(|set| subject.work.spend(8) && set.name == name);
            named.map(|set| compare(subject, word, &set.value)).max().unwrap_or(No)
        });
        match variables.min().unwrap_or(Yes) {
            No => No,
            certainty => certainty.min(self.catches_arguments(subject)),
        }
    }

    fn names_program(&self, subject: &Subject<'_>) -> bool {
        let (matcher, name) = (subject.matcher(), base_name(subject.program.text));
        match &self.program {
            PatternWord::Any => true,
            // Case does not tell programs apart on macOS or Windows.
            PatternWord::Plain(named) => base_name(named).eq_ignore_ascii_case(name),
            word @ PatternWord::Pieces(pieces) => {
                [name, &name.to_ascii_lowercase(), subject.program.text]
                    .iter()
                    .any(|text| matcher.matches(word, text))
                    || subject.is_program(word)
                    || last_name(pieces).is_some_and(|(start, rest)| {
                        name.strip_prefix(start).is_some_and(|it| matcher.matches_pieces(rest, it))
                    })
            }
        }
    }

    fn catches_arguments(&self, subject: &Subject<'_>) -> Certainty {
        let arguments = subject.arguments;
        if !subject.work.spend(arguments.len()) {
            return No;
        }
        // How surely the words so far match each count of arguments.
        let mut reached = vec![No; arguments.len() + 1];
        reached.iter_mut().take(1).for_each(|none| *none = Yes);
        let any_first = matches!(self.program, PatternWord::Any).then_some(&self.program);
        let mut in_subcommand = true;
        for word in any_first.into_iter().chain(&self.arguments) {
            if !subject.work.spend(4 * reached.len()) || reached.iter().all(|it| *it == No) {
                return No;
            }
            in_subcommand &= may_be_subcommand(word);
            skip(subject, &mut reached, in_subcommand);
            take(subject, &mut reached, word);
        }
        skip(subject, &mut reached, false);
        reached.last().copied().unwrap_or(No)
    }
}

/// What follows a path's last `/`. Nothing if that has a `*`: `./scripts/*` does not mean every program.
fn last_name(pieces: &[Piece]) -> Option<(&str, &[Piece])> {
    let (at, start) = pieces.iter().enumerate().rev().find_map(|(at, piece)| match piece {
        Piece::Text(text) => Some((at, text.rsplit_once('/')?.1)),
        _ => None,
    })?;
    let rest = pieces.get(at + 1..)?;
    (!start.is_empty() || !matches!(rest.first(), Some(Piece::Star))).then_some((start, rest))
}

fn may_be_subcommand(word: &PatternWord) -> bool {
    match word {
        PatternWord::Any => false,
        PatternWord::Plain(text) => !text.starts_with('-'),
        PatternWord::Pieces(_) => true,
    }
}

/// Goes past words that may come to nothing, and past the options before a subcommand.
fn skip(subject: &Subject<'_>, reached: &mut [Certainty], past_options: bool) {
    let effects = subject.effects;
    let first_gap = effects.gaps.first().map_or(usize::MAX, |gap| gap.at.unwrap_or(0));
    // Up to here, the description tells options from subcommands. Later, any option may take a value.
    let described = effects.subcommand.last().map_or(0, |last| *last.min(&first_gap));
    for (at, argument) in subject.arguments.iter().enumerate() {
        let Some((&mut here, later)) = reached.get_mut(at..).and_then(<[_]>::split_first_mut)
        else {
            break;
        };
        let (count, certainty) = match argument {
            _ if past_options && at < described => {
                (usize::from(!effects.subcommand.contains(&at)), Yes)
            }
            _ if past_options && argument.prefix().starts_with(['-', '+']) => {
                (if argument.prefix().contains('=') { 1 } else { 2 }, Yes)
            }
            Word::Unknown(_) if past_options && argument.may_be_option() => (2, Maybe),
            Word::Unknown(Unknown { splits: true, prefix, .. }) if prefix.is_empty() => (1, Maybe),
            _ => (0, No),
        };
        later.iter_mut().take(count).for_each(|it| *it = here.min(certainty).max(*it));
    }
}

/// Matches one more of the pattern's words.
fn take(subject: &Subject<'_>, reached: &mut [Certainty], word: &PatternWord) {
    let mut carried = No;
    for (at, slot) in reached.iter_mut().enumerate() {
        let here = *slot;
        if matches!(word, PatternWord::Any) {
            carried = carried.max(here);
            *slot = carried;
            continue;
        }
        let argument = subject.arguments.get(at).filter(|_| here != No);
        let matched = argument.map_or(No, |it| here.min(compare(subject, word, it)));
        // An argument that becomes several may match the next word too.
        let stays =
            if argument.is_some_and(|it| !it.is_single()) { matched.min(Maybe) } else { No };
        (*slot, carried) = (carried.max(stays), matched);
    }
}

fn compare(subject: &Subject<'_>, word: &PatternWord, argument: &Word<'_>) -> Certainty {
    let matcher = subject.matcher();
    let possible = match (argument, word) {
        (Word::Known(text), _) => return if matcher.matches(word, text) { Yes } else { No },
        (Word::Glob(glob), _) if matcher.matches(word, &glob.pattern) => return Yes,
        _ if matcher.must_match(word, argument.prefix()) => return Yes,
        (_, PatternWord::Any) => return Yes,
        (Word::Glob(glob), PatternWord::Plain(text)) => {
            glob::may_name(&glob.pattern, text, subject.work)
        }
        (
            Word::Unknown(Unknown { source: Source::Number, prefix, .. }),
            PatternWord::Plain(text),
        ) => {
            text.strip_prefix(&**prefix).is_some_and(|it| it.bytes().all(|it| it.is_ascii_digit()))
        }
        (Word::Unknown(Unknown { splits: true, .. }), _) => true,
        (Word::Pipe, _) => matcher.may_match(word, "/dev/fd/"),
        _ => matcher.may_match(word, argument.prefix()),
    };
    if possible { Maybe } else { No }
}
