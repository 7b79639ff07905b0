//! Children and pipes on Windows.

mod child;
mod job;
mod pipes;

pub use child::Child;
pub use pipes::Pipes;
