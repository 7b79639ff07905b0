//! `request`, `rule`, `catalog`, `validate` and `explain`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};

use super::draw;
use super::print::Format;
use crate::actions::editing::{self, RuleChoice};
use crate::engine::wit::{actions, types};
use crate::observe::probe;
use crate::report::Report;

const REQUEST_HELP: &str = "\
It launches nothing. A bare name is found on PATH, and its links are left unresolved.
The command gets only the variables that you name, and their values are saved in the request.

Examples:
  holdshort request -- git status > request.json
  holdshort request --cwd app --env PATH --env CI=1 -- npm test > request.json";

const EDIT_HELP: &str = "\
The file is replaced whole, keeps its access (0600 when new), and changes only if the result is valid.
Exit 0, or 2 with the file untouched.

Examples:
  holdshort rule add policy.json request.json --decision allow
  holdshort rule remove policy.json --number 2
  holdshort catalog add catalog.json status policy.json request.json
  holdshort catalog remove catalog.json status";

const VALIDATE_HELP: &str = "\
Each file is recognised by its content, and a catalog's entries are followed. It quotes faulty lines.
Exit 0: every file is valid. 2: not so.

Example:
  holdshort validate policy.json request.json .agentic/checks.json";

const EXPLAIN_HELP: &str = "\
It launches nothing. Exit 0: there is a decision, even a deny. 2: a file is faulty.

Example:
  holdshort explain policy.json request.json";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Authoring {
    /// Print the request for a command
    #[command(after_help = REQUEST_HELP)]
    Request(Request),
    /// Add, list or remove a policy's rules
    #[command(subcommand, after_help = EDIT_HELP)]
    Rule(Rule),
    /// Name actions in a catalog, to serve several as MCP tools
    #[command(subcommand, after_help = EDIT_HELP)]
    Catalog(Catalog),
    /// Show every fault in a document, with its fix
    #[command(after_help = VALIDATE_HELP)]
    Validate(Validate),
    /// Show which rule decides a request, or why none does
    #[command(after_help = EXPLAIN_HELP)]
    Explain(Explain),
}

#[derive(Args)]
pub struct Request {
    /// Where the command would run
    #[arg(long, value_name = "DIR", default_value = ".")]
    cwd: PathBuf,
    /// A variable for the command; without a value, it takes yours
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<OsString>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Subcommand)]
pub enum Rule {
    /// Give a request's action a decision, creating the policy if need be
    #[command(after_help = EDIT_HELP)]
    Add {
        /// The policy to create or change
        policy: PathBuf,
        /// The action that the rule is for
        request: PathBuf,
        /// What the rule says
        #[arg(long)]
        decision: Decision,
    },
    /// Show the rules, with their numbers and lines
    List {
        /// The rules
        policy: PathBuf,
        /// Show environment values instead of masking them
        #[arg(long)]
        show_env: bool,
    },
    /// Remove the rule for a request, or a rule by its number
    #[command(after_help = EDIT_HELP)]
    Remove {
        /// The policy to change
        policy: PathBuf,
        /// The action whose rule goes
        #[arg(required_unless_present = "number", conflicts_with = "number")]
        request: Option<PathBuf>,
        /// The rule's number in `rule list`
        #[arg(long, value_name = "N")]
        number: Option<u32>,
    },
}

#[derive(Subcommand)]
pub enum Catalog {
    /// Add or change an entry, creating the catalog if need be
    #[command(after_help = EDIT_HELP)]
    Add {
        /// The catalog to create or change
        catalog: PathBuf,
        /// The entry's id, which ends its MCP tool's name
        id: String,
        /// The entry's rules
        policy: PathBuf,
        /// The entry's action
        request: PathBuf,
    },
    /// Remove an entry. Its policy and request stay
    #[command(after_help = EDIT_HELP)]
    Remove {
        /// The catalog to change
        catalog: PathBuf,
        /// The entry's id
        id: String,
    },
}

#[derive(Args)]
pub struct Validate {
    /// Documents of any kind that Holdshort reads
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Apply this platform's path rules
    #[arg(long)]
    platform: Option<Platform>,
    /// Text for people, or JSON for editors
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Args)]
pub struct Explain {
    /// The rules
    policy: PathBuf,
    /// The action to judge
    request: PathBuf,
    /// Show environment values instead of masking them
    #[arg(long)]
    show_env: bool,
    /// Apply this platform's path rules
    #[arg(long)]
    platform: Option<Platform>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Decision {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Copy, ValueEnum)]
enum Platform {
    Linux,
    Macos,
    Windows,
}

impl Authoring {
    /// The host's own failures take the shape of the evaluator's.
    pub fn run(self) -> Report {
        self.try_run().unwrap_or_else(|error| Report {
            stdout: String::new(),
            stderr: format!("error: {error:#}\n"),
            status: 2,
        })
    }

    fn try_run(self) -> Result<Report> {
        match self {
            Self::Request(it) => editing::request(&it.cwd, &it.env, &it.command),
            Self::Rule(Rule::Add { policy, request, decision }) => {
                editing::add_rule(&policy, &request, decision.fact())
            }
            Self::Rule(Rule::List { policy, show_env }) => editing::list_rules(&policy, show_env),
            Self::Rule(Rule::Remove { policy, request, number }) => {
                let by_number = RuleChoice::Number(number.unwrap_or_default());
                editing::remove_rule(
                    &policy,
                    request.as_deref().map_or(by_number, RuleChoice::Request),
                )
            }
            Self::Catalog(Catalog::Add { catalog, id, policy, request }) => {
                editing::add_entry(&catalog, &id, &policy, &request)
            }
            Self::Catalog(Catalog::Remove { catalog, id }) => editing::remove_entry(&catalog, &id),
            Self::Validate(it) => {
                let (found, report) = crate::documents::validate(platform(it.platform), &it.files)?;
                Ok(match it.format {
                    Format::Json => report,
                    Format::Text => Report { stdout: draw::validations(&found), ..report },
                })
            }
            Self::Explain(it) => {
                editing::explain(platform(it.platform), &it.policy, &it.request, it.show_env)
            }
        }
    }
}

impl Decision {
    fn fact(self) -> actions::Decision {
        match self {
            Self::Allow => actions::Decision::Allow,
            Self::Ask => actions::Decision::Ask,
            Self::Deny => actions::Decision::Deny,
        }
    }
}

fn platform(chosen: Option<Platform>) -> types::Platform {
    match chosen {
        Some(Platform::Linux) => types::Platform::Linux,
        Some(Platform::Macos) => types::Platform::Macos,
        Some(Platform::Windows) => types::Platform::Windows,
        None => probe::PLATFORM,
    }
}
