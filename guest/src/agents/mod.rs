//! Working inside coding agents: their hooks, the log of decisions, and the project's MCP server.
//!
//! Whatever differs between agents is in `adapters`. Those turn a payload into a `tool_call`, which
//! `hook` judges under the `active_rules`. The `wrapper` hands a command to `sandboxed`.

pub mod active_rules;
pub mod adapters;
pub mod hook;
pub mod log;
pub mod mcp;
mod payload;
pub mod sandboxed;
pub mod stop;
mod tool_call;
pub mod wrapper;
