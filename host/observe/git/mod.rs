//! Running git. `program` is the one runner, and the evaluator gives it each run with its hardening.

mod listing;
mod objects;
mod program;
mod runs;

pub use self::listing::list;
pub use self::program::{Git, printed_in};
pub use self::runs::Runner;
