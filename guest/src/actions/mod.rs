//! Action policies: which exact command may run.

pub mod catalog;
mod catalog_check;
pub mod documents;
pub mod editing;
pub mod execution;
pub mod judge;
mod report;
pub mod route;
mod route_check;

pub use catalog::catalog_entries;
pub use catalog_check::catalog_check;
pub use route_check::route_check;

use crate::document::kind::Kind;
use crate::wit::actions::Reading;
use crate::wit::types::Runtime;

const DEADLINE_MS: u32 = 1_500;

/// The bounds on reading, if the runtime guard lets anything be read.
pub fn guard(runtime: Runtime) -> Option<Reading> {
    // A host reads all of these under one bound. Each is held to its own when it is judged.
    let kinds = [Kind::Policy, Kind::Request, Kind::Catalog, Kind::Endpoint];
    let max_bytes = kinds.into_iter().map(|kind| kind.limits().bytes).max()?;
    runtime.is_supported().then_some(Reading { max_bytes, deadline_ms: DEADLINE_MS })
}
