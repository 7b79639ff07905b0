//! Reads one option, or one bundle of them, with its values.

use std::borrow::Cow;

use super::reader::{Reader, is_single};
use super::table::{Kind, Value};
use super::values::{is_chosen, is_number};
use super::vocabulary::{Role, Standing, Syntax, Takes};
use super::{GapKind, OptionUse};
use crate::commands::word::{Source, Unknown, Word};

/// The longest name, in bytes, of an option that takes a suffix.
const LONGEST_STEM: usize = 24;

type Entry = (&'static str, &'static Kind);

impl<'a> Reader<'a, '_> {
    /// Reads the word at `at` if it is an option, and says where the next argument is.
    pub fn option(&mut self, at: usize) -> Option<usize> {
        let word = self.words.get(at).filter(|word| word.may_be_option())?;
        let start = word.prefix();
        match word {
            Word::Known(text) if text == "-" => return None,
            Word::Known(_) => {}
            Word::Glob(glob) if !glob.pattern.starts_with(['-', '\\']) => {
                self.effects.operand_globs.push(glob.clone());
                return None;
            }
            // Whatever `--include=*.rs` matches is the same option.
            Word::Glob(_) if start.starts_with("--") && start.contains('=') => {}
            _ if is_single(word) && start.starts_with("--") && start.contains('=') => {}
            // As in `-j$(nproc)`.
            _ if is_number(word)
                && self
                    .command
                    .option(start)
                    .is_some_and(|option| option.1.takes == Takes::Value)
                && start.len() == 2 =>
            {
                return Some(self.take(self.command.option(start)?, Some(tail(word, 2)), at));
            }
            _ => {
                self.fault(GapKind::Unknown, Some(at), "could be an option of");
                return start.starts_with('-').then_some(at + 1);
            }
        }
        let has_bundles = match self.command.syntax {
            Syntax::Words | Syntax::Go | Syntax::Find => false,
            Syntax::Unbundled => self.command.option(start).is_none(),
            _ => true,
        };
        let is_count = start.bytes().skip(1).all(|byte| byte.is_ascii_digit());
        Some(if is_count && let Some(entry) = self.command.option("-#") {
            self.take(entry, None, at)
        } else if start.starts_with("--") || !has_bundles {
            self.long(word, at)
        } else {
            self.bundle(word, at)
        })
    }

    fn long(&mut self, word: &Word<'a>, at: usize) -> usize {
        let text = word.prefix();
        let (name, value) = match text.split_once('=') {
            Some((name, _)) => (name, Some(tail(word, name.len() + 1))),
            None => (text, None),
        };
        let is_doubled = self.command.syntax == Syntax::Go && name.starts_with("--");
        let name = name.strip_prefix('-').filter(|_| is_doubled).unwrap_or(name);
        if let Some(entry) =
            self.command.option(name).filter(|option| option.1.takes != Takes::Suffix)
        {
            return self.take(entry, value, at);
        }
        let stems = (2..=text.len().min(LONGEST_STEM)).rev().filter_map(|end| text.get(..end));
        let mut stems = stems.filter_map(|stem| self.command.option(stem));
        if let Some(entry) = stems.find(|(_, kind)| kind.takes == Takes::Suffix) {
            return self.take(entry, Some(tail(word, entry.0.len())), at);
        }
        self.unknown_option(at);
        // Many programs take `--outp` for `--output`, and Go's take `--exec` for `-exec`.
        let one_dash = name.strip_prefix('-').filter(|_| self.command.syntax == Syntax::Words);
        let longer =
            self.command.options(name).filter(|_| name.len() > 2 && name.starts_with("--"));
        let meant = one_dash.and_then(|name| self.command.option(name)).into_iter().chain(longer);
        match meant.max_by_key(|entry| self.weight(*entry)) {
            Some(entry) => self.take(entry, value, at),
            None => at + 1,
        }
    }

    /// How much it would matter to overlook an option.
    fn weight(&self, (name, kind): Entry) -> (bool, bool, bool) {
        let is_text = matches!(kind.value.role, Role::Text | Role::AnyText);
        (kind.standing == Standing::Launches, !is_text, self.switches(name) != 0)
    }

    fn bundle(&mut self, word: &Word<'a>, at: usize) -> usize {
        let text = word.prefix();
        let mut name = String::from("-");
        for (index, letter) in text.char_indices().skip(1) {
            name.truncate(1);
            name.push(letter);
            let end = index + letter.len_utf8();
            if index > 1 && self.command.syntax == Syntax::Unbundled {
                self.unknown_option(at);
                break;
            }
            match self.command.option(&name) {
                None => self.unknown_option(at),
                Some(entry) if entry.1.takes == Takes::Nothing => drop(self.take(entry, None, at)),
                Some(entry) => {
                    let value = (end < text.len()).then(|| tail(word, end));
                    if value.is_some() && self.command.syntax == Syntax::Detached {
                        self.unknown_option(at);
                    }
                    // Not every program takes every bundle, and one that does not reads on.
                    let takes_next = value.is_none() && entry.1.takes == Takes::Value;
                    if index > 1 && takes_next && self.words.get(at + 1).is_some_and(names_option) {
                        self.unlisted(at + 1, "could be read as an option after a bundle, by");
                    }
                    // Some parsers drop the `=` of `-o=file`, and others keep it.
                    let is_text = matches!(entry.1.value.role, Role::Text | Role::AnyText);
                    if !is_text
                        && value.as_ref().is_some_and(|value| value.prefix().starts_with('='))
                    {
                        self.value(entry.1.value, tail(word, end + 1), Some(at));
                    }
                    return self.take(entry, value, at);
                }
            }
        }
        at + 1
    }

    fn unknown_option(&mut self, at: usize) {
        // If it takes a value, then another word than we think is the command that is started.
        let hides_command = self.slots().last().is_some_and(|slot| {
            slot.value.role.takes_the_rest() && (slot.value.role != Role::Rest || self.is_shell())
        });
        let kind = if hides_command { GapKind::Launches } else { GapKind::Unlisted };
        self.fault(kind, Some(at), "is not a known option of");
    }

    fn is_shell(&self) -> bool {
        self.has_role(Role::Script) || self.has_role(Role::ScriptFile)
    }

    /// The `whens` that an option switches on.
    pub fn switches(&self, name: &str) -> u8 {
        let whens = self.command.whens.get().iter().enumerate();
        let named = whens.filter(|(_, when)| when.any.holds(b' ', name));
        named.fold(0, |bits, (index, _)| bits | 1 << index)
    }

    /// Applies the option at `at`, and says where the next argument is.
    fn take(&mut self, (name, kind): Entry, attached: Option<Word<'a>>, at: usize) -> usize {
        self.switched |= self.switches(name);
        let mut next = at + 1;
        let value = match (kind.takes, attached) {
            (Takes::Value, None) => self.detached(kind.value.role, at, &mut next),
            (Takes::Nothing, Some(_)) => {
                self.unlisted(at, "gives a value to an option that takes none, of");
                None
            }
            (_, attached) => attached,
        };
        self.effects.options.push(OptionUse { name, at, value: value.clone() });
        let has_choices = !kind.value.choices.get().is_empty();
        let is_chosen =
            value.as_ref().is_none_or(|value| is_chosen(kind.value.choices.get(), value));
        match kind.standing {
            Standing::Launches if !has_choices || !is_chosen => {
                self.fault(GapKind::Launches, Some(at), "can start a program or load code in");
            }
            Standing::Uncovered => self.unlisted(at, "is outside the presets for"),
            _ if !is_chosen => self.unlisted(next - 1, "is not a covered value in"),
            _ => {}
        }
        if let Some(value) = value {
            self.value(Value::from(kind.value.role), value, Some(next - 1));
        }
        if let Some(role) = kind.second
            && let Some(value) = self.detached(role, at, &mut next)
        {
            self.value(Value::from(role), value, Some(next - 1));
        }
        next
    }

    /// Takes the word at `next` as a value of the option at `at`.
    fn detached(&mut self, role: Role, at: usize, next: &mut usize) -> Option<Word<'a>> {
        let is_no_number =
            |text: &str| text.starts_with(|letter: char| letter.is_alphabetic() || letter == '-');
        if role == Role::Number
            && self.words.get(*next).is_none_or(|word| word.text().is_some_and(is_no_number))
        {
            return None;
        }
        // Many parsers take no value that looks like an option, so such a word is read as one.
        let is_value = |word: &&Word<'a>| role == Role::AnyText || !looks_like_option(word);
        let Some(word) = self.words.get(*next).filter(is_value) else {
            self.unlisted(at, "lacks a plain value in");
            // Other parsers do take it.
            let taken = self.words.get(*next).filter(|_| role != Role::Text);
            return taken.cloned();
        };
        if !is_single(word) {
            self.fault(GapKind::Unknown, Some(*next), "could be several arguments of");
        }
        *next += 1;
        Some(word.clone())
    }
}

