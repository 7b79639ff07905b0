//! Lists, pipelines, subshells and branches.

use std::mem;

use super::state::{Flow, State};
use super::{COMMAND_COST, Follower};
use crate::commands::shell::expand::{Place, Shell};
use crate::commands::shell::syntax::{Arm, Body, Command, Link, List, Redirect, Token};
use crate::commands::shell::{Kind, Part, Span};

impl<'a> Follower<'a, '_> {
    pub(super) fn list(&mut self, list: &[Command<'a>], state: &State<'a>) -> Flow<'a> {
        let mut flow = Flow::both(state.clone());
        for chain in
            list.split_inclusive(|command| matches!(command.link, Link::Then | Link::Background))
        {
            if self.budget == 0 {
                break;
            }
            let (first, state) = (self.parts.len(), flow.any());
            if chain.last().is_some_and(|last| last.link == Link::Background) {
                let end = self.apart(|follower| follower.chain(chain, &state)).any();
                self.overlap(first, usize::MAX, false);
                // zsh sends only the last pipeline to the background.
                flow = Flow::both(if self.has(Shell::Zsh) { state.join(&end) } else { state });
            } else {
                flow = self.chain(chain, &state);
            }
        }
        flow
    }

    /// Follows something that runs in a process of its own.
    pub(super) fn apart<T>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> T {
        let can_jump = mem::replace(&mut self.can_jump, false);
        let found = follow(self);
        self.can_jump = can_jump;
        found
    }

    /// Pipelines joined by `&&` and `||`.
    fn chain(&mut self, chain: &[Command<'a>], state: &State<'a>) -> Flow<'a> {
        let pipelines = chain.split_inclusive(|command| command.link != Link::Pipe);
        // dash cuts the chain in other places, and sends what is before an `&>` to the background.
        // So any command may run in any state that the chain has been in, and at any later time.
        if self.has(Shell::Dash) && chain.iter().any(|command| command.cut_by_dash) {
            let first = self.parts.len();
            let state = pipelines.fold(state.clone(), |state, pipeline| {
                state.join(&self.pipeline(pipeline, &state).any())
            });
            self.overlap(first, usize::MAX, false);
            return Flow::both(state);
        }
        let (mut flow, mut link) = (Flow::both(state.clone()), Link::Then);
        for pipeline in pipelines {
            if self.budget == 0 {
                break;
            }
            let entry = if link == Link::Or { &flow.failed } else { &flow.ok };
            let mut next = self.pipeline(pipeline, entry);
            if pipeline.last().is_some_and(|last| last.link == Link::Background) {
                next = Flow::both(entry.clone());
            }
            flow = match link {
                Link::And => Flow { ok: next.ok, failed: next.failed.join(&flow.failed) },
                Link::Or => Flow { ok: next.ok.join(&flow.ok), failed: next.failed },
                _ => next,
            };
            link = pipeline.last().map_or(link, |last| last.link);
        }
        flow
    }

    fn pipeline(&mut self, commands: &[Command<'a>], state: &State<'a>) -> Flow<'a> {
        let mut flow = Flow::both(state.clone());
        if let [command] = commands {
            flow = self.command(command, state);
        } else {
            let first = self.parts.len();
            for (index, command) in commands.iter().enumerate() {
                flow = self.apart(|follower| follower.command(command, state));
                let keeps_its_input = command
                    .redirects
                    .iter()
                    .all(|redirect| matches!(redirect, Redirect::Write(_) | Redirect::Append(_)));
                if index > 0 && keeps_its_input {
                    let own =
                        self.parts.iter_mut().rev().take_while(|part| part.span == command.span);
                    own.for_each(|part| part.is_piped = true);
                }
            }
            self.overlap(first, self.parts.len(), false);
            // zsh runs the last command in the shell itself, as bash does under `lastpipe`.
            flow = Flow::both(state.join(&flow.any()));
        }
        match commands.first() {
            // In dash `time` is a program, so its command changes nothing in the shell.
            Some(first) if first.timed => Flow::both(state.join(&flow.any())),
            Some(first) if first.negated => Flow { ok: flow.failed, failed: flow.ok },
            _ => flow,
        }
    }

    fn command(&mut self, command: &Command<'a>, state: &State<'a>) -> Flow<'a> {
        if !self.spend(COMMAND_COST + state.size()) {
            return Flow::both(state.clone());
        }
        let redirects = !command.redirects.is_empty();
        if redirects && !matches!(command.body, Body::Simple { .. }) {
            let redirections = self.redirections(command, state);
            self.add(Part {
                redirections,
                only_appends: command.only_appends(),
                ..Part::new(command.span, Kind::Shell, state.directories())
            });
        }
        let flow = match &command.body {
            Body::Simple { assignments, words } => self.simple(command, assignments, words, state),
            Body::Group(list) => self.list(list, state),
            Body::Subshell(list) => {
                self.apart(|follower| follower.list(list, state));
                Flow::both(state.clone())
            }
            Body::If { branches, otherwise } => self.branches(branches, otherwise, state),
            Body::While { until, condition, body } => {
                self.repetition(*until, condition, body, state)
            }
            Body::For { header, name, items, body } => {
                self.iteration(*header, name, items, body, state)
            }
            Body::Case { header, subject, arms } => self.cases(*header, subject, arms, state),
            Body::Condition(terms) => {
                terms.iter().for_each(|term| self.term(command.span, term, state));
                Flow::both(state.clone())
            }
        };
        // If a redirection fails, the command may not run at all.
        if redirects { Flow { failed: flow.failed.join(state), ok: flow.ok } } else { flow }
    }

    fn branches(
        &mut self,
        branches: &[(List<'a>, List<'a>)],
        otherwise: &List<'a>,
        state: &State<'a>,
    ) -> Flow<'a> {
        let mut state = state.clone();
        let mut taken: Option<Flow<'a>> = None;
        for (condition, body) in branches {
            if !self.spend(taken.as_ref().map_or(0, |taken| taken.ok.size())) {
                break;
            }
            let condition = self.list(condition, &state);
            let flow = self.list(body, &condition.ok);
            taken = Some(taken.map_or_else(|| flow.join(&flow), |taken| taken.join(&flow)));
            state = condition.failed;
        }
        let flow = self.list(otherwise, &state);
        taken.iter().fold(flow, |flow, taken| flow.join(taken))
    }

    fn cases(
        &mut self,
        header: Span,
        subject: &Token<'a>,
        arms: &[Arm<'a>],
        state: &State<'a>,
    ) -> Flow<'a> {
        let subject = self.word(header, subject, Place::Text, state);
        self.add_words(header, Kind::Shell, vec![subject], state);
        let (mut entry, mut after) = (state.clone(), state.clone());
        for arm in arms {
            if !self.spend(after.size()) {
                break;
            }
            for pattern in &arm.patterns {
                self.word(header, pattern, Place::Text, &entry);
            }
            let end = self.list(&arm.body, &entry).any();
            if arm.falls_through {
                entry = entry.join(&end);
            }
            after = after.join(&end);
        }
        Flow::both(after)
    }
}
