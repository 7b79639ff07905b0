//! `init`, `doctor` and `hook remove`.

use clap::Subcommand;

use super::terminal::drive;
use crate::engine::wit::session::{Command, Consent, InitCommand, Installation};
use crate::observe::queries;
use crate::report::Report;

const INIT_HELP: &str = "\
It shows what it will write, and asks. It keeps existing files, and runs the checks only if you agree.
Exit 0: done. 1: you said no. 2: an error, or an agent's settings were left alone.

Examples:
  holdshort init
  holdshort init --agent claude --dry-run
  holdshort init --remove";

const DOCTOR_HELP: &str = "\
It changes none of your files, and runs none of the project's code.
Exit 0: all is well. 1: something needs a fix. 2: an error.

Examples:
  holdshort doctor
  holdshort doctor --agent codex";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Setup {
    /// Write this project's checks and rules, and add the hooks to your agents
    #[command(after_help = INIT_HELP)]
    Init {
        /// claude, codex, gemini, copilot or opencode, in place of those that are found
        #[arg(long = "agent", value_name = "NAME")]
        agents: Vec<String>,
        /// Accept without being asked
        #[arg(long)]
        yes: bool,
        /// Show what would be written, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Turn Holdshort off for this project: take out its checks and rules, and end their trust
        #[arg(long, conflicts_with = "agents")]
        remove: bool,
    },
    /// Check that the hooks, rules and checks are in force here, and give each fix
    #[command(after_help = DOCTOR_HELP)]
    Doctor {
        /// claude, codex, gemini, copilot or opencode, in place of those that are found
        #[arg(long = "agent", value_name = "NAME")]
        agents: Vec<String>,
    },
}

impl Setup {
    pub fn run(self) -> Report {
        let Some(executable) =
            std::env::current_exe().ok().and_then(|it| queries::spelled(it).ok())
        else {
            let message = "this program's own path is unknown or not UTF-8; install it elsewhere";
            return Report::diagnostic("invalid-input", message);
        };
        match self {
            Self::Init { agents, yes, dry_run, remove } => {
                let consent = Consent::from_flags(dry_run, yes);
                if remove {
                    return drive(&Command::TurnOff(consent));
                }
                let installation = Installation { agents, executable };
                drive(&Command::Init(InitCommand { installation, consent }))
            }
            Self::Doctor { agents } => drive(&Command::Doctor(Installation { agents, executable })),
        }
    }
}

pub fn remove_hooks(agents: &[String]) -> Report {
    drive(&Command::RemoveHooks(agents.to_vec()))
}
