//! Launching within the bounds that the evaluator ordered.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

use std::io;

pub use self::system::Confinement;
#[cfg(target_os = "linux")]
pub(super) use self::system::{
    changes, drop_capabilities, landlock, mounts, namespaces, report, seccomp, stand_in, sys, temp,
};
use super::{Launch, Options, Outcome, Step};
use crate::engine::wit::confinement::{Achieved, Bounds};

/// As [`super::launch`]. Nothing is started unless all of `bounds` is applied.
pub fn launch(mut launch: Launch, bounds: Bounds, options: Options<'_>) -> (Outcome, Achieved) {
    match Confinement::prepare(bounds, &mut launch.env) {
        Ok(confinement) => launch.confinement = Some(confinement),
        Err(achieved) => {
            return (
                Outcome::not_started(Step::Detach.failed(io::ErrorKind::Unsupported)),
                achieved,
            );
        }
    }
    let outcome = super::launch(&launch, options);
    (outcome, launch.confinement.map_or(Achieved::Applied(None), Confinement::achieved))
}
