//! The overview that `--help` prints, with the commands grouped by task.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Every day", &["init", "verify", "status", "log", "allow", "ask", "deny", "trust", "doctor"]),
    ("Commands and checks", &["decide", "programs", "checks", "attest", "hook", "mcp"]),
    ("Write an action policy", &["request", "rule", "catalog"]),
    ("Find out why", &["explain", "validate", "route-check", "catalog-check"]),
    ("Run an action", &["exec", "confirm"]),
    (
        "Serve actions over MCP",
        &["mcp-stdio", "mcp-catalog-stdio", "mcp-review", "mcp-catalog-review", "mcp-connect"],
    ),
    ("Embed and look up", &["capture", "replay", "component", "schema", "completions", "man"]),
];

const START: &str = "  holdshort init
  holdshort decide 'git status'
  holdshort verify
  holdshort log
";

const END: &str = "\
`holdshort COMMAND --help` gives a command's options and examples, and `--version` the version.
";

pub fn grouped(command: Command) -> Command {
    let (header, literal) =
        (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let names = || command.get_subcommands().map(Command::get_name);
    let width = names().map(str::len).max().unwrap_or_default();
    let is_grouped = |name: &str| GROUPS.iter().any(|(_, names)| names.contains(&name));
    let others: Vec<_> = names().filter(|name| !is_grouped(name)).collect();
    let mut text = format!("{{about}}\n\n{header}Start:{header:#}\n{START}");
    for (title, names) in GROUPS.into_iter().chain([("Other", others.as_slice())]) {
        let members: Vec<_> = names.iter().filter_map(|it| command.find_subcommand(it)).collect();
        if !members.is_empty() {
            let _ = writeln!(text, "\n{header}{title}:{header:#}");
        }
        for member in members {
            let about = member.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(text, "  {literal}{:width$}{literal:#}  {about}", member.get_name());
        }
    }
    command.help_template(format!("{text}\n{{usage-heading}} {{usage}}\n{END}"))
}
