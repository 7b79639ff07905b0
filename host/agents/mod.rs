//! What agents talk to.

pub mod hook;
pub mod mcp;
pub mod wrapper;
