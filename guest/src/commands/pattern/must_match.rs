//! Matching for `allow`: only what is certain counts.

use super::word::PatternWord;
use super::{Pattern, Subject};
use crate::commands::programs::{GapKind, is_inert};
use crate::commands::shell::Assignment;
use crate::commands::word::Word;

impl Pattern {
    pub fn must_match(&self, subject: &Subject<'_>) -> bool {
        subject.work.spend(16)
            && subject.is_program(&self.program)
            && self.covers_arguments(subject)
            && self.covers_variables(subject)
    }

    /// Whether one of its words is this argument, written out.
    pub fn spells(&self, subject: &Subject<'_>, text: &str) -> bool {
        self.arguments.iter().any(|word| subject.matcher().spells(word, text, usize::MAX))
    }

    /// It must name each variable that matters, and the command must set each that it names.
    fn covers_variables(&self, subject: &Subject<'_>) -> bool {
        let fits = |word: &PatternWord, set: &Assignment<'_>| match set.value.text() {
            Some(text) => subject.matcher().matches(word, text),
            None => matches!(word, PatternWord::Any) && !set.value.may_be_secret(),
        };
        let is_covered = |set: &Assignment<'_>| {
            let mut named = self.variables.iter().filter(|(name, _)| name == set.name).peekable();
            match named.peek() {
                Some(_) => named.all(|(_, word)| fits(word, set)),
                None => is_inert(subject.program.bare_name(), set.name, &set.value),
            }
        };
        let is_set = |name: &str| subject.variables.iter().any(|set| set.name == name);
        subject.work.spend(subject.variables.len().saturating_mul(64 + self.variables.len()))
            && self.variables.iter().all(|(name, _)| is_set(name))
            && subject.variables.iter().all(is_covered)
    }

    fn covers_arguments(&self, subject: &Subject<'_>) -> bool {
        let count = subject.arguments.len();
        if !subject.work.spend(count + subject.effects.gaps.len()) {
            return false;
        }
        let mut launches = vec![false; count];
        for gap in subject.effects.gaps.iter().filter(|gap| gap.kind == GapKind::Launches) {
            match gap.at.and_then(|at| launches.get_mut(at)) {
                Some(one) => *one = true,
                None => launches.fill(true),
            }
        }
        let any_first = matches!(self.program, PatternWord::Any).then_some(&self.program);
        // Each count of arguments that the words so far can match, in order.
        let mut reached = vec![0];
        for word in any_first.into_iter().chain(&self.arguments) {
            if reached.is_empty() || !subject.work.spend(count) {
                return false;
            }
            if matches!(word, PatternWord::Any) {
                reached = past_any(&reached, &launches);
                continue;
            }
            reached.retain_mut(|at| {
                let next = subject.arguments.get(*at).zip(launches.get(*at));
                *at += 1;
                next.is_some_and(|(argument, launches)| fits(subject, word, argument, *launches))
            });
        }
        reached.last() == Some(&count)
    }
}

/// A lone `*` takes any arguments but those that launch something.
fn past_any(reached: &[usize], launches: &[bool]) -> Vec<usize> {
    let mut ends: Vec<usize> = Vec::new();
    for &start in reached {
        if ends.last().is_none_or(|last| *last < start) {
            let free = launches.iter().skip(start).take_while(|launching| !**launching).count();
            ends.extend(start..=start + free);
        }
    }
    ends
}

fn fits(subject: &Subject<'_>, word: &PatternWord, argument: &Word<'_>, launches: bool) -> bool {
    let matcher = subject.matcher();
    match argument {
        Word::Known(text) if launches => matcher.spells(word, text, name_length(text)),
        Word::Known(text) => matcher.matches(word, text),
        // A glob that becomes several words needs a lone `*`.
        _ => !launches && argument.is_single() && matcher.must_match(word, argument.prefix()),
    }
}

/// How much of a launching argument a pattern must write out: `--pre=` of `--pre=x`, all of any other option,
/// and the start of an operand.
fn name_length(argument: &str) -> usize {
    match argument.find('=') {
        Some(at) if argument.starts_with('-') => at + 1,
        _ if argument.starts_with('-') => argument.len(),
        _ => 1,
    }
}
