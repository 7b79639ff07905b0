//! The execution routes, with real children, terminals and sockets.
#![cfg(unix)]

mod arguments;
mod catalog;
pub mod client;
mod direct;
mod protocol;
pub mod pty;
mod readers;
mod review;
pub mod rig;
mod rules;
mod stdio;
mod supervision;
mod terminal;
#[cfg(target_os = "linux")]
mod unruly;
