//! `decide` and `programs`.

use std::ffi::OsString;
use std::io::{self};

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum, ValueHint};

use super::print;
use crate::commands::{self, Decider};
use crate::engine::ExportSet;
use crate::engine::wit::commands::{CommandInput, CommandString, RulesSource};
use crate::engine::wit::types::Style;
use crate::report::Report;

const DECIDE_HELP: &str = "\
It runs nothing. Exit 0: allow. 1: defer, ask or deny. 2: an error.
With --batch, each line of stdin is {\"command\": STRING, \"cwd\": DIR}, where cwd is optional. Each gets
one line of JSON as soon as it arrives, and the exit status is 0.

Examples:
  holdshort decide 'cd src && cargo test 2>&1 | tail'
  holdshort decide --sandbox 'python3 scratch.py'
  holdshort decide --rules rules.json --format json -- \"$command\"";

const PROGRAMS_HELP: &str = "\
Examples:
  holdshort programs
  holdshort programs git";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Commands {
    /// Judge a shell string by the command rules
    #[command(after_help = DECIDE_HELP)]
    Decide(Decide),
    /// Show the programs that the presets know
    #[command(after_help = PROGRAMS_HELP)]
    Programs {
        /// Show this program's subcommands and options
        name: Option<String>,
    },
}

#[derive(Args)]
pub struct Decide {
    #[command(flatten)]
    options: Options,
    /// Read lines of JSON from stdin, and answer each
    #[arg(long, conflicts_with_all = ["string", "cwd", "format"])]
    batch: bool,
    /// What a shell would be given
    #[arg(required_unless_present = "batch")]
    string: Option<String>,
}

#[derive(Args)]
pub struct Captured {
    #[command(flatten)]
    options: Options,
    /// What a shell would be given
    string: String,
}

#[derive(Args, Default)]
struct Options {
    /// Use this file alone, instead of your rules and the project's
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    rules: Option<String>,
    /// The project [default: the top of the current working tree, or the current directory]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    project: Option<String>,
    /// Where the string would start [default: the current directory]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cwd: Option<String>,
    /// Decide as a hook would with the sandbox in force, and say where the string would run
    #[arg(long)]
    sandbox: bool,
    /// How to print the result [default: text]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Commands {
    pub fn run(self) -> u8 {
        let answer = match self {
            Self::Decide(Decide { options, string: Some(string), .. }) => options.report(string),
            Self::Decide(Decide { options, string: None, .. }) => options.batch(),
            Self::Programs { name } => commands::programs(name.as_deref()),
        };
        print::report(&Report::or_unavailable(answer))
    }
}

impl Captured {
    pub fn run(self) -> Report {
        let input = self.options.input(self.string);
        Report::or_unavailable(self.options.decider().and_then(|it| it.capture(input)))
    }
}

impl Options {
    fn report(self, string: String) -> Result<Report> {
        let input = self.input(string);
        self.decider()?.report(input)
    }

    fn batch(self) -> Result<Report> {
        let decider = Self { format: Some(Format::Json), ..self }.decider()?;
        commands::batch(decider, io::stdin().lock(), print::part)
    }

    fn input(&self, text: String) -> CommandInput {
        CommandInput::Command(CommandString { text, cwd: self.cwd.clone() })
    }

    fn decider(self) -> Result<Decider> {
        let style = if self.format == Some(Format::Json) { Style::Json } else { Style::Text };
        let rules = self.rules.map_or(RulesSource::Usual, RulesSource::File);
        Ok(Decider::new(ExportSet::Commands, rules, self.project, style)?.sandboxed(self.sandbox))
    }
}

/// Runs the usual form of `decide` without clap, which would take longer than the decision.
/// Anything else, and every mistake, is left to clap.
pub fn run_if_plain(arguments: &[OsString]) -> Option<Report> {
    let [_, command, words @ .., string] = arguments else { return None };
    let string = string.to_str().filter(|_| command == "decide")?;
    let words = match words {
        [options @ .., last] if last == "--" => options,
        _ if string.starts_with('-') => return None,
        _ => words,
    };
    let (pairs, []) = words.as_chunks() else { return None };
    let mut options = Options::default();
    for [name, value] in pairs {
        let value = value.to_str().filter(|it| !it.starts_with('-'))?;
        let is_repeated = match name.to_str()? {
            "--rules" => options.rules.replace(value.into()).is_some(),
            "--project" => options.project.replace(value.into()).is_some(),
            "--cwd" => options.cwd.replace(value.into()).is_some(),
            "--format" => options.format.replace(Format::from_str(value, false).ok()?).is_some(),
            _ => return None,
        };
        if is_repeated {
            return None;
        }
    }
    Some(Report::or_unavailable(options.report(string.into())))
}
