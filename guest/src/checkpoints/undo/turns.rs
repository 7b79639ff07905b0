//! Telling the turns from the list of checkpoints.

use crate::checkpoints::{Checkpoint, Why};

/// An agent's turn, an undo, or a command that ran in no turn. Both are places in the list.
#[derive(Debug, PartialEq, Eq)]
pub struct Turn {
    pub start: usize,
    /// Nothing if it reaches to the present.
    pub end: Option<usize>,
}

/// With `every_command`, the commands within turns follow, for a file that was made and lost in one turn.
pub fn latest_first(checkpoints: &[Checkpoint], every_command: bool) -> Vec<Turn> {
    let places = |why| checkpoints.iter().enumerate().filter(move |(_, one)| one.label.why == why);
    let turn = |(start, _)| Turn { start, end: end_of(checkpoints, start) };
    let mut turns = Vec::from_iter(places(Why::Turn).map(turn));
    let is_in_a_turn = |(at, _): &(usize, _)| {
        turns.iter().any(|turn| turn.start < *at && turn.end.is_none_or(|end| *at < end))
    };
    let (within, alone): (Vec<_>, Vec<_>) = places(Why::Command).partition(is_in_a_turn);
    turns.extend(alone.into_iter().chain(places(Why::Undo)).map(turn));
    turns.sort_by_key(|turn| std::cmp::Reverse(turn.start));
    let within = within.into_iter().rev().filter(|_| every_command);
    turns.extend(within.map(|(start, _)| Turn { start, end: None }));
    turns
}

/// A turn ends at its last stop. One that was interrupted, and anything else, ends where the next begins.
fn end_of(checkpoints: &[Checkpoint], start: usize) -> Option<usize> {
    let own = &checkpoints.get(start)?.label;
    let later = || checkpoints.iter().enumerate().skip(start + 1);
    if own.why != Why::Turn {
        return later().find(|(_, next)| next.only.is_empty()).map(|(at, _)| at);
    }
    let is_own = |other: &Checkpoint| {
        (&other.label.agent, &other.label.session) == (&own.agent, &own.session)
    };
    let of_session = later().filter(|(_, other)| is_own(other));
    let last = of_session.take_while(|(_, other)| other.label.why != Why::Turn).last();
    if let Some((at, last)) = last
        && last.label.why == Why::Stop
    {
        return Some(at);
    }
    let begins = |next: &Checkpoint| match next.label.why {
        Why::Turn | Why::Undo => true,
        Why::Command | Why::Stop => false,
    };
    let mut after_its_last = later().filter(|(at, _)| last.is_none_or(|(last, _)| *at > last));
    after_its_last.find(|(_, next)| begins(next)).map(|(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checkpoints::Label;

    fn turns(all: &[(Why, &str)]) -> Vec<(usize, Option<usize>)> {
        let checkpoint = |&(why, session): &(Why, &str)| Checkpoint {
            label: Label { why, agent: String::new(), session: session.into() },
            ..Checkpoint::default()
        };
        let all = Vec::from_iter(all.iter().map(checkpoint));
        latest_first(&all, false).into_iter().map(|turn| (turn.start, turn.end)).collect()
    }

    #[test]
    fn a_turn_reaches_to_its_last_stop_and_holds_the_commands_on_the_way() {
        use Why::{Command, Stop, Turn};
        let all =
            [(Turn, "a"), (Stop, "a"), (Command, ""), (Stop, "a"), (Command, ""), (Turn, "a")];
        assert_eq!(turns(&all), [(5, None), (4, Some(5)), (0, Some(3))]);
    }

    #[test]
    fn a_turn_that_went_on_after_a_block_and_was_interrupted_reaches_to_the_next() {
        use Why::{Command, Stop, Turn};
        let all = [(Turn, "a"), (Stop, "a"), (Command, "a"), (Turn, "b")];
        assert_eq!(turns(&all), [(3, None), (0, Some(3))]);
    }
}
