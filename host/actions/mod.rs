//! The route check, the catalog check, and decisions on bytes.

mod check;
pub mod editing;
mod evaluator;
#[cfg(feature = "cli")]
pub mod execution;
pub mod files;
mod route;
mod unavailable;

pub use check::{
    capture_catalog, capture_route, catalog_report, check_catalog, check_route, route_report,
};
pub use evaluator::{Decision, Evaluator, Platform, Undecided};
pub use route::{CatalogRoute, Route};
