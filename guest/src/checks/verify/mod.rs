//! `verify` and `status`.

pub mod stock;
