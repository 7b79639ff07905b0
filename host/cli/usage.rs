//! Refusing bad arguments in the form that each command promises.

use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::error::{ContextKind, ErrorKind};

use super::print;
use crate::report::Report;

/// A command whose refusal never echoes an argument, and where `--help` counts only on its own.
pub struct NoEchoCommand {
    pub name: &'static str,
    pub flag: &'static str,
    /// The subject of its error on stdout. An MCP command has none, and keeps stdout empty.
    pub error: Option<&'static str>,
}

pub const EXEC: NoEchoCommand =
    NoEchoCommand { name: "exec", flag: "action-exec-json", error: Some("exec") };
pub const CONFIRM: NoEchoCommand =
    NoEchoCommand { name: "confirm", flag: "action-exec-confirm", ..EXEC };
pub const STDIO: NoEchoCommand = NoEchoCommand::mcp("mcp-stdio", "action-mcp-stdio");
pub const CATALOG_STDIO: NoEchoCommand =
    NoEchoCommand::mcp("mcp-catalog-stdio", "action-mcp-catalog-stdio");
pub const REVIEW: NoEchoCommand = NoEchoCommand::mcp("mcp-review", "action-mcp-review");
pub const CATALOG_REVIEW: NoEchoCommand =
    NoEchoCommand::mcp("mcp-catalog-review", "action-mcp-catalog-review");
pub const CONNECT: NoEchoCommand = NoEchoCommand::mcp("mcp-connect", "action-mcp-connect");
const ROUTES: [NoEchoCommand; 7] =
    [EXEC, CONFIRM, STDIO, CATALOG_STDIO, REVIEW, CATALOG_REVIEW, CONNECT];

impl NoEchoCommand {
    const fn mcp(name: &'static str, flag: &'static str) -> Self {
        Self { name, flag, error: None }
    }

    /// What follows the command, if it is this one and more than a call for help.
    pub fn words<'a>(&self, arguments: &'a [OsString]) -> Option<&'a [OsString]> {
        let [_, command, words @ ..] = arguments else { return None };
        let command = command.to_str()?;
        let is_named = command == self.name || command.strip_prefix("--") == Some(self.flag);
        let is_help = matches!(words, [only] if only == "--help" || only == "-h");
        (is_named && !is_help).then_some(words)
    }

    /// `cause` is fixed words that lead the line on stderr.
    pub fn refuse(&self, cause: &str) -> Report {
        let stderr = format!("{cause}see `holdshort {} --help`\n", self.name);
        match self.error {
            Some(subject) => {
                let stdout = format!("{{\"error\":\"expected-action-{subject}-arguments\"}}\n");
                Report { stdout, stderr, status: 1 }
            }
            None => Report { stdout: String::new(), stderr, status: 2 },
        }
    }
}

/// Such a command's path is never empty, and never a misplaced option.
pub fn path(given: &OsStr) -> Option<PathBuf> {
    (!given.is_empty() && !given.as_encoded_bytes().starts_with(b"--")).then(|| given.into())
}

/// An argument as an error may echo it, with an escape for each character that does not print.
pub fn escaped(argument: &OsStr) -> OsString {
    let escape = |character: char| match character {
        '\\' | '\'' | '"' => character.to_string(),
        _ => character.escape_debug().to_string(),
    };
    let text = argument.to_string_lossy();
    let shown = String::from_iter(text.chars().map(escape));
    if shown == text { argument.to_owned() } else { shown.into() }
}

pub fn refuse(arguments: &[OsString], error: &clap::Error) -> u8 {
    if let Some(route) = ROUTES.iter().find(|route| route.words(arguments).is_some()) {
        return print::report(&route.refuse(&fixed_cause(error)));
    }
    let is_help =
        !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
    let is_edit = arguments.get(2).is_some_and(|it| it == "add" || it == "remove");
    // A program still gets the diagnostic that `checks` promises.
    let is_typo = error.kind() == ErrorKind::InvalidSubcommand && io::stderr().is_terminal();
    if !is_help
        && !is_edit
        && !is_typo
        && arguments.get(1).is_some_and(|command| command == "checks")
    {
        return print::report(&Report::diagnostic("invalid-input", &one_line(error)));
    }
    let (status, on_terminal) = match error.use_stderr() {
        true => (2, io::stderr().is_terminal()),
        false => (0, io::stdout().is_terminal()),
    };
    if on_terminal {
        // clap knows whether to colour it.
        let _ = error.print();
        status
    } else if error.use_stderr() {
        print::report(&Report { stdout: String::new(), stderr: error.to_string(), status })
    } else {
        print::bytes(error.to_string().as_bytes(), status)
    }
}

/// The parts of clap's error that come from our own definitions.
fn fixed_cause(error: &clap::Error) -> String {
    match (error.kind(), error.get(ContextKind::InvalidArg), error.source()) {
        (ErrorKind::ValueValidation, Some(name), Some(cause)) => format!("{name}: {cause}; "),
        (ErrorKind::MissingRequiredArgument, Some(names), _) => format!("missing {names}; "),
        (ErrorKind::InvalidValue, Some(name), _) => format!("{name}: no value; "),
        (ErrorKind::ArgumentConflict, Some(name), _) => format!("{name}: given twice; "),
        _ => "unexpected argument; ".to_owned(),
    }
}

fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let parts =
        text.trim_start_matches("error: ").split("\n\n").filter(|it| !it.starts_with("For more"));
    let parts = parts.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
    let cause = parts.collect::<Vec<_>>().join("; ");
    format!("{}; see --help", cause.escape_debug().to_string().replace("\\'", "'"))
}
