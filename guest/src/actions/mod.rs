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

use crate::json::Limits;
use crate::wit::actions::Reading;
use crate::wit::types::{Platform, Runtime};

/// The bounds on a policy, a request and a catalog.
pub const LIMITS: Limits = Limits { bytes: 65_536, depth: 8, values: 2_048 };
const DEADLINE_MS: u32 = 1_500;

/// The runtime guard, which serves the checks and every execution route.
pub fn guard(runtime: Runtime) -> Option<Reading> {
    let supported = runtime.platform != Platform::Other
        && !runtime.permission_runtime
        && !runtime.child_logging;
    supported.then_some(Reading { max_bytes: LIMITS.bytes, deadline_ms: DEADLINE_MS })
}
