//! `verify`, `status`, `trust` and the policy's edits, on real repositories under a scratch HOME.
#![cfg(unix)]

mod attest;
mod cannot_run;
mod commits;
mod daily;
mod editing;
mod failures;
mod false_passes;
mod faults;
mod history;
mod ignored;
mod model;
mod preparing;
pub mod rig;
mod side_by_side;
mod trust;
