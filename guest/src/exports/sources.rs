//! The exports of `sources` and `snapshots`.

use super::Evaluator;
use crate::checks::plan::git::OddNames;
use crate::checks::{ignored, plan, snapshot};
use crate::wit;
use crate::wit::checks::PlanFacts;
use crate::wit::errors::Problem;
use crate::wit::snapshots::SnapshotEffect;
use crate::wit::snapshots::{
    FirstSnapshot, InputSnapshot, Sifted, Sifting, Sighting, Spent, Times,
};
use crate::wit::sources::{GitAnswer, Source, Wanted};
use crate::wit::types::Document;

impl wit::sources::Guest for Evaluator {
    fn survey(config: Option<String>, policy: Document, source: Source) -> Option<Wanted> {
        plan::git::survey(config.as_deref(), &policy, &source, OddNames::Refused)
    }
}

impl wit::snapshots::Guest for Evaluator {
    fn survey_snapshot(config: Option<String>, policy: Document, source: Source) -> Option<Wanted> {
        plan::git::survey(config.as_deref(), &policy, &source, OddNames::Escaped)
    }

    fn take_snapshot(
        facts: PlanFacts,
        source: Source,
        times: Vec<Times>,
    ) -> Result<FirstSnapshot, Vec<Problem>> {
        Ok(snapshot::take_snapshot(&facts, &source, &times)?)
    }

    fn ignored_roots(
        effect: SnapshotEffect,
        listing: Vec<u8>,
        excluded: Vec<String>,
        answers: Vec<GitAnswer>,
    ) -> Result<Vec<Vec<u8>>, Vec<Problem>> {
        Ok(ignored::roots(&effect, &listing, &excluded, &answers)?)
    }

    fn sift_ignored(
        effect: SnapshotEffect,
        so_far: Spent,
        level: Vec<Sighting>,
    ) -> Result<Sifting, Vec<Problem>> {
        Ok(ignored::sift(&effect, so_far, &level)?)
    }

    fn add_ignored(snapshot: InputSnapshot, seen: Vec<Sifted>, now_ms: u64) -> InputSnapshot {
        ignored::add(snapshot, &seen, now_ms)
    }
}
