//! What serves documents of every subject: `validate`, the schemas, and `replay`.

mod draw;
pub mod replay;
pub mod schemas;
mod validate;

pub use validate::{Rendering, validate};
