//! Every rule of Holdshort, as pure functions of captured facts.
//!
//! This is an ordinary library whose types are generated from `wit/`. The `exports` module makes a
//! component of it. Hosts use that component; only tests link this crate.

pub mod actions;
pub mod checks;
pub mod commands;
pub mod digest;
mod document;
pub mod documents;
mod escape;
#[cfg(target_arch = "wasm32")]
mod exports;
pub mod json;
pub mod places;
pub mod platform;
pub mod queries;
mod refusal;
pub mod source;
mod summary;

#[allow(unsafe_code, clippy::all, clippy::restriction, reason = "generated glue")]
mod bindings {
    wit_bindgen::generate!({
        path: "../wit",
        additional_derives: [PartialEq, Eq],
        generate_unused_types: true,
    });
}

/// The types of the boundary.
pub use bindings::exports::holdshort::evaluator as wit;

/// The release that this evaluator belongs to.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The digest of the evaluator's sources, WIT and dependency versions.
pub const PLANNER_DIGEST: &str = env!("PLANNER_DIGEST");
