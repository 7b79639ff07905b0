//! The execution routes, with real children, terminals and sockets.
#![cfg(unix)]

pub mod pty;
