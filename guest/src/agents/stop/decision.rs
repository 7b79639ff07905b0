//! Whether an agent may stop. Both steps are pure functions.

use serde::{Deserialize, Serialize};

const MAX_BLOCKS: u8 = 3;

/// What the session has been sent back for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    /// These two count in one turn.
    blocks: u8,
    for_changed_tests: bool,
    for_an_old_failure: bool,
}

/// One project at a stop, before anything is run.
#[derive(Clone, Copy, Default)]
pub struct Situation {
    /// The agent is planning, or waits for a subagent, and so makes no claim to be done.
    pub is_excused: bool,
    /// It differs from the base, or may.
    pub has_changed: bool,
    /// It is as it was when the agent was last sent back.
    pub is_as_sent_back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Nothing is judged, and there is nothing to say of this turn.
    Pass,
    /// Nothing is run, and the user is told what the last stop found.
    Repeat,
    Judge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A check or a test fails, or cannot run, and that is not known to be old.
    NewFailure,
    OldFailure,
    /// A check cannot run, and that is not the agent's doing.
    CannotRun,
    /// A check passed while files changed under it.
    Unsettled,
    ChangedTests,
    ChangedTestsAfterABlock,
    /// An earlier turn left a check failing.
    LeftFailing,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    /// Its id. Nothing if no check could be run at all.
    pub check: Option<String>,
    /// One line, for the user.
    pub summary: String,
    /// For the model, which reads it only once.
    #[serde(skip)]
    pub report: String,
}

impl History {
    pub fn begin_turn(&mut self) {
        *self = Self { for_an_old_failure: self.for_an_old_failure, ..Self::default() };
    }

    pub fn step(self, situation: Situation) -> Step {
        if situation.is_excused || !situation.has_changed {
            Step::Pass
        } else if situation.is_as_sent_back || self.blocks >= MAX_BLOCKS {
            Step::Repeat
        } else {
            Step::Judge
        }
    }

    /// The history after the agent is sent back for what this stop has newly found. Nothing if it may stop.
    pub fn send_back(self, found: &[Kind]) -> Option<Self> {
        let is_old = found.contains(&Kind::OldFailure);
        let has_changed_tests = found.contains(&Kind::ChangedTestsAfterABlock);
        let has_cause = found.contains(&Kind::NewFailure)
            || is_old && !self.for_an_old_failure
            || has_changed_tests && !self.for_changed_tests;
        (has_cause && self.blocks < MAX_BLOCKS).then_some(Self {
            blocks: self.blocks.saturating_add(1),
            for_changed_tests: self.for_changed_tests || has_changed_tests,
            for_an_old_failure: self.for_an_old_failure || is_old,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHANGED: Situation =
        Situation { is_excused: false, has_changed: true, is_as_sent_back: false };

    fn after(blocks: &[Kind]) -> History {
        blocks.iter().fold(History::default(), |history, kind| history.send_back(&[*kind]).unwrap())
    }

    #[test]
    fn only_new_work_of_an_agent_that_claims_to_be_done_is_judged() {
        let step = |situation| History::default().step(situation);
        assert_eq!(step(CHANGED), Step::Judge);
        assert_eq!(step(Situation::default()), Step::Pass);
        assert_eq!(step(Situation { is_excused: true, ..CHANGED }), Step::Pass);
        assert_eq!(step(Situation { is_as_sent_back: true, ..CHANGED }), Step::Repeat);
    }

    #[test]
    fn a_new_failure_sends_it_back_three_times_in_each_turn() {
        let mut history = after(&[Kind::NewFailure; 3]);
        assert_eq!(history.step(CHANGED), Step::Repeat);
        assert_eq!(history.send_back(&[Kind::NewFailure]), None);
        history.begin_turn();
        assert_eq!(history, History::default());
    }

    #[test]
    fn an_old_failure_sends_it_back_once_in_the_session_and_hides_no_new_one() {
        let mut history = after(&[Kind::OldFailure]);
        history.begin_turn();
        assert_eq!(history.send_back(&[Kind::OldFailure]), None);
        assert!(history.send_back(&[Kind::OldFailure, Kind::NewFailure]).is_some());
    }

    #[test]
    fn changed_tests_send_it_back_only_after_a_block_and_once_in_a_turn() {
        let again = [Kind::ChangedTestsAfterABlock];
        assert_eq!(after(&[Kind::NewFailure]).send_back(&[Kind::ChangedTests]), None);
        let mut history = after(&[Kind::NewFailure, Kind::ChangedTestsAfterABlock]);
        assert_eq!(history.send_back(&again), None);
        history.begin_turn();
        assert!(history.send_back(&again).is_some());
    }

    #[test]
    fn what_the_agent_did_not_cause_holds_nobody() {
        let found = [Kind::CannotRun, Kind::Unsettled, Kind::LeftFailing];
        assert_eq!(History::default().send_back(&found), None);
    }
}
