//! The MCP servers.
