//! Children and pipes on Unix.

mod child;
mod pipes;
mod setup;
mod start;

pub use child::Child;
pub use pipes::Pipes;
