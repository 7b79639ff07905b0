//! Reading and setting variables, and the builtins that set them.

use super::state::{Flow, State};
use super::{Follower, names};
use crate::commands::shell::expand::{Place, Shell};
use crate::commands::shell::syntax::{Piece, Token, is_name};
use crate::commands::shell::{Assignment, Directory, Kind, Part, Span};
use crate::commands::word::{Source, Word};

pub(super) const SPECIAL: &str = "this variable changes how the shell itself behaves";
const UNKNOWN_NAME: &str = "a variable is named in a way that is not followed";

impl<'a> Follower<'a, '_> {
    pub(super) fn value(&self, name: &str, state: &State<'a>) -> Word<'a> {
        if let Some(variable) = state.variable(name) {
            return Word::clone(&variable.value);
        }
        let known = |text: Option<Word<'a>>| text.unwrap_or(Word::unknown(Source::Output, false));
        match (name, &*state.facts().directories) {
            ("HOME", _) => known(self.context.home.map(Word::from)),
            ("PWD", [Directory::Known(path)])
                if !path.split('/').any(|name| matches!(name, "." | "..")) =>
            {
                Word::Known(path.to_string().into())
            }
            ("PWD", _) => known(None),
            ("!", _) => Word::unknown(Source::Number, false),
            _ => Word::unknown(Source::Inherited, name == "@"),
        }
    }

    pub(super) fn is_special(&self, name: &str) -> bool {
        names::is_special(name) || (self.has(Shell::Zsh) && names::is_special_in_zsh(name))
    }

    /// Sets a variable for the rest of the string.
    pub(super) fn assign(
        &mut self,
        span: Span,
        name: &'a str,
        value: Word<'a>,
        exports: bool,
        state: &mut State<'a>,
    ) {
        if self.is_special(name) {
            self.opaque(span, SPECIAL, state);
        }
        let value = if value == Word::Pipe { Word::unknown(Source::Output, false) } else { value };
        if self.spend(16 + state.size()) {
            state.set(name, value, exports || names::is_often_exported(name));
        }
    }

    /// The variables that programs get from `state`, or with `since`, those that changed after it.
    pub(super) fn exported(
        &mut self,
        state: &State<'a>,
        since: Option<&State<'a>>,
    ) -> Vec<Assignment<'a>> {
        let mut assignments = Vec::new();
        for variable in state.facts().variables.iter().filter(|variable| variable.exported) {
            let is_new = since.is_none_or(|since| since.variable(variable.name) != Some(variable));
            if is_new && self.spend(32 + variable.value.prefix().len()) {
                let value = match &*variable.value {
                    Word::Glob(_) => Word::unknown(Source::Output, false),
                    value => value.clone(),
                };
                assignments.push(Assignment { name: variable.name, value });
            }
        }
        assignments
    }

    /// `export`, whose arguments are read as assignments.
    pub(super) fn export(
        &mut self,
        span: Span,
        arguments: &[Token<'a>],
        before: &State<'a>,
    ) -> State<'a> {
        let mut state = before.clone();
        for argument in arguments {
            // Shells differ in whether one argument sees the one before.
            let seen = before.join(&state);
            let head = match argument.pieces().first() {
                Some(Piece::Bare(head)) => head,
                _ => "",
            };
            let has_brace = argument
                .pieces()
                .iter()
                .any(|piece| matches!(piece, Piece::Bare(text) if text.contains('{')));
            match head.split_once('=') {
                Some((name, value)) if is_name(name) && !has_brace => {
                    let filled =
                        self.fill(span, argument, &seen).without_head(head.len() - value.len());
                    let value = self.single(span, filled, Place::Assignment, &seen);
                    self.assign(span, name, value, true, &mut state);
                }
                None if argument.bare().is_some_and(is_name) => {
                    self.assign(span, head, self.value(head, &state), true, &mut state);
                }
                _ => {
                    self.fill(span, argument, &seen);
                    self.opaque(span, UNKNOWN_NAME, before);
                }
            }
        }
        state
    }

    pub(super) fn read(
        &mut self,
        span: Span,
        arguments: &[Word<'a>],
        before: &State<'a>,
    ) -> Flow<'a> {
        let mut names = arguments;
        loop {
            names = match names {
                [option, rest @ ..] if option.text() == Some("-r") => rest,
                [option, Word::Known(_), rest @ ..]
                    if matches!(option.text(), Some("-d" | "-rd")) =>
                {
                    rest
                }
                _ => break,
            };
        }
        let reply = [Word::from("REPLY")];
        let after = self.forget(span, if names.is_empty() { &reply } else { names }, before);
        Flow { failed: after.join(before), ok: after }
    }

    /// Gives each of the named variables a value that is not known.
    pub(super) fn forget(
        &mut self,
        span: Span,
        names: &[Word<'a>],
        before: &State<'a>,
    ) -> State<'a> {
        let mut state = before.clone();
        for name in names {
            match name {
                Word::Known(std::borrow::Cow::Borrowed(name)) if is_name(name) => {
                    self.assign(
                        span,
                        name,
                        Word::unknown(Source::Output, false),
                        false,
                        &mut state,
                    );
                }
                _ => self.opaque(span, UNKNOWN_NAME, before),
            }
        }
        state
    }
}

/// An export that the last program gets is judged with that program, so it need not stand alone.
pub fn drop_carried(parts: &mut [Part<'_>]) {
    /// Comparing with more would take too long, and leaving them is safe.
    const MOST: usize = 16;
    let Some(last) = parts.iter().rposition(|part| part.kind == Kind::Program) else { return };
    let Some((before, [program, ..])) = parts.split_at_mut_checked(last) else { return };
    for part in before.iter_mut().filter(|part| part.kind == Kind::Shell) {
        part.assignments.retain(|one| {
            !program.assignments.iter().take(MOST).any(|assignment| assignment == one)
        });
    }
}
