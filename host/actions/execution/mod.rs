//! The one path from files to a launch, which every route takes.

mod attempt;
mod preparation;
pub mod unavailable;

pub use self::attempt::{Action, Attempt, Binding};
pub use self::preparation::{Paths, Preparation};
use crate::cancel::Cancel;
use crate::engine::wit::actions::Route;
use crate::report::Report;

/// `holdshort exec` and `holdshort confirm`.
pub fn run_once(route: Route, action: &Action, show_output: bool, cancel: &Cancel) -> Report {
    let attempt = Attempt { route, action, binding: None, cancel };
    match attempt.clear() {
        Ok(clearance) => clearance.launch(show_output, &mut |_| {}),
        Err(refusal) => refusal,
    }
}
