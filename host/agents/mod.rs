//! What agents talk to.

pub mod mcp;
