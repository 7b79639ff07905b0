//! Patterns: the words of a rule, which a command's words are matched against.
//!
//! A command's words are not all known before it runs: `git $x` may or may not be `git push`. Doubt
//! must never favour the command, so there are two ways to match, and a rule's decision picks one.
//!
//! - [`Pattern::must_match`] serves `allow`. It holds only if the pattern matches whatever the unknown
//!   words turn out to be. A wildcard does not cover an option that launches another program, and a
//!   leading variable must be named unless it is inert.
//! - [`Pattern::may_match`] serves `ask` and `deny`. It holds if the command could be meant, and its
//!   [`Certainty`] says whether an unknown word is needed to complete the match.
//!
//! `parse` reads a rule's text, `word` matches one word, and `subject` is the command as both see it.
//! All matching is charged to the string's budget of work.

mod may_match;
mod must_match;
mod outline;
mod parse;
mod subject;
mod word;

pub use may_match::Certainty;
pub use outline::Outline;
pub use parse::{Mistake, plain_words, spell};
pub use subject::{Program, Subject, base_name};
use word::PatternWord;

pub struct Pattern {
    /// The leading `NAME=value` words.
    variables: Vec<(String, PatternWord)>,
    program: PatternWord,
    arguments: Vec<PatternWord>,
}

impl Pattern {
    /// The base name of every program that it can match, if they all have the same.
    pub fn program_name(&self) -> Option<&str> {
        match &self.program {
            PatternWord::Plain(program) => Some(base_name(program)),
            _ => None,
        }
    }

    /// A command that it matches, with `filler` for each wildcard and the first choice of each brace.
    pub fn example(&self, filler: &str) -> String {
        let variables = self
            .variables
            .iter()
            .map(|(name, value)| format!("{name}={}", value.example(filler).unwrap_or_default()));
        let program = self.program.example(if filler.is_empty() { "x" } else { filler });
        let arguments = self.arguments.iter().filter_map(|word| word.example(filler));
        variables.chain(program).chain(arguments).collect::<Vec<_>>().join(" ")
    }
}
