//! Launching within the bounds that the evaluator ordered.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

use std::io;
use std::time::Instant;

pub use self::system::Confinement;
use super::tally::Tally;
use super::{Ending, Launch, Options, Outcome, Step};
use crate::engine::wit::confinement::{Achieved, Bounds};

/// As [`super::launch`]. Nothing is started unless all of `bounds` is applied.
pub fn launch(mut launch: Launch, bounds: Bounds, options: Options<'_>) -> (Outcome, Achieved) {
    match Confinement::prepare(bounds, &mut launch.env) {
        Ok(confinement) => launch.confinement = Some(confinement),
        Err(achieved) => return (not_started(), achieved),
    }
    let outcome = super::launch(&launch, options);
    (outcome, launch.confinement.map_or(Achieved::Applied(None), Confinement::achieved))
}

fn not_started() -> Outcome {
    let ([out, err], now) = (Tally::new(0).finish(), Instant::now());
    Outcome {
        ending: Ending::NotStarted(Step::Detach.failed(io::ErrorKind::Unsupported)),
        exit: None,
        group_ended: true,
        outlived: false,
        out,
        err,
        last_stream: None,
        started: now,
        ended: now,
    }
}
