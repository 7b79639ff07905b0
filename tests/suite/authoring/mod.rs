//! Writing and debugging documents, the reference commands, and the manual's examples.
#![cfg(unix)]

mod agreement;
mod diagnostics;
mod editing;
mod examples;
mod explain;
mod links;
mod mutation;
mod reference;
mod request;
mod samples;
mod schemas;
mod writers;
