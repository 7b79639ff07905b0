//! The two ways to reach the host: `queries` for the facts of a pure decision, and `session` for effects.

pub mod consent;
pub mod folders;
pub mod git;
#[cfg(not(target_arch = "wasm32"))]
pub mod memory_host;
pub mod process;
pub mod queries;
pub mod session;
pub mod task;
