//! The rules in force, found by program name.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{PathRules, Rule, RulesFile, SandboxRules};
use crate::commands::pattern::{Certainty, Pattern, Subject, base_name};
use crate::commands::programs::Presets;
use crate::commands::work::Work;
use crate::wit::commands::CommandDecision as Decision;

#[derive(Clone, Default)]
pub struct Rules {
    pub presets: Presets,
    pub paths: PathRules,
    pub sandbox: SandboxRules,
    pub otherwise: Option<Decision>,
    pub unlogged: bool,
    /// If rules that would count could not be read: the least that any string gets, and why.
    pub unreadable: Option<(Decision, String)>,
    /// Neither the user's own file nor a trusted one is among them, so the sandbox allows nothing.
    pub are_untrusted: bool,
    /// What the user should know about the files, in lines that are safe to show.
    pub notes: String,
    rules: Rc<Vec<Rule>>,
    /// A hash table in two lists, since it is built for every decision: each bucket's first rule,
    /// then each rule's next. The last bucket is for patterns that match several programs.
    buckets: Rc<Vec<u32>>,
    next: Rc<Vec<u32>>,
    /// The few that are being tried beside those.
    on_trial: Vec<Rule>,
}

const END: u32 = u32::MAX;

/// FNV-1a, without regard to case.
pub(super) fn key(name: &str) -> u32 {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte | 0x20)).wrapping_mul(0x0100_0193);
    name.bytes().fold(0x811c_9dc5, step)
}

impl From<RulesFile> for Rules {
    fn from(RulesFile { presets, rules, paths, sandbox, otherwise, unlogged }: RulesFile) -> Self {
        let (mut buckets, mut next) = (vec![END; rules.len() + 1], vec![END; rules.len()]);
        for (index, (rule, next)) in rules.iter().zip(&mut next).enumerate().rev() {
            let bucket = rule.key.map_or(rules.len(), |key| key as usize % rules.len());
            if let Some(first) = buckets.get_mut(bucket) {
                *next = std::mem::replace(first, index as u32);
            }
        }
        Self {
            presets,
            paths,
            sandbox,
            otherwise,
            unlogged,
            rules: rules.into(),
            buckets: buckets.into(),
            next: next.into(),
            ..Self::default()
        }
    }
}

impl Rules {
    /// These, and what advice would add. The table is shared, so large rules cost no more than small ones.
    #[must_use]
    pub fn with(&self, added: RulesFile) -> Self {
        let mut joined = self.clone();
        added.presets.iter().for_each(|preset| joined.presets.insert(preset));
        joined.paths.read.extend(added.paths.read);
        joined.paths.write.extend(added.paths.write);
        joined.on_trial.extend(added.rules);
        joined
    }

    pub fn all(&self) -> &[Rule] {
        &self.rules
    }

    /// The `ask` or `deny` rule that weighs most, and how surely it matches.
    pub fn catching(&self, subject: &Subject<'_>) -> Option<(&Rule, Certainty)> {
        let caught = self
            .candidates(subject, |decision| decision != Decision::Allow)
            .filter(|(rule, _)| !rule.is_a_first_default)
            .map(|(rule, pattern)| (rule, pattern.may_match(subject)))
            .filter(|(_, certainty)| *certainty != Certainty::No);
        caught.min_by_key(|(rule, certainty)| std::cmp::Reverse((*certainty, rule.decision)))
    }

    /// The rule from 0.1.0's `init` that matches. No other rule can take its protection's place.
    pub fn first_default_catching(&self, subject: &Subject<'_>) -> Option<&Rule> {
        self.candidates(subject, |decision| decision == Decision::Deny)
            .find(|(rule, pattern)| {
                rule.is_a_first_default && pattern.may_match(subject) == Certainty::Yes
            })
            .map(|(rule, _)| rule)
    }

    /// Whether a rule matches, and writes this argument out.
    pub fn spell_out(&self, subject: &Subject<'_>, argument: &str) -> bool {
        self.candidates(subject, |_| true).any(|(rule, pattern)| {
            pattern.spells(subject, argument)
                && match rule.decision {
                    Decision::Allow => pattern.must_match(subject),
                    _ => pattern.may_match(subject) == Certainty::Yes,
                }
        })
    }

    /// The first `ask` or `deny` rule whose words are all among these.
    pub fn first_spoken_in(
        &self,
        words: &BTreeSet<&str>,
        home: Option<&str>,
        work: &Work,
    ) -> Option<&Rule> {
        let restrictions = self
            .rules
            .iter()
            .filter(|rule| rule.decision != Decision::Allow && !rule.is_a_first_default);
        let mut affordable = restrictions.take_while(|rule| work.spend(4 * rule.text.len()));
        affordable.find(|rule| {
            rule.pattern().is_some_and(|pattern| pattern.is_spoken_in(words, home, work))
        })
    }

    /// Every `allow` rule that matches.
    pub fn covering<'a: 'b, 'b>(
        &'a self,
        subject: &'b Subject<'_>,
    ) -> impl Iterator<Item = (&'a Rule, &'a Pattern)> + 'b {
        self.candidates(subject, |decision| decision == Decision::Allow)
            .filter(|(_, pattern)| pattern.must_match(subject))
    }

    fn candidates<'a: 'b, 'b>(
        &'a self,
        subject: &'b Subject<'_>,
        wanted: fn(Decision) -> bool,
    ) -> impl Iterator<Item = (&'a Rule, &'a Pattern)> + 'b {
        let key = key(base_name(subject.program.text));
        let may_have = |word: &str| {
            word.is_empty()
                || subject.work.spend(subject.arguments.len())
                    && subject
                        .arguments
                        .iter()
                        .any(|argument| argument.text().is_none_or(|text| text == word))
        };
        self.bucket(key as usize % self.rules.len().max(1))
            .chain(self.bucket(self.rules.len()))
            .chain(&self.on_trial)
            .take_while(|_| subject.work.spend(4))
            .filter(move |rule| wanted(rule.decision) && rule.key.is_none_or(|own| own == key))
            .filter(move |rule| may_have(rule.text.get(rule.needed.clone()).unwrap_or_default()))
            .filter_map(|rule| Some((rule, rule.pattern()?)))
    }

    fn bucket(&self, bucket: usize) -> impl Iterator<Item = &Rule> {
        std::iter::successors(self.buckets.get(bucket), |index| self.next.get(**index as usize))
            .filter_map(|index| self.rules.get(*index as usize))
    }
}
