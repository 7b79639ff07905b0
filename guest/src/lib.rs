//! Every rule of Holdshort, as pure functions of captured facts.
//!
//! This is an ordinary library whose types are generated from `wit/`. The `exports` module makes a
//! component of it. Hosts use that component; only tests link this crate.
//!
//! Imports run one way. From the bottom: `base`, `json`, `io`, `document`, `project`, `ecosystems`
//! and `sandbox`; then the subjects `actions`, `checks` and `commands`, which do not import each other;
//! then `agents`, `setup`, `inspect`, `embedding` and `exports`.

pub mod actions;
pub mod agents;
pub mod base;
pub mod checkpoints;
pub mod checks;
pub mod commands;
pub mod document;
pub mod ecosystems;
pub mod embedding;
#[cfg(target_arch = "wasm32")]
mod exports;
pub mod inspect;
pub mod io;
pub mod json;
pub mod left_out;
mod project;
mod protected;
pub mod sandbox;
pub mod setup;

#[allow(unsafe_code, clippy::all, clippy::restriction, reason = "generated glue")]
mod bindings {
    wit_bindgen::generate!({
        path: ["../wit/public", "../wit/internal"],
        world: "holdshort:internal/component",
        generate_all,
        additional_derives: [PartialEq, Eq],
        generate_unused_types: true,
    });
}

/// The types of the boundary.
pub mod wit {
    pub use crate::bindings::exports::holdshort::evaluator::*;
    pub use crate::bindings::exports::holdshort::internal::*;
}

/// The release that this evaluator belongs to.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The digest of the evaluator's sources, WIT and dependency versions.
pub const PLANNER_DIGEST: &str = env!("PLANNER_DIGEST");
