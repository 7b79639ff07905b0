//! A document as its owner wrote it: its kind, its faults, and edits that keep its layout.

pub mod diagnostic;
pub mod draft;
mod errors;
pub mod foreign;
pub mod kind;
pub mod limits;
pub mod platform;
pub mod recognise;
pub mod variables;
pub mod version;

pub use errors::read;
