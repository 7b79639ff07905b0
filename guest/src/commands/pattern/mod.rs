//! Patterns: words that a command's words are matched against.

mod may_match;
mod must_match;
mod parse;
mod subject;
mod word;

pub use may_match::Certainty;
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
