//! `log`, `allow`, `ask`, `deny` and `mcp`.

use clap::{Args, Subcommand};

use super::print;
use super::terminal::drive;
use crate::agents::mcp;
use crate::engine::wit::commands::CommandDecision as Decision;
use crate::engine::wit::session::{Command, LogCommand, RuleEdit};
use crate::report::Report;
use crate::signals;

const LOG_HELP: &str = "\
The log is private, and holds the last 1 to 2 MiB. \"log\": false in your own rules file turns it off.

Examples:
  holdshort log
  holdshort log --suggest";

const RULE_HELP: &str = "\
A pattern is words, quoted as in a shell. A lone * stands for any words, and {a,b} for either.
The project's file stays trusted, unless something else had changed it.

Examples:
  holdshort allow 'make docs'
  holdshort ask 'docker compose down *'
  holdshort deny --user 'terraform destroy *'";

const MCP_HELP: &str = "\
It serves the project that it is started in, for clients that have no hooks.

Example:
  holdshort mcp";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Agents {
    /// Show what agents have asked to run, and the decisions
    #[command(after_help = LOG_HELP)]
    Log {
        /// Show so many
        #[arg(short = 'n', long, value_name = "N", default_value = "20")]
        count: u32,
        /// In every project
        #[arg(long)]
        all: bool,
        /// Rank the narrow rules that would have saved the most prompts
        #[arg(long, conflicts_with_all = ["count", "all"])]
        suggest: bool,
    },
    /// Let agents run the commands that match a pattern
    #[command(after_help = RULE_HELP)]
    Allow(Rule),
    /// Have agents ask before the commands that match a pattern
    #[command(after_help = RULE_HELP)]
    Ask(Rule),
    /// Stop the commands that match a pattern
    #[command(after_help = RULE_HELP)]
    Deny(Rule),
    /// Serve `run`, `verify` and `status` as MCP tools on stdio
    #[command(after_help = MCP_HELP)]
    Mcp,
}

#[derive(Args)]
pub struct Rule {
    /// As one argument
    pattern: String,
    /// In your own rules, which count in every project
    #[arg(long)]
    user: bool,
    /// Take the rule out
    #[arg(long)]
    remove: bool,
}

impl Agents {
    pub fn run(self) -> u8 {
        print::report(&match self {
            Self::Log { suggest: true, .. } => drive(&Command::SuggestRules),
            Self::Log { count, all, .. } => {
                drive(&Command::ShowLog(LogCommand { count, everywhere: all }))
            }
            Self::Allow(rule) => rule.edit(Decision::Allow),
            Self::Ask(rule) => rule.edit(Decision::Ask),
            Self::Deny(rule) => rule.edit(Decision::Deny),
            Self::Mcp => {
                let served = mcp::project::serve(&signals::catch_endings().unwrap_or_default());
                return print::last_words(&Report::or_unavailable(served));
            }
        })
    }
}

impl Rule {
    fn edit(self, decision: Decision) -> Report {
        let Self { pattern, user, remove } = self;
        drive(&Command::EditRules(RuleEdit { decision, pattern, user, remove }))
    }
}
