//! What serves documents of every subject: `validate`, the schemas, and `replay`.

pub mod replay;
#[cfg(feature = "cli")]
pub mod schemas;
mod validate;

pub use validate::validate;
