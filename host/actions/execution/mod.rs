//! The one path from files to a launch, which every route takes.

mod attempt;
pub mod console;
mod keyboard;
mod preparation;
pub mod unavailable;

use std::time::{Duration, Instant};

pub use self::attempt::{Action, Attempt, Binding};
pub use self::preparation::{Paths, Preparation};
use crate::cancel::Cancel;
use crate::engine::wit::actions::Route;
use crate::report::Report;
use crate::watch::Watch;

/// `holdshort exec` and `holdshort confirm`.
pub fn run_once(route: Route, action: &Action, show_output: bool, cancel: &Cancel) -> Report {
    let attempt = Attempt { route, action, binding: None, cancel };
    let clearance = match attempt.clear() {
        Ok(clearance) => clearance,
        Err(refusal) => return refusal,
    };
    // A reader of stderr may be slow, but gets little longer than the child.
    let deadline = Instant::now() + clearance.timeout() + Duration::from_secs(1);
    let watch = Watch { deadline, cancel };
    clearance.launch(&mut |bytes| !show_output || console::write(bytes, &watch).is_some())
}
