//! The two forms in which an agent has Holdshort start its commands. They are no commands for users.

use std::ffi::OsString;

use super::{print, sandbox};
use crate::agents::wrapper;
use crate::engine::wit::hooks::WrapperAction;
use crate::engine::wit::session::Command;
use crate::report::Report;

pub fn run_if_named(arguments: &[OsString]) -> Option<u8> {
    let words = arguments.get(1..)?;
    words.first().filter(|option| *option == "--wrap" || *option == "--confine")?;
    let words = words.iter().map(|word| word.to_str().map(str::to_owned));
    let Some(words) = words.collect() else {
        return Some(print::report(&Report::diagnostic(
            "invalid-input",
            "the command is not UTF-8",
        )));
    };
    Some(match wrapper::decide(words) {
        Ok(Ok(WrapperAction::Bare(argv))) => print::report(&become_program(&argv)),
        Ok(Ok(WrapperAction::Confine(command))) => {
            #[cfg(unix)]
            crate::signals::keep_exited_children();
            sandbox::drive(&Command::Confine(command))
        }
        Ok(Err(refusal)) => print::report(&refusal),
        Err(error) => print::report(&Report::or_unavailable(Err(error))),
    })
}

/// It keeps this process's id, streams and signals, so the agent sees no difference.
#[cfg(unix)]
fn become_program(argv: &[String]) -> Report {
    use std::os::unix::process::CommandExt;

    let program = argv.first().map_or("", String::as_str);
    let error = std::process::Command::new(program).args(argv.iter().skip(1)).exec();
    Report::diagnostic("invalid-input", &format!("{program} could not be started: {error}"))
}

#[cfg(not(unix))]
fn become_program(_argv: &[String]) -> Report {
    Report::diagnostic("invalid-input", "this system has no sandbox; run `holdshort hook remove`")
}
