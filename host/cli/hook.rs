//! `hook`.

use std::ffi::OsString;

use clap::{Args, Subcommand};

use super::{init, print};
use crate::agents::hook;
use crate::report::Report;
use crate::{signals, state};

pub const HELP: &str = "\
`holdshort init` has agents call this. It reads one event on stdin, and answers as that agent expects.
Exit 0, or 2 after a failure, which every agent takes as a block. No failure holds a prompt.

Examples:
  holdshort hook claude < event.json
  holdshort hook remove";

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Hook {
    /// claude, codex, gemini, copilot or opencode
    #[arg(required = true)]
    agent: Option<String>,
    #[command(subcommand)]
    removal: Option<Removal>,
}

#[derive(Subcommand)]
enum Removal {
    /// Take Holdshort's hooks out of your agents' settings
    Remove {
        /// Only from this agent's: claude, codex, gemini, copilot or opencode
        #[arg(long = "agent", value_name = "NAME")]
        agents: Vec<String>,
    },
}

#[derive(Args)]
pub struct Captured {
    /// claude, codex, gemini, copilot or opencode
    agent: String,
}

impl Hook {
    pub fn run(self) -> u8 {
        match self.removal {
            Some(Removal::Remove { agents }) => print::report(&init::remove_hooks(&agents)),
            None => answer(&self.agent.unwrap_or_default()),
        }
    }
}

impl Captured {
    pub fn run(self) -> Report {
        Report::or_unavailable(hook::capture(&self.agent))
    }
}

/// Runs the form that agents use without clap, which would take longer than the decision.
pub fn run_if_plain(arguments: &[OsString]) -> Option<u8> {
    let [_, command, agent] = arguments else { return None };
    let agent = agent.to_str().filter(|_| command == "hook")?;
    (!agent.starts_with('-') && !matches!(agent, "remove" | "help")).then(|| answer(agent))
}

fn answer(agent: &str) -> u8 {
    signals::survive_file_size_limit();
    let (report, lines) = hook::answer(agent);
    let status = print::report(&report);
    for line in lines {
        let _ = state::log(&line);
    }
    status
}
