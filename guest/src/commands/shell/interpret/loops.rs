//! Loops. One over known words is followed turn by turn, any other until its state settles.

use std::mem;
use std::rc::Rc;

use super::Follower;
use super::state::{Flow, State};
use crate::commands::shell::syntax::{List, Token};
use crate::commands::shell::{Directory, Kind, Span};
use crate::commands::word::{Source, Unknown, Word};

/// A longer list of words is followed as one unknown word.
const MAX_TURNS: usize = 256;

impl<'a> Follower<'a, '_> {
    pub(super) fn repetition(
        &mut self,
        until: bool,
        condition: &List<'a>,
        body: &List<'a>,
        state: &State<'a>,
    ) -> Flow<'a> {
        self.in_loop(|follower| {
            let mut after = state.clone();
            follower.settle(state, |follower, state| {
                let Flow { ok, failed } = follower.list(condition, state);
                let (stays, leaves) = if until { (failed, ok) } else { (ok, failed) };
                after = leaves;
                follower.list(body, &stays).any()
            });
            after
        })
    }

    pub(super) fn iteration(
        &mut self,
        header: Span,
        name: &'a str,
        items: &[Token<'a>],
        body: &List<'a>,
        state: &State<'a>,
    ) -> Flow<'a> {
        let (first, others) = self.readings(header, items, state);
        self.in_loop(|follower| {
            let mut after: Option<State<'a>> = None;
            for words in std::iter::once(first).chain(others) {
                let place = follower.parts.len();
                follower.add_words(header, Kind::Shell, words.clone(), state);
                let end = follower.turns(header, name, words, body, state);
                let mut exported = follower.exported(&end, Some(state));
                exported.retain(|assignment| assignment.name == name);
                if let Some(part) = follower.parts.get_mut(place) {
                    part.assignments = exported;
                }
                after = Some(after.map_or_else(|| end.clone(), |after| after.join(&end)));
            }
            after.unwrap_or_else(|| state.clone())
        })
    }

    fn turns(
        &mut self,
        header: Span,
        name: &'a str,
        mut words: Vec<Word<'a>>,
        body: &List<'a>,
        start: &State<'a>,
    ) -> State<'a> {
        if words.len() > MAX_TURNS {
            let source = if words.iter().any(Word::may_be_secret) {
                Source::Inherited
            } else {
                Source::Output
            };
            words = vec![Word::unknown(source, true)];
        }
        // The body of a loop over nothing is still listed, like any command that is not reached.
        if words.is_empty() {
            self.list(body, start);
        }
        let mut state = start.clone();
        for word in words {
            if self.budget == 0 {
                break;
            }
            let turn = |follower: &mut Self, state: &State<'a>| {
                let value = match &word {
                    // A glob's matches are paths from where the loop started.
                    Word::Glob(_) if state.directories() != start.directories() => {
                        Word::unknown(Source::Output, false)
                    }
                    Word::Unknown(Unknown { splits: true, source, .. }) => {
                        Word::unknown(*source.max(&Source::Output), false)
                    }
                    word => word.clone(),
                };
                let mut state = state.clone();
                follower.assign(header, name, value, false, &mut state);
                follower.list(body, &state).any()
            };
            state = if word.is_single() {
                let end = turn(self, &state);
                self.with_jumps(&end)
            } else {
                self.settle(&state, turn)
            };
        }
        state
    }

    /// Follows `turn` from a state that holds before any number of turns, and gives that state.
    fn settle(
        &mut self,
        state: &State<'a>,
        mut turn: impl FnMut(&mut Self, &State<'a>) -> State<'a>,
    ) -> State<'a> {
        let (first, mut state) = (self.parts.len(), state.clone());
        for round in 0.. {
            let traced = self.traces;
            let end = turn(self, &state);
            let mut next = state.join(&self.with_jumps(&end));
            if (next == state && traced == self.traces) || !self.spend(next.size() + 1) {
                break;
            }
            // A loop that keeps moving could be anywhere.
            if round > 0 && next.directories() != state.directories() {
                next.edit().directories = Rc::new([Directory::Unknown]);
            }
            self.parts.truncate(first);
            state = next;
        }
        self.overlap(first, self.parts.len(), true);
        state
    }

    fn in_loop(&mut self, follow: impl FnOnce(&mut Self) -> State<'a>) -> Flow<'a> {
        let can_jump = mem::replace(&mut self.can_jump, true);
        self.loops += 1;
        let end = follow(self);
        let end = self.with_jumps(&end);
        self.loops -= 1;
        self.can_jump = can_jump;
        if self.loops == 0 {
            self.jumped = None;
        }
        Flow::both(end)
    }

    /// Any `break` or `continue` is taken to lead to the end of any turn of any loop around it.
    fn with_jumps(&self, state: &State<'a>) -> State<'a> {
        self.jumped.as_ref().map_or_else(|| state.clone(), |jumped| jumped.join(state))
    }

    pub(super) fn jump(&mut self, state: &State<'a>) -> State<'a> {
        if self.loops > 0 && self.spend(self.jumped.as_ref().map_or(0, State::size)) {
            self.jumped = Some(self.with_jumps(state));
        }
        if self.can_jump { state.unreachable() } else { state.clone() }
    }
}
