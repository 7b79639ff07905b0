//! Captures: an evaluation's facts as JSON, and their replay.

mod commands;
mod observations;
mod read;
mod words;
mod write;

pub use commands::decide;
pub use observations::observations;
pub use read::{Capture, Facts, capture};
pub use write::{catalog_check, plan, route_check};

use crate::escape::visible;
use crate::json::{self, Limits};
use crate::refusal::Refusal;
use crate::wit::types::{Document, Output};
use crate::{PLANNER_DIGEST, VERSION, actions, checks};

/// Room for the largest tree of either format.
pub const LIMITS: Limits = Limits { bytes: 128 << 20, depth: 8, values: 4_000_000 };
pub const KIND: &str = "capture";

pub fn replay(file: &Document) -> Output {
    let capture = match json::read(file, LIMITS, capture) {
        Ok(capture) => capture,
        Err(rejection) => {
            return Refusal::rejected("capture", &rejection)
                .and("or make it again with `holdshort capture`")
                .into();
        }
    };
    let mut output = match &capture.facts {
        Facts::RouteCheck(facts) => actions::route_check(facts).output,
        Facts::CatalogCheck(facts) => actions::catalog_check(facts),
        Facts::Plan(facts, style) => checks::plan(facts, *style),
        Facts::Decide(facts) => commands::replay(facts),
    };
    if capture.digest.as_str() != PLANNER_DIGEST {
        output.err += &format!(
            "note: another evaluator version made this capture: {} ({}); this is {VERSION} ({PLANNER_DIGEST})\n",
            visible(&capture.version),
            capture.digest,
        );
    }
    output
}
