//! The `checks` commands.

mod arguments;

use clap::{Args, Subcommand};

use self::arguments::{Complete, Diff, Evidence, Init, Project, Reviewed, Run};
use super::print::{self, Format};
use super::terminal::drive;
use crate::checks::approval::{self, Comparison, Completion, RunOptions};
use crate::engine::wit::gate::EvidencePaths;
use crate::engine::wit::session::{Command, NewCheck};
use crate::engine::wit::types::Style;
use crate::report::Report;
use crate::{checks, signals};

const EDIT_HELP: &str = "\
It edits .agentic/checks.json, and runs and trusts nothing. A check runs in the folder where it was added.
Exit 0, or 2 with the file untouched.

Examples:
  holdshort checks add test -- cargo test
  holdshort checks remove lint";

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
    /// Add or change a check, creating the policy if need be
    #[command(after_help = EDIT_HELP)]
    Add {
        /// The check's name, such as test or lint
        id: String,
        /// Its program and arguments. No shell is involved
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    /// Remove a check
    #[command(after_help = EDIT_HELP)]
    Remove {
        /// The check's name
        id: String,
    },
    /// Write a policy and settings for `checks prepare`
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
    Complete(Formatted<Complete>),
    /// Show what changed since a saved plan, review or run
    #[command(after_help = DIFF_HELP)]
    Diff(Formatted<Diff>),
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
        checks::capture_plan(&self.arguments.into(), self.format.into())
    }
}

impl Checks {
    pub fn run(self) -> u8 {
        print::report(&match self {
            Self::Add { id, command } => drive(&Command::AddCheck(NewCheck { id, argv: command })),
            Self::Remove { id } => drive(&Command::RemoveCheck(id)),
            Self::Init(it) => checks::init(&it.target, it.command),
            Self::Plan(it) => checks::plan(&it.arguments.into(), it.format.into()),
            Self::Prepare(it) => approval::prepare(&it.arguments.into(), it.format.into()),
            Self::Run(it) => return print::run_report(&run(it.arguments, it.format.into())),
            Self::Evidence(Evidence { target, run, governance, reference }) => approval::evidence(
                &target,
                &EvidencePaths { run, governance, references: reference },
            ),
            Self::Complete(it) => complete(it.arguments, it.format.into()),
            Self::Diff(it) => diff(it.arguments, it.format.into()),
        })
    }
}

fn run(arguments: Run, style: Style) -> Report {
    let Run { reviewed, approve_review: approval, allow_unsandboxed, show_output } = arguments;
    let options = RunOptions { approval, allow_unsandboxed, show_output };
    let cancel = signals::catch_endings().map_err(Into::into);
    Report::or_unavailable(cancel.map(|it| approval::run(&reviewed.into(), options, style, &it)))
}

fn complete(arguments: Complete, style: Style) -> Report {
    let Complete { reviewed, evidence, approve_evidence: approval, any_host } = arguments;
    approval::complete(&reviewed.into(), Completion { evidence, approval, any_host }, style)
}

fn diff(Diff { saved, project, settings, against }: Diff, style: Style) -> Report {
    let current = Comparison::Project { project: project.into(), settings };
    approval::diff(&saved, against.map_or(current, Comparison::Saved), style)
}
