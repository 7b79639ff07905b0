//! The overviews of commands. `--help` lists the daily ones, and `--help-all` lists every one by task.

use std::ffi::OsString;
use std::fmt::Write;

use clap::{Arg, ArgAction, Command};

/// A heading, and its commands as they are typed.
type Group = (&'static str, &'static [&'static str]);

const DAILY: &[Group] = &[
    ("Set up", &["init", "trust", "doctor"]),
    ("Checks", &["verify", "status", "checks add", "checks remove"]),
    ("Agents' commands", &["decide", "log", "undo", "allow", "ask", "deny", "sandbox"]),
];

const OTHERS: &[Group] = &[
    ("Agents and CI", &["programs", "attest", "hook", "mcp"]),
    ("Inspect files", &["validate", "checks plan", "checks diff"]),
    (
        "Approve a run of checks by its digest",
        &["checks init", "checks prepare", "checks run", "checks evidence", "checks complete"],
    ),
    (
        "Write and check a policy of exact actions",
        &["request", "rule", "catalog", "explain", "route-check", "catalog-check"],
    ),
    ("Run an exact action", &["exec", "confirm"]),
    (
        "Serve exact actions over MCP",
        &["mcp-stdio", "mcp-catalog-stdio", "mcp-review", "mcp-catalog-review", "mcp-connect"],
    ),
    ("Embed and look up", &["capture", "replay", "component", "schema", "completions", "man"]),
];

const START: &str = "  holdshort init
  holdshort decide 'git status'
  holdshort verify
  holdshort log
";

const MORE: &str = "`holdshort --help-all` lists every command.";

const END: &str = "\
`holdshort COMMAND --help` gives a command's options and examples, and `--version` the version.
";

/// Like `--help`, it ends the parse with an error that holds the text.
pub fn help_all() -> Arg {
    Arg::new("help-all").long("help-all").action(ArgAction::HelpShort).help("List every command")
}

/// The command line, with the overview that these arguments ask for.
pub fn with_overview(command: Command, arguments: &[OsString]) -> Command {
    let header = *command.get_styles().get_header();
    let start = format!("{{about}}\n\n{header}Start:{header:#}\n{START}");
    let wants_all = arguments.get(1).is_some_and(|first| first == "--help-all");
    let (groups, more) = if wants_all {
        (list(&command, &[DAILY, OTHERS].concat()), String::new())
    } else {
        (list(&command, DAILY), format!("{MORE}\n"))
    };
    command
        .help_template(format!("{start}{groups}\n{{usage-heading}} {{usage}}\n{more}{END}"))
        .mut_subcommand("checks", daily_checks)
}

/// `checks --help` leaves the approval commands to `--help-all` too.
fn daily_checks(checks: Command) -> Command {
    const LISTED: Group = ("Commands", &["add", "remove", "plan", "diff"]);
    let commands = list(&checks, &[LISTED]);
    checks.help_template(format!("{{about}}\n{commands}\n{{usage-heading}} {{usage}}\n{MORE}\n"))
}

fn list(command: &Command, groups: &[Group]) -> String {
    // Subcommands are defined on demand.
    let mut command = command.clone();
    command.build();
    let header = command.get_styles().get_header();
    let literal = command.get_styles().get_literal();
    let names = groups.iter().flat_map(|(_, names)| *names);
    let width = names.map(|name| name.len()).max().unwrap_or_default();
    let mut text = String::new();
    for (title, names) in groups {
        let _ = writeln!(text, "\n{header}{title}:{header:#}");
        for name in *names {
            let found =
                name.split(' ').try_fold(&command, |parent, word| parent.find_subcommand(word));
            let about = found.and_then(Command::get_about).map(ToString::to_string);
            let _ = writeln!(
                text,
                "  {literal}{name:width$}{literal:#}  {}",
                about.unwrap_or_default()
            );
        }
    }
    text
}
