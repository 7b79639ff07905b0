//! Children and pipes on Windows, where only the direct child is ended.

mod child;
mod pipes;

pub use child::Child;
pub use pipes::Pipes;
