//! Follows the syntax as a shell would run it, and lists the parts.
//!
//! This is abstract interpretation. Nothing runs, so a `State` holds only what can be known at one
//! point of the string: the directories that the shell may be in, and the variables that the string
//! has set. Each construct takes a state and gives a `Flow`, which is one state for success and one
//! for failure. That is how `cd a && rm b` removes `a/b`, while `cd a; rm b` may remove `b` too.
//!
//! Wherever the run could go two ways, because of an exit status or because shells differ, both are
//! followed and their states are joined. A join keeps the directories of both, and a variable on
//! which they disagree becomes unknown. A loop over known words is followed turn by turn, and any
//! other until its state stops changing. So the parts cover every run, and perhaps more.
//!
//! What cannot be followed becomes an opaque part, which is never allowed. The same happens when the
//! string has used up its budget, since loops, braces and variables can multiply a short string.

mod builtins;
mod control;
mod directory;
mod evaluating;
mod loops;
mod names;
mod simple;
mod state;
mod variables;
mod words;

use std::rc::Rc;

use self::state::State;
use super::expand::Shell;
use super::syntax::{Script, Token};
use super::{Context, Dialect, Kind, Part, Span, TOO_MUCH};
use crate::commands::word::Word;

/// Loops, braces and variables multiply a string. This keeps the work linear in its length.
const BASE_BUDGET: usize = 1 << 19;
const BUDGET_PER_BYTE: usize = 64;
/// What a command costs, in the unit of the budget, which is about one byte copied.
const COMMAND_COST: usize = 64;

struct Follower<'a, 'b> {
    context: &'b Context<'a>,
    documents: &'b [Token<'a>],
    /// The shells whose readings must be covered.
    shells: &'static [Shell],
    parts: Vec<Part<'a>>,
    budget: usize,
    /// Whether `set -x` may be on, so that every word is printed.
    traces: bool,
    /// Whether `break` and `continue` are certain to leave what follows them.
    can_jump: bool,
    /// How many loops are around this point, in any shell.
    loops: usize,
    /// Every state in which `break` or `continue` ran in those loops.
    jumped: Option<State<'a>>,
}

pub fn interpret<'a>(script: &Script<'a>, whole: Span, context: &Context<'a>) -> Vec<Part<'a>> {
    let mut follower = Follower {
        context,
        documents: &script.documents,
        shells: match context.dialect {
            Dialect::Any => &[Shell::Bash, Shell::Dash, Shell::Zsh],
            Dialect::Bash => &[Shell::Bash],
            // Newer releases of dash have some of bash's forms.
            Dialect::Dash => &[Shell::Bash, Shell::Dash],
            Dialect::Zsh => &[Shell::Zsh],
        },
        parts: Vec::with_capacity(script.list.len()),
        budget: BASE_BUDGET + BUDGET_PER_BYTE * whole.end,
        traces: false,
        can_jump: false,
        loops: 0,
        jumped: None,
    };
    let start = State::new(Rc::clone(&context.directories));
    follower.list(&script.list, &start);
    let exhausted = (follower.budget == 0).then_some((whole, TOO_MUCH));
    for &(span, reason) in script.doubts.iter().chain(&exhausted) {
        follower.add_words(span, Kind::Opaque(reason), Vec::new(), &start);
    }
    variables::drop_carried(&mut follower.parts);
    let count = follower.parts.len();
    follower.parts.iter_mut().for_each(|part| part.follows = part.follows.min(count));
    follower.parts
}

impl<'a> Follower<'a, '_> {
    /// Takes `cost` off the budget, and says whether any is left.
    fn spend(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost);
        self.budget > 0
    }

    fn has(&self, shell: Shell) -> bool {
        self.shells.contains(&shell)
    }

    fn add(&mut self, mut part: Part<'a>) {
        part.follows = self.parts.len();
        self.parts.push(part);
    }

    fn add_words(&mut self, span: Span, kind: Kind, words: Vec<Word<'a>>, state: &State<'a>) {
        self.add(Part { words, ..Part::new(span, kind, state.directories()) });
    }

    fn opaque(&mut self, span: Span, reason: &'static str, state: &State<'a>) {
        let kind = Kind::Opaque(reason);
        let is_told = self.parts.last().is_some_and(|last| last.span == span && last.kind == kind);
        if !is_told && self.spend(COMMAND_COST) {
            self.add_words(span, kind, Vec::new(), state);
        }
    }

    /// Notes that the parts from `first` on may run after any part below `end`.
    fn overlap(&mut self, first: usize, end: usize, repeats: bool) {
        for part in self.parts.iter_mut().skip(first) {
            part.follows = part.follows.max(end);
            part.repeats |= repeats;
        }
    }
}
