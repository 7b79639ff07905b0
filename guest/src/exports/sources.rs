//! The exports of `sources` and `steps`.

use super::Evaluator;
use crate::checks::{ignored, plan};
use crate::wit;
use crate::wit::checks::PlanFacts;
use crate::wit::sources::{GitAnswer, Source, Wanted};
use crate::wit::steps::{
    FirstStock, Sifted, Sifting, Sighting, SnapshotOrder, Spent, Stock, Times,
};
use crate::wit::types::Document;

impl wit::sources::Guest for Evaluator {
    fn survey(config: Option<String>, policy: Document, source: Source) -> Option<Wanted> {
        plan::git::survey(config.as_deref(), &policy, &source)
    }
}

impl wit::steps::Guest for Evaluator {
    fn take_stock(
        facts: PlanFacts,
        source: Source,
        times: Vec<Times>,
    ) -> Result<FirstStock, String> {
        plan::take_stock(&facts, &source, &times)
    }

    fn ignored_roots(
        order: SnapshotOrder,
        listing: Vec<u8>,
        excluded: Vec<String>,
        answers: Vec<GitAnswer>,
    ) -> Result<Vec<Vec<u8>>, String> {
        ignored::roots(&order, &listing, &excluded, &answers)
    }

    fn sift_ignored(
        order: SnapshotOrder,
        so_far: Spent,
        level: Vec<Sighting>,
    ) -> Result<Sifting, String> {
        ignored::sift(&order, so_far, &level)
    }

    fn add_ignored(stock: Stock, seen: Vec<Sifted>, now_ms: u64) -> Stock {
        ignored::add(stock, &seen, now_ms)
    }
}
