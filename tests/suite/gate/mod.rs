//! `checks init`, `prepare`, `run`, `evidence`, `complete` and `diff`.

mod complete;
mod diff;
mod init;
mod prepare;
pub mod project;
mod run;
mod upstream;
