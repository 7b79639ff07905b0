//! The process supervisor.
