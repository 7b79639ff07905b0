//! The exports of `launching`.

use super::Evaluator;
use crate::actions::execution;
use crate::checks::gate;
use crate::wit;
use crate::wit::execution::{AttemptFacts, Verdict};
use crate::wit::gate::RunStep;
use crate::wit::launching::{ActionStamps, Guest, OutcomeDetails};
use crate::wit::types::{Output, Style};

impl Guest for Evaluator {
    fn prepare_confirmed(facts: AttemptFacts, shown: ActionStamps, now: ActionStamps) -> Verdict {
        execution::prepare_confirmed(&facts, &shown, &now)
    }

    fn conclude(facts: wit::execution::RunFacts, details: OutcomeDetails) -> Output {
        execution::conclude(&facts, Some(&details))
    }

    fn run(facts: wit::gate::RunFacts, details: Vec<OutcomeDetails>, style: Style) -> RunStep {
        gate::run_with_details(&facts, &details, style)
    }
}
