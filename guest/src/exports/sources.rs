//! The exports of `sources` and `steps`.

use super::Evaluator;
use crate::checks::{gate, plan};
use crate::documents::capture;
use crate::wit;
use crate::wit::changes::Side;
use crate::wit::checks::PlanFacts;
use crate::wit::gate::ProjectFile;
use crate::wit::sources::{Source, Wanted};
use crate::wit::steps::{Stock, Times};
use crate::wit::types::{Document, Output, Style};

impl wit::sources::Guest for Evaluator {
    fn survey(config: Option<String>, policy: Document, source: Source) -> Option<Wanted> {
        plan::git::survey(config.as_deref(), &policy, &source)
    }

    fn plan(facts: PlanFacts, source: Source, style: Style) -> Output {
        plan::plan_from(&facts, &source, style)
    }

    fn capture_plan(facts: PlanFacts, source: Source, style: Style) -> String {
        capture::plan_from(&facts, &source, style)
    }

    fn diff(before: ProjectFile, after: Option<Side>, source: Source, style: Style) -> Output {
        gate::diff_from(&before, after.as_ref(), &source, style)
    }
}

impl wit::steps::Guest for Evaluator {
    fn take_stock(facts: PlanFacts, source: Source, times: Vec<Times>) -> Result<Stock, String> {
        plan::take_stock(&facts, &source, &times)
    }
}
