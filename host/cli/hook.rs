//! `hook`.

use clap::Subcommand;

use super::setup;
use crate::report::Report;

#[derive(Subcommand)]
pub enum Hook {
    /// Take Holdshort's hooks out of your agents' settings
    Remove {
        /// Only from this agent's: claude, codex or gemini
        #[arg(long = "agent", value_name = "NAME")]
        agents: Vec<String>,
    },
}

impl Hook {
    pub fn run(self) -> Report {
        let Self::Remove { agents } = self;
        setup::remove_hooks(&agents)
    }
}
