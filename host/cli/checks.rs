//! The `checks` commands.

use clap::{Args, Subcommand, ValueEnum};

use crate::checks::{self, Completion, Diff, Evidence, Init, Project, Reviewed, Run};
use crate::engine::wit::types::Style;
use crate::report::Report;

const INIT_HELP: &str = "\
It writes .agentic/checks.json and .agentic/check-execution.json, never overwrites, and runs nothing.

Examples:
  holdshort checks init -- npm test
  holdshort checks init path/to/project -- .venv/bin/pytest -q";

const PLAN_HELP: &str = "\
It approves, runs and writes nothing. Exit 0, or 2 with a diagnostic on stderr.

Examples:
  holdshort checks plan --format text
  holdshort checks plan path/to/project --config ci/checks.json";

const PREPARE_HELP: &str = "\
It starts nothing. Any later change to an input, the policy, the settings or a tool voids its approval_digest.

Example:
  holdshort checks prepare --format text";

const RUN_HELP: &str = "\
Exit 0: every required check passed and nothing changed. 1: it ran and did not pass. 2: nothing was launched.

Example:
  holdshort checks run --approve-review sha256:… --allow-unsandboxed > .agentic/runs/run.json";

const EVIDENCE_HELP: &str = "\
It approves nothing. Stderr gives the manifest's digest.

Example:
  holdshort checks evidence --run .agentic/runs/run.json > .agentic/runs/evidence.json";

const COMPLETE_HELP: &str = "\
It runs nothing. Exit 0 with a verdict, or 2 with the rule that failed.

Example:
  holdshort checks complete --evidence .agentic/runs/evidence.json --approve-evidence sha256:…";

const DIFF_HELP: &str = "\
A saved review or run names its own policy. Exit 0: the same. 1: different. 2: an error.

Examples:
  holdshort checks diff .agentic/runs/run.json --format text
  holdshort checks diff old-plan.json --against new-plan.json";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Checks {
    /// Write a first policy and settings for a command
    #[command(after_help = INIT_HELP)]
    Init(Init),
    /// List the checks, and the digests of their inputs
    #[command(after_help = PLAN_HELP)]
    Plan(Planned),
    /// Add the exact tools and environment to the plan, for you to approve
    #[command(after_help = PREPARE_HELP)]
    Prepare(Formatted<Reviewed>),
    /// Run the checks of an approved review
    #[command(after_help = RUN_HELP)]
    Run(Formatted<Run>),
    /// Print a manifest that binds a saved run and its reports by digest
    #[command(after_help = EVIDENCE_HELP)]
    Evidence(Evidence),
    /// Judge whether a saved run still holds for the project as it is now
    #[command(after_help = COMPLETE_HELP)]
    Complete(Formatted<Completion>),
    /// Show what changed since a saved plan, review or run
    #[command(after_help = DIFF_HELP)]
    Diff(Formatted<Diff>),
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
pub struct Formatted<Arguments: Args> {
    #[command(flatten)]
    arguments: Arguments,
    /// JSON for programs, or a summary for people
    #[arg(long, default_value = "json")]
    format: Format,
}

pub type Planned = Formatted<Project>;

impl Planned {
    pub fn capture(self) -> Report {
        checks::capture_plan(&self.arguments, self.format.into())
    }
}

impl Checks {
    pub fn run(self) -> Report {
        match self {
            Self::Init(init) => init.run(),
            Self::Plan(it) => checks::plan(&it.arguments, it.format.into()),
            Self::Prepare(it) => it.arguments.prepare(it.format.into()),
            Self::Run(it) => it.arguments.run(it.format.into()),
            Self::Evidence(evidence) => evidence.run(),
            Self::Complete(it) => it.arguments.run(it.format.into()),
            Self::Diff(it) => it.arguments.run(it.format.into()),
        }
    }
}
