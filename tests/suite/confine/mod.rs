//! What a check can and cannot do at each level, against files and loopback servers made here.
#![cfg(target_os = "linux")]

mod bytecode;
mod files;
mod guarded;
mod ignored;
mod inputs;
mod keep;
mod levels;
pub mod machine;
mod network;
#[expect(dead_code, reason = "a program of its own, named here to be formatted and linted")]
mod probe;
mod processes;
mod secrets;
mod set_up;
pub mod site;
mod worktrees;

pub fn is_possible() -> bool {
    machine::Machine::Container.is_here(std::process::Command::new("unshare"))
}
