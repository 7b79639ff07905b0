//! What a command can and cannot do in the project's sandbox, against files and servers made here.
#![cfg(target_os = "linux")]

mod git;
mod holder;
mod home;
mod network;
mod project;
mod protected;
pub mod rig;
mod secrets;
mod streams;
mod verify;
