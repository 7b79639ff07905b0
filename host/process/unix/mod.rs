//! Children and pipes on Unix.

mod child;
mod pipes;
mod start;

pub use child::Child;
pub use pipes::Pipes;
