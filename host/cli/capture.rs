//! `capture`, `replay` and `component`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::checks::Planned;
use super::print;
use super::route_check::{CatalogCheck, RouteCheck};
use crate::report::Report;

pub const CAPTURE_HELP: &str = "\
A capture holds private input: your documents in full, with their arguments and environment values,
and the names and digests of a project's files. Share it only as you would share those.
It exits 0 whatever the verdict would be.

Example:
  holdshort capture route-check direct policy.json request.json > capture.json";

pub const REPLAY_HELP: &str = "\
It reads no other file and probes nothing. The exit status is the captured command's.

Example:
  holdshort replay capture.json";

pub const COMPONENT_HELP: &str = "\
Examples:
  holdshort component > evaluator.wasm
  holdshort component --wit > evaluator.wit";

#[derive(Subcommand)]
pub enum Capture {
    /// Capture a decision on a shell string
    #[command(after_help = CAPTURE_HELP)]
    Decide(super::decide::Captured),
    /// Capture a hook's answer to the tool call on stdin
    #[command(after_help = CAPTURE_HELP)]
    Hook(super::hook::Captured),
    /// Capture a route check
    #[command(after_help = CAPTURE_HELP)]
    RouteCheck(RouteCheck),
    /// Capture a catalog check
    #[command(after_help = CAPTURE_HELP)]
    CatalogCheck(CatalogCheck),
    /// Capture a plan
    #[command(subcommand, after_help = CAPTURE_HELP)]
    Checks(CapturedChecks),
}

#[derive(Subcommand)]
pub enum CapturedChecks {
    /// Capture a plan
    #[command(after_help = CAPTURE_HELP)]
    Plan(Planned),
}

impl Capture {
    pub fn run(self) -> Report {
        match self {
            Self::Decide(decide) => decide.run(),
            Self::Hook(hook) => hook.run(),
            Self::RouteCheck(check) => check.capture(),
            Self::CatalogCheck(check) => check.capture(),
            Self::Checks(CapturedChecks::Plan(planned)) => planned.capture(),
        }
    }
}

#[derive(Args)]
pub struct Replay {
    /// What `holdshort capture` printed
    file: PathBuf,
}

impl Replay {
    pub fn run(&self) -> Report {
        crate::documents::replay::replay_file(&self.file)
    }
}

#[derive(Args)]
pub struct Component {
    /// Write the interface, as WIT, instead
    #[arg(long)]
    wit: bool,
}

impl Component {
    pub fn run(&self) -> u8 {
        if self.wit {
            print::bytes(crate::WIT.as_bytes(), 0)
        } else if io::stdout().is_terminal() {
            print::report(&Report::diagnostic(
                "invalid-input",
                "the component is binary; redirect stdout to a file",
            ))
        } else {
            print::bytes(crate::COMPONENT, 0)
        }
    }
}
