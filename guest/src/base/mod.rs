//! What every other module stands on. Nothing here asks the host or reads a document.

pub mod digest;
pub mod error;
pub mod escape;
pub mod excerpt;
mod file;
pub mod path;
pub mod platform;
mod runtime;
pub mod search_path;
pub mod summary;
