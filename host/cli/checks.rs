//! The `checks` commands.

use clap::{Args, Subcommand, ValueEnum};

use crate::checks::{self, Project};
use crate::report::Report;
use crate::sandbox::wit::types::Style;

const PLAN_HELP: &str = "\
It approves, runs and writes nothing. Exit 0, or 2 with a diagnostic on stderr.

Examples:
  holdshort checks plan --format text
  holdshort checks plan path/to/project --config ci/checks.json";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Checks {
    /// List the checks, and the digests of their inputs
    #[command(after_help = PLAN_HELP)]
    Plan(Planned),
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Json,
    Text,
}

impl From<Format> for Style {
    fn from(format: Format) -> Self {
        match format {
            Format::Json => Self::Json,
            Format::Text => Self::Text,
        }
    }
}

#[derive(Args)]
pub struct Planned {
    #[command(flatten)]
    project: Project,
    /// JSON for programs, or a summary for people
    #[arg(long, default_value = "json")]
    format: Format,
}

impl Planned {
    pub fn capture(self) -> Report {
        checks::capture_plan(&self.project, self.format.into())
    }
}

impl Checks {
    pub fn run(self) -> Report {
        match self {
            Self::Plan(planned) => checks::plan(&planned.project, planned.format.into()),
        }
    }
}
