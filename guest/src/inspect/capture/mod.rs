//! Captures: an evaluation's facts as JSON, and their replay.

mod commands;
mod hooks;
mod observations;
mod read;
mod source;
mod words;
mod write;

pub use commands::{decide, decide_sandboxed};
pub use hooks::hook;
pub use observations::observations;
pub use read::{Capture, Facts, capture};
pub use write::{catalog_check, plan, route_check};

use crate::PLANNER_DIGEST;
use crate::VERSION;
use crate::actions;
use crate::base::error::Error;
use crate::base::escape::visible;
use crate::checks;
use crate::document::kind::Kind;
use crate::wit::types::{Document, Output};

const KIND: &str = Kind::Capture.tag();

fn incomplete() -> Output {
    let fix = "make it again with `holdshort capture`";
    Error::new("capture", "it lacks too many of the facts that this evaluator needs", fix).into()
}

pub fn replay(file: &Document) -> Output {
    let capture = match Kind::Capture.read(file, capture) {
        Ok(capture) => capture,
        Err(rejection) => {
            return Error::rejected("capture", &rejection)
                .and("or make it again with `holdshort capture`")
                .into();
        }
    };
    let mut output = match &capture.facts {
        Facts::RouteCheck(facts) => actions::route_check(facts).output,
        Facts::CatalogCheck(facts) => actions::catalog_check(facts),
        Facts::Plan(facts, source, style) => checks::plan(facts, source, *style),
        Facts::Decide(facts, sandboxing) => commands::replay(facts, *sandboxing),
        Facts::Hook(facts) => hooks::replay(facts, &capture.version),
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
