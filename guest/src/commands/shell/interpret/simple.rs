//! Simple commands: their words, leading variables and redirections.

use super::Follower;
use super::state::{Flow, State, is_number};
use super::words::Filled;
use crate::commands::shell::expand::{Place, Shell};
use crate::commands::shell::syntax::{Command, Redirect, Token};
use crate::commands::shell::{Assignment, Kind, Part, Redirection, Span};
use crate::commands::word::{Source, Word};

impl<'a> Follower<'a, '_> {
    pub(super) fn simple(
        &mut self,
        command: &Command<'a>,
        assignments: &[(&'a str, Token<'a>)],
        tokens: &[Token<'a>],
        state: &State<'a>,
    ) -> Flow<'a> {
        let span = command.span;
        let mut part = Part::new(span, Kind::Shell, state.directories());
        if let ([], [name, arguments @ ..]) = (assignments, tokens)
            && name.bare() == Some("export")
            && !arguments.is_empty()
        {
            let after = self.export(span, arguments, state);
            part.words = vec!["export".into()];
            part.assignments = self.exported(&after, Some(state));
            part.redirections = self.redirections(command, state);
            self.add(part);
            return Flow::both(after);
        }
        let (first, others) = self.readings(span, tokens, state);
        // Shells differ in whether the rest of a command sees its leading variables.
        let (mut assigned, mut seen) = (state.clone(), state.clone());
        for (name, token) in assignments {
            let value = self.word(
                span,
                token,
                Place::Assignment,
                if tokens.is_empty() { &assigned } else { &seen },
            );
            if tokens.is_empty() {
                self.assign(span, name, value, false, &mut assigned);
            } else {
                let value = self.leading(span, name, value, &first, state);
                part.assignments.push(Assignment { name, value: value.clone() });
                if self.spend(16 + assigned.size()) {
                    assigned.set(name, value, true);
                }
            }
            if !tokens.is_empty() || !command.redirects.is_empty() {
                seen = seen.join(&assigned);
            }
        }
        part.redirections = self.redirections(command, &seen);
        part.only_appends = command.only_appends();
        if tokens.is_empty() && !assignments.is_empty() {
            part.assignments = self.exported(&assigned, Some(state));
            self.add(part);
            return Flow::both(assigned);
        }
        let redirects = !command.redirects.is_empty();
        let mut flow: Option<Flow<'a>> = None;
        for words in others {
            let next = self.run(Part { words, ..part.clone() }, redirects, state);
            flow = Some(flow.iter().fold(next, |next, flow| next.join(flow)));
        }
        let next = self.run(Part { words: first, ..part }, redirects, state);
        flow.iter().fold(next, |next, flow| next.join(flow))
    }

    /// Checks a variable that is set for one command.
    fn leading(
        &mut self,
        span: Span,
        name: &str,
        value: Word<'a>,
        words: &[Word<'a>],
        state: &State<'a>,
    ) -> Word<'a> {
        let is_harmless = match name {
            "HOME" => true,
            "IFS" => words.first().and_then(Word::text) == Some("read"),
            "COLUMNS" | "LINES" => is_number(&value),
            _ => !self.is_special(name),
        };
        if !is_harmless {
            self.opaque(span, super::variables::SPECIAL, state);
        }
        if matches!(value, Word::Glob(_) | Word::Pipe) {
            Word::unknown(Source::Output, false)
        } else {
            value
        }
    }

    pub(super) fn redirections(
        &mut self,
        command: &Command<'a>,
        state: &State<'a>,
    ) -> Vec<Redirection<'a>> {
        let (span, mut found) = (command.span, Vec::new());
        for redirect in &command.redirects {
            let (token, reads, writes) = match redirect {
                Redirect::Read(token) => (token, true, false),
                Redirect::Write(token) | Redirect::Append(token) => (token, false, true),
                Redirect::ReadWrite(token) => (token, true, true),
                Redirect::Text(token) => {
                    found.push(Redirection::Text(self.word(span, token, Place::Text, state)));
                    continue;
                }
                Redirect::Document { index, .. } => {
                    if let Some(token) = self.documents.get(*index) {
                        found.push(Redirection::Text(self.word(span, token, Place::Text, state)));
                    }
                    continue;
                }
                Redirect::Copy => {
                    self.spend(4);
                    continue;
                }
            };
            for target in self.targets(span, token, state) {
                if reaches_network(&target) {
                    self.opaque(
                        span,
                        "bash opens a network connection for a path under `/dev/tcp` or `/dev/udp`",
                        state,
                    );
                }
                found.extend(reads.then(|| Redirection::Read(target.clone())));
                found.extend(writes.then_some(Redirection::Write(target)));
            }
        }
        found
    }

    /// Every file that a shell may open for `token`. zsh opens all that a word expands to.
    fn targets(&mut self, span: Span, token: &Token<'a>, state: &State<'a>) -> Vec<Word<'a>> {
        let filled = match self.fill(span, token, state) {
            Filled::Done(word) => return vec![word],
            filled => filled,
        };
        let mut targets = Vec::new();
        for &shell in self.shells {
            // dash neither splits a target nor expands a glob in it, and nor does bash as `sh`.
            let place = if shell == Shell::Dash { Place::Text } else { Place::Argument };
            let mut words = Vec::new();
            self.expand(span, &filled, shell, place, state, &mut words);
            if !targets.starts_with(&words) {
                targets.append(&mut words);
            }
        }
        targets
    }
}

fn reaches_network(target: &Word<'_>) -> bool {
    ["/dev/tcp/", "/dev/udp/"].iter().any(|folder| target.prefix().starts_with(folder))
}
