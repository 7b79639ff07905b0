//! What serves documents of every subject: `validate`, captures and their replay.

pub mod capture;
mod readers;
mod validate;

pub use validate::{report_validations, validate, validate_as};
