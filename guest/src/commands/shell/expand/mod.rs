//! Turns a word whose variables and substitutions are filled in into the words that one shell makes.

mod braces;
mod field;

use std::borrow::Cow;

use self::field::Fields;
use super::escapes;
use super::syntax::name_length;
use crate::commands::word::{Source, Unknown, Word};

/// One of the shells whose reading must be covered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Bash,
    Dash,
    Zsh,
}

#[derive(Clone)]
pub enum Segment<'a> {
    /// Text outside quotes, where braces, `~` and wildcards count.
    Bare(&'a str),
    Quoted(Cow<'a, str>),
    /// The value of a variable outside quotes, which bash and dash split and expand as a glob.
    Value(Cow<'a, str>),
    /// What stands between the quotes of `$'…'`.
    Escapes(&'a str),
    Unknown(Unknown<'a>),
}

/// Where a word stands, which decides what is expanded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Everything is expanded, into any number of words.
    Argument,
    /// One word, with `~` at its start and after each `:`.
    Assignment,
    /// One word, with `~` at its start.
    Text,
}

pub struct Expansion<'a, 'b> {
    pub shell: Shell,
    pub place: Place,
    pub home: Option<&'b str>,
    /// Whether the word is written so that bash's braces could join or cut its substitutions.
    pub fragile: bool,
    pub segments: &'b [Segment<'a>],
}

impl<'a> Expansion<'a, '_> {
    /// Adds the words to `words`, and takes their size off `budget`.
    pub fn run(&self, words: &mut Vec<Word<'a>>, budget: &mut usize) -> Result<(), &'static str> {
        let has_brace =
            |segment: &Segment<'_>| matches!(segment, Segment::Bare(text) if text.contains('{'));
        if self.place == Place::Argument
            && self.shell != Shell::Dash
            && self.segments.iter().any(has_brace)
            && let Some(choices) = braces::expand(self.segments, self.fragile, budget)?
        {
            return choices.iter().try_for_each(|choice| self.one(choice, false, words, budget));
        }
        // bash expands `~` in any argument that looks like an assignment.
        let assigns = |text: &str| {
            let (name, after) = text.split_at_checked(name_length(text)).unwrap_or_default();
            !name.is_empty() && after.starts_with(['=', '+', '['])
        };
        let like_assignment = (self.shell, self.place) == (Shell::Bash, Place::Argument)
            && matches!(self.segments.first(), Some(Segment::Bare(text)) if assigns(text));
        self.one(self.segments, like_assignment, words, budget)
    }

    fn one(
        &self,
        segments: &[Segment<'a>],
        like_assignment: bool,
        words: &mut Vec<Word<'a>>,
        budget: &mut usize,
    ) -> Result<(), &'static str> {
        let mut fields = Fields::new(self.place == Place::Argument, words);
        for (index, segment) in segments.iter().enumerate() {
            match segment {
                Segment::Bare(text) => {
                    let edges = (index == 0, index + 1 == segments.len());
                    self.bare(text, edges, like_assignment, &mut fields)?;
                }
                Segment::Quoted(text) => fields.quoted(text),
                Segment::Value(text) if self.shell != Shell::Zsh => fields.value(text),
                Segment::Value(text) if text.is_empty() => {}
                Segment::Value(text) => fields.quoted(text),
                Segment::Escapes(text) if self.shell == Shell::Dash => {
                    fields.quoted(&format!("${text}"))
                }
                Segment::Escapes(text) => fields.quoted(&escapes::decode(text).unwrap_or_default()),
                Segment::Unknown(unknown) => fields.unknown(unknown),
            }
        }
        spend(budget, fields.finish())
    }

    /// Adds text that is outside quotes, with `~` expanded where it starts a path.
    fn bare(
        &self,
        text: &str,
        (is_first, is_last): (bool, bool),
        like_assignment: bool,
        fields: &mut Fields<'a, '_>,
    ) -> Result<(), &'static str> {
        let lists = like_assignment || self.place == Place::Assignment;
        let mut text = text;
        if like_assignment && is_first {
            let (name, value) = text.split_at_checked(name_length(text) + 1).unwrap_or_default();
            if !name.ends_with('=') && text.contains('~') {
                return Err("shells differ in whether they expand this `~`");
            }
            fields.bare(name);
            text = value;
        }
        for (index, path) in text.split_inclusive(|letter| lists && letter == ':').enumerate() {
            let starts = is_first || index > 0;
            // zsh looks for both after it has removed empty quotes and values.
            if self.shell == Shell::Zsh && (starts || fields.may_start_path(lists)) {
                let only_signs = is_first && is_last && text.bytes().all(|byte| byte == b'=');
                if (path.starts_with('=') && !only_signs) || (path.starts_with('~') && !starts) {
                    return Err("zsh expands `=` or `~` at the start of this word: quote it");
                }
            }
            let Some(after) = path.strip_prefix('~').filter(|_| starts) else {
                fields.bare(path);
                continue;
            };
            let is_home =
                after.starts_with('/') || (lists && after == ":") || (is_last && after.is_empty());
            match self.home.filter(|_| is_home) {
                Some(home) => fields.quoted(home),
                // `~name` is a user's home, or in zsh the value of a variable.
                None => fields.unknown(&Unknown {
                    prefix: Cow::Borrowed(""),
                    splits: false,
                    source: Source::Inherited,
                }),
            }
            fields.bare(after);
        }
        Ok(())
    }
}

fn spend(budget: &mut usize, cost: usize) -> Result<(), &'static str> {
    *budget = budget.saturating_sub(cost);
    if *budget == 0 { Err(super::TOO_MUCH) } else { Ok(()) }
}
