//! The command line: arguments in, a report out.

mod agents;
mod authoring;
mod capture;
mod checks;
mod decide;
mod draw;
mod exec;
mod help;
mod hook;
mod init;
mod man;
mod print;
mod reference;
mod route_check;
mod sandbox;
mod terminal;
mod undo;
mod usage;
mod values;
mod verify;
mod wrapper;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

/// Judges the commands of coding agents, and asks for evidence that the checks passed.
#[derive(Parser)]
#[command(
    name = "holdshort",
    bin_name = "holdshort",
    version,
    max_term_width = 100,
    arg_required_else_help = true,
    arg = help::help_all()
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Deferred, so that a command's start-up does not pay for defining the others.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    #[command(flatten)]
    Setup(init::Setup),
    #[command(flatten)]
    Commands(decide::Commands),
    #[command(flatten)]
    Verification(verify::Verification),
    #[command(flatten)]
    Agents(agents::Agents),
    /// Run a command in the project's sandbox, or see and end what runs there
    #[command(subcommand, after_help = sandbox::HELP)]
    Sandbox(sandbox::Sandbox),
    /// Put the files back as they were before an agent's turn
    #[command(after_help = undo::HELP)]
    Undo(undo::Undo),
    /// Answer one event of an agent, or take the hooks out
    #[command(after_help = hook::HELP)]
    Hook(hook::Hook),
    #[command(flatten)]
    Authoring(authoring::Authoring),
    /// Show what a route would do with a policy and a request
    #[command(long_flag = route_check::ROUTE_FLAG, after_help = route_check::ROUTE_HELP)]
    RouteCheck(route_check::RouteCheck),
    /// Show what a route would do with each entry of a catalog
    #[command(long_flag = route_check::CATALOG_FLAG, after_help = route_check::CATALOG_HELP)]
    CatalogCheck(route_check::CatalogCheck),
    #[command(flatten)]
    Routes(exec::Routes),
    /// Edit and inspect a project's checks
    #[command(subcommand)]
    Checks(checks::Checks),
    /// Save a check's facts, private input included, to replay it anywhere
    #[command(subcommand, after_help = capture::CAPTURE_HELP)]
    Capture(capture::Capture),
    /// Judge a capture again, and print what the live command printed
    #[command(after_help = capture::REPLAY_HELP)]
    Replay(capture::Replay),
    /// Write the evaluator component, or its interface, to stdout
    #[command(after_help = capture::COMPONENT_HELP)]
    Component(capture::Component),
    #[command(flatten)]
    Reference(reference::Reference),
}

/// Runs the `holdshort` command. It is no part of the library's API.
pub fn main(image: crate::Image) -> u8 {
    image.install();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(status) =
        hook::run_if_plain(&arguments).or_else(|| wrapper::run_if_named(&arguments))
    {
        return status;
    }
    let early = decide::run_if_plain(&arguments);
    if let Some(report) = early.or_else(|| route_check::run_if_named(&arguments)) {
        return print::report(&report);
    }
    #[cfg(unix)]
    crate::signals::keep_exited_children();
    match Cli::try_parse_from(&arguments) {
        Ok(cli) => run(cli.command),
        Err(error) => {
            // Only a run that may print the overview pays for laying it out.
            let shown = arguments.iter().map(|argument| usage::escaped(argument));
            let grouped =
                help::with_overview(Cli::command(), &arguments).try_get_matches_from(shown).err();
            usage::refuse(&arguments, &grouped.unwrap_or(error))
        }
    }
}

fn run(command: Command) -> u8 {
    match command {
        Command::Setup(command) => print::report(&command.run()),
        Command::Commands(command) => command.run(),
        Command::Verification(command) => command.run(),
        Command::Sandbox(command) => command.run(),
        Command::Agents(command) => command.run(),
        Command::Undo(undo) => print::report(&undo.run()),
        Command::Hook(hook) => hook.run(),
        Command::Authoring(command) => print::report(&command.run()),
        Command::RouteCheck(check) => print::report(&check.run()),
        Command::CatalogCheck(check) => print::report(&check.run()),
        Command::Routes(route) => route.run(),
        Command::Checks(checks) => checks.run(),
        Command::Capture(capture) => print::report(&capture.run()),
        Command::Replay(replay) => print::report(&replay.run()),
        Command::Component(component) => component.run(),
        Command::Reference(wanted) => wanted.run(Cli::command()),
    }
}
