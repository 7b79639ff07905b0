//! Matching for `ask` and `deny`: whatever may be meant counts.

use std::collections::BTreeSet;

use super::word::{Matcher, PatternWord, Piece};
use super::{Pattern, Subject, base_name};
use crate::commands::glob;
use crate::commands::word::{Source, Unknown, Word};
use crate::commands::work::Work;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    No,
    /// A word of unknown value could complete the match.
    Maybe,
    Yes,
}

use Certainty::{Maybe, No, Yes};

impl Pattern {
    pub fn may_match(&self, subject: &Subject<'_>) -> Certainty {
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

    /// Whether each of its words is among these, in any order. A letter may be in a bundle.
    pub fn is_spoken_in(&self, words: &BTreeSet<&str>, home: Option<&str>, work: &Work) -> bool {
        let matcher = Matcher { home, work };
        let in_bundle = |word: &PatternWord, text: &str| {
            let letters = text
                .strip_prefix('-')
                .filter(|rest| rest.bytes().all(|byte| byte.is_ascii_alphabetic()));
            letters
                .unwrap_or_default()
                .chars()
                .any(|letter| matcher.matches(word, &format!("-{letter}")))
        };
        let is_program = |text: &&str| match &self.program {
            PatternWord::Plain(named) => {
                work.spend(4) && base_name(named).eq_ignore_ascii_case(base_name(text))
            }
            word => matcher.matches(word, text) || matcher.matches(word, base_name(text)),
        };
        let is_among = |word: &PatternWord| {
            words.iter().any(|text| matcher.matches(word, text) || in_bundle(word, text))
        };
        words.iter().any(is_program) && self.arguments.iter().all(is_among)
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
                        name.strip_prefix(start)
                            .is_some_and(|after| matcher.matches_pieces(rest, after))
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
            if !subject.work.spend(4 * reached.len())
                || reached.iter().all(|certainty| *certainty == No)
            {
                return No;
            }
            in_subcommand &= may_be_subcommand(word);
            skip(subject, &mut reached, in_subcommand);
            take(subject, &mut reached, word, in_subcommand);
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

/// Up to this argument, the description tells options from subcommands. Later, any option may take a value.
fn described(subject: &Subject<'_>) -> usize {
    let effects = subject.effects;
    let first_gap = effects.gaps.first().map_or(usize::MAX, |gap| gap.at.unwrap_or(0));
    effects.subcommand.last().map_or(0, |last| *last.min(&first_gap))
}

/// The options that the program finds in one argument.
fn options_at<'s>(
    subject: &'s Subject<'_>,
    at: usize,
) -> impl Iterator<Item = &'static str> + Clone + 's {
    let options = &subject.effects.options;
    let from = options.iter().skip(options.partition_point(|option| option.at < at));
    from.take_while(move |option| option.at == at && subject.work.spend(4))
        .map(|option| option.name)
}

/// Goes past words that may come to nothing, and past the options before a subcommand.
fn skip(subject: &Subject<'_>, reached: &mut [Certainty], past_options: bool) {
    let effects = subject.effects;
    let described = described(subject);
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
        later.iter_mut().take(count).for_each(|best| *best = here.min(certainty).max(*best));
    }
}

/// Matches one more of the pattern's words.
fn take(subject: &Subject<'_>, reached: &mut [Certainty], word: &PatternWord, in_subcommand: bool) {
    let (effects, described) = (subject.effects, described(subject));
    let mut carried = No;
    for (at, slot) in reached.iter_mut().enumerate() {
        let here = *slot;
        if matches!(word, PatternWord::Any) {
            carried = carried.max(here);
            *slot = carried;
            continue;
        }
        let argument = subject.arguments.get(at).filter(|_| here != No);
        // In `git -C push status`, `push` is an option's value and no subcommand.
        let is_a_value = |argument: &&Word<'_>| {
            in_subcommand
                && at < described
                && !effects.subcommand.contains(&at)
                && !argument.prefix().starts_with('-')
        };
        let argument = argument.filter(|argument| !is_a_value(argument));
        let options = options_at(subject, at).filter(|_| argument.is_some());
        let is_among_its_options =
            options.clone().any(|name| subject.matcher().matches(word, name));
        let matched = match argument {
            Some(_) if is_among_its_options => here,
            Some(argument) => here.min(compare(subject, word, argument)),
            None => No,
        };
        // A bundle of options, or an argument that becomes several, may match the next word too.
        let stays = match argument {
            Some(argument) if !argument.is_single() => matched.min(Maybe),
            _ if is_among_its_options && options.count() > 1 => matched,
            _ => No,
        };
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
        ) => text
            .strip_prefix(&**prefix)
            .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit())),
        (Word::Unknown(Unknown { splits: true, .. }), _) => true,
        (Word::Pipe, _) => matcher.may_match(word, "/dev/fd/"),
        _ => matcher.may_match(word, argument.prefix()),
    };
    if possible { Maybe } else { No }
}
