//! Black-box tests of the binary and the library, in one executable so that it links once.
#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

mod agents;
mod authoring;
mod checkpoints;
mod commands;
mod component;
mod confine;
mod embedding;
mod execution;
#[cfg(unix)]
mod gate;
mod host;
mod layers;
mod model;
mod released;
mod sandbox;
mod setup;
mod support;
mod verify;
mod windows;