fn looks_like_option(word: &Word<'_>) -> bool {
    match word.text().map(|text| text.strip_prefix('-')) {
        Some(Some(rest)) => rest.contains(|letter: char| !letter.is_ascii_digit() && letter != '.'),
        Some(None) => false,
        None => word.may_be_option(),
    }
}

/// Unlike the text `- a list`.
fn names_option(word: &Word<'_>) -> bool {
    let name = word.prefix().strip_prefix('-').map(|rest| rest.strip_prefix('-').unwrap_or(rest));
    name.is_some_and(|name| name.starts_with(char::is_alphabetic))
}

/// A word without the first `start` bytes of its prefix.
pub fn tail<'a>(word: &Word<'a>, start: usize) -> Word<'a> {
    let cut = |text: &Cow<'a, str>| match text {
        Cow::Borrowed(text) => Cow::Borrowed(text.get(start..).unwrap_or_default()),
        Cow::Owned(text) => Cow::Owned(text.get(start..).unwrap_or_default().to_owned()),
    };
    match word {
        Word::Known(text) => Word::Known(cut(text)),
        Word::Unknown(unknown) => {
            Word::Unknown(Unknown { prefix: cut(&unknown.prefix), ..*unknown })
        }
        Word::Glob(_) | Word::Pipe => Word::unknown(Source::Output, false),
    }
}
