//! Command rules: what the files hold, and which of it is in force.

mod examples;
mod file;
mod index;
mod loaded;
mod project;
mod sandbox;
mod sources;

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

pub use file::{KIND, LIMITS, is_a_secret_entry, read, rules_file};
pub use index::Rules;
pub use sandbox::SandboxRules;
pub use sources::Sources;

use super::pattern::{Mistake, Pattern, base_name, plain_words};
use super::programs::Presets;
use crate::json::words;
use crate::wit::commands::CommandDecision as Decision;

words!(
    /// Whose file a rule is in.
    pub enum Origin {
        User = "user",
        Project = "project",
        Given = "given",
    }
);

/// What one rules file holds, or several together.
#[derive(Default)]
pub struct RulesFile {
    pub presets: Presets,
    pub rules: Vec<Rule>,
    pub paths: PathRules,
    pub sandbox: SandboxRules,
    /// What replaces `defer`.
    pub otherwise: Option<Decision>,
    /// The user has turned the log off.
    pub unlogged: bool,
}

/// Each counts from the project's top, unless it starts with `/` or `~`.
#[derive(Clone, Default)]
pub struct PathRules {
    pub read: Vec<String>,
    pub write: Vec<String>,
    /// Globs.
    pub secret: Vec<String>,
}

#[derive(Clone)]
pub struct Rule {
    pub decision: Decision,
    pub origin: Origin,
    pub text: String,
    pub reason: Option<String>,
    /// It is one that 0.1.0's `init` wrote, whose work the built-in protections now do.
    is_a_first_default: bool,
    /// Of the program's name. Nothing if the pattern can match several.
    key: Option<u32>,
    /// Where the text has a word that every match has among its arguments, or empty.
    needed: Range<usize>,
    pattern: OnceCell<Option<Rc<Pattern>>>,
}

impl RulesFile {
    /// Adds another file's rules. The stricter `otherwise` counts.
    pub fn join(&mut self, mut other: Self) {
        other.presets.iter().for_each(|preset| self.presets.insert(preset));
        if self.rules.is_empty() {
            self.rules = other.rules;
        } else {
            self.rules.append(&mut other.rules);
        }
        self.paths.read.append(&mut other.paths.read);
        self.paths.write.append(&mut other.paths.write);
        self.paths.secret.append(&mut other.paths.secret);
        self.sandbox.join(other.sandbox);
        self.otherwise = self.otherwise.max(other.otherwise);
        self.unlogged |= other.unlogged;
    }

    /// Its `ask` and `deny` rules and its secrets, which can allow nothing.
    #[must_use]
    pub fn restrictions(mut self) -> Self {
        self.rules.retain(|rule| rule.decision != Decision::Allow);
        let paths = PathRules { secret: self.paths.secret, ..PathRules::default() };
        Self { rules: self.rules, paths, ..Self::default() }
    }

    /// Whether it holds more than its restrictions.
    pub fn allows_anything(&self) -> bool {
        let names_no_path = self.paths.read.is_empty() && self.paths.write.is_empty();
        !(self.presets.is_empty() && names_no_path && self.sandbox.is_default())
            || self.rules.iter().any(|rule| rule.decision == Decision::Allow)
    }
}

impl Rule {
    pub(crate) fn new(decision: Decision, origin: Origin, text: &str) -> Result<Self, Mistake> {
        let (key, needed, pattern) = match plain_words(text) {
            Some((program, second)) => {
                // An option may be part of a bundle.
                let needed = second.filter(|word| !word.starts_with('-'));
                let range = |word: &str| {
                    let start = word.as_ptr().addr() - text.as_ptr().addr();
                    start..start + word.len()
                };
                (Some(index::key(base_name(program))), needed.map_or(0..0, range), OnceCell::new())
            }
            None => {
                let pattern = Rc::new(Pattern::parse(text)?);
                (pattern.program_name().map(index::key), 0..0, Some(pattern).into())
            }
        };
        Ok(Self {
            decision,
            origin,
            text: text.to_owned(),
            reason: None,
            is_a_first_default: false,
            key,
            needed,
            pattern,
        })
    }

    pub fn is_deny(&self) -> bool {
        self.decision == Decision::Deny
    }

    /// Parsed when first needed.
    pub fn pattern(&self) -> Option<&Pattern> {
        self.pattern.get_or_init(|| Pattern::parse(&self.text).ok().map(Rc::new)).as_deref()
    }
}
