//! Refusing bad arguments in the form that each command promises.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;

use super::print;
use crate::report::Report;

pub fn refuse(arguments: &[OsString], error: &clap::Error) -> ExitCode {
    let is_help =
        !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
    if !is_help && arguments.get(1).is_some_and(|command| command == "checks") {
        return print::report(&Report::diagnostic("invalid-input", &one_line(error)));
    }
    let _ = error.print();
    ExitCode::from(if error.use_stderr() { 2 } else { 0 })
}

fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{}; see --help", cause.escape_debug().to_string().replace("\\'", "'"))
}
