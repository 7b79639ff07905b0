//! `checks init`, `prepare`, `run`, `evidence`, `complete` and `diff`.

mod complete;
mod diff;
mod format_3;
mod git;
mod ignore_files;
mod init;
mod prepare;
pub mod project;
mod refusals;
mod repository;
mod run;
mod scope_git;
mod upstream;
