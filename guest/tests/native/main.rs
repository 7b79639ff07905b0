//! The evaluator as an ordinary library, against literal values.
#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

mod actions;
mod catalogs;
mod checkpoints;
mod decisions;
mod digests;
mod excludes;
mod gitignores;
mod init;
mod machine;
mod paths;
mod places;
mod positions;
mod runs;
mod search_paths;
mod shell;
mod snapshots;
mod walks;
mod windows_checks;
