//! Holdshort says exactly what may run and on which bytes.
//!
//! Every rule lives in an embedded WebAssembly component that imports nothing. This library reads
//! files and probes the process for it. It launches only git, and for [`status`] the `versions`
//! commands of a trusted policy.
//!
//! | To | Use |
//! |---|---|
//! | judge a shell string, or answer an agent's hook | [`CommandRules`] |
//! | decide on bytes that you hold | [`Evaluator::decide`] |
//! | do what a command does, and get what it prints | [`check_route`], [`check_catalog`], [`plan_checks`], [`status`], [`replay`] |
//! | run the component yourself | [`COMPONENT`], [`WIT`] |
//!
//! ```
//! use holdshort::{Decision, Evaluator, Platform};
//!
//! let policy = br#"{"schemaVersion": 2, "defaultDecision": "ask", "rules": []}"#;
//! let request = br#"{"schemaVersion": 1, "action":
//!     {"executable": "/usr/bin/git", "cwd": "/srv/app", "args": ["push"], "env": {}}}"#;
//! assert_eq!(Evaluator::new().decide(Platform::Linux, policy, request)?, Decision::Ask);
//! # Ok::<(), holdshort::Undecided>(())
//! ```
//!
//! The default feature `cli` builds the command. Without it there is no clap, tokio or rmcp.
#![warn(missing_docs)]
#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "the command uses more of the shared modules")
)]

mod actions;
#[cfg(feature = "cli")]
mod agents;
mod cancel;
mod checkpoints;
mod checks;
#[cfg(feature = "cli")]
mod cli;
mod commands;
mod console;
mod documents;
mod engine;
mod hash;
mod observe;
mod process;
mod project;
#[cfg(feature = "cli")]
mod prompt;
#[cfg(unix)]
mod ready;
mod replace;
mod report;
mod session;
#[cfg(feature = "cli")]
mod signals;
mod state;
mod watch;

pub use actions::{
    CatalogRoute, Decision, Evaluator, Platform, Route, Undecided, check_catalog, check_route,
};
pub use cancel::Cancel;
pub use checks::{plan_checks, status};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main;
pub use commands::{CommandDecision, CommandRules, CommandVerdict, Place};
pub use documents::replay::replay;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use engine::Image;
pub use report::Report;

/// The evaluator, as a WebAssembly component.
pub static COMPONENT: &[u8] = include_bytes!("evaluator.wasm");

/// The evaluator's public interface, as one WIT text.
pub static WIT: &str = include_str!(concat!(env!("OUT_DIR"), "/evaluator.wit"));
