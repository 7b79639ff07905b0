//! `holdshort sandbox`, and what `verify` and `status` do when they are run inside it.

use std::path::Path;

use clap::{Subcommand, ValueHint};
use serde::{Deserialize, Serialize};

use super::print::{self, Format};
use super::terminal;
use crate::cancel::Cancel;
use crate::engine::wit::session::{Command, InsideRequest, SandboxCommand, SandboxRun};
use crate::engine::wit::types::Style;
#[cfg(target_os = "linux")]
use crate::process::holder;
use crate::report::Report;
use crate::session::{self, Silent};

pub const HELP: &str = "\
The sandbox starts on first use, and ends by itself when nothing runs in it. It needs Linux.
`run` exits as its command does, or with 2 if the sandbox could not start. The command then did not run.

Examples:
  holdshort sandbox run -- npm test
  holdshort sandbox run -- sh -c 'npm run dev > /tmp/dev.log 2>&1 &'
  holdshort sandbox status
  holdshort sandbox stop";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Sandbox {
    /// Take a checkpoint, and run a command in the sandbox
    Run {
        /// Take no checkpoint, and keep the project read-only
        #[arg(long)]
        read_only: bool,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = ValueHint::CommandWithArguments)]
        argv: Vec<String>,
    },
    /// List the sandbox's processes and ports
    Status {
        /// Text for people, or JSON for programs
        #[arg(long, default_value = "text")]
        format: Format,
    },
    /// End the sandbox and all that runs in it
    Stop,
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    Hold,
    #[command(hide = true)]
    Sweep,
    #[command(hide = true)]
    Serve { request: String },
}

/// An [`InsideRequest`] on its way to the supervisor.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Forwarded {
    folder: String,
    verify: bool,
    ids: Vec<String>,
    json: bool,
    show_output: bool,
    force: bool,
    clean: bool,
    commit: Option<String>,
}

impl Sandbox {
    pub fn run(self) -> u8 {
        let command = match self {
            #[cfg(target_os = "linux")]
            Self::Hold => {
                return holder::hold()
                    .map_or_else(|error| refuse(&error, "use `sandbox run`"), |()| 0);
            }
            #[cfg(target_os = "linux")]
            Self::Run { argv, read_only: false } if holder::is_inside() => {
                return run_in_place(&argv);
            }
            #[cfg(target_os = "linux")]
            _ if holder::is_inside() => {
                return refuse(
                    &"this runs in the sandbox",
                    "use `ps` and `kill` here, or run it outside",
                );
            }
            Self::Run { argv, read_only } => {
                return drive(&Command::Sandbox(SandboxCommand::Run(SandboxRun {
                    argv,
                    read_only,
                })));
            }
            Self::Status { format } => SandboxCommand::Status(format.into()),
            Self::Stop => SandboxCommand::Stop,
            Self::Sweep => SandboxCommand::Sweep,
            Self::Serve { request } => match serde_json::from_str::<Forwarded>(&request) {
                Ok(request) => SandboxCommand::Serve(request.into()),
                Err(error) => {
                    return refuse(&error, "use the `holdshort` that started the sandbox");
                }
            },
        };
        print::report(&terminal::drive(&Command::Sandbox(command)))
    }
}

/// Leads a command that runs a program in the sandbox with this process's streams. Signals go to that
/// program, and one that ends it ends this process too.
pub fn drive(command: &Command) -> u8 {
    let status =
        print::report(&session::drive(command, Path::new("."), &mut Silent, &Cancel::new()));
    #[cfg(target_os = "linux")]
    holder::end_as_the_command_did();
    status
}

#[cfg(target_os = "linux")]
fn run_in_place(argv: &[String]) -> u8 {
    use std::os::unix::process::CommandExt;
    let Some((program, arguments)) = argv.split_first() else { return 0 };
    let error = std::process::Command::new(program).args(arguments).exec();
    refuse(&format_args!("{program:?}: {error}"), "name a program that the sandbox has")
}

/// Inside the sandbox there is neither trust nor evidence, so the supervisor runs `verify` and `status`.
/// Nothing if the command is to run in this process.
#[cfg(target_os = "linux")]
pub fn forward(command: &Command) -> Option<u8> {
    let (options, verify, force, commit) = match command {
        Command::Verify(verify) => (&verify.options, true, verify.force, None),
        Command::Status(status) if status.signed.is_none() => {
            (&status.options, false, false, status.commit.clone())
        }
        _ => return None,
    };
    holder::is_inside().then_some(())?;
    if options.unconfined || options.expect_policy.is_some() || options.expect_settings.is_some() {
        let cause = "in the sandbox, only the policy that you have trusted counts";
        return Some(refuse(
            &cause,
            "leave out --unconfined, --expect-policy and --expect-settings",
        ));
    }
    let ask = || {
        let request = Forwarded {
            folder: std::env::current_dir()?.to_string_lossy().into_owned(),
            verify,
            ids: options.ids.clone(),
            json: options.style == Style::Json,
            show_output: options.show_output,
            force,
            clean: options.clean,
            commit,
        };
        holder::ask_outside(&serde_json::to_string(&request)?)
    };
    Some(ask().unwrap_or_else(|error| {
        refuse(&format_args!("the sandbox's supervisor: {error}"), "try again")
    }))
}

#[cfg(not(target_os = "linux"))]
pub fn forward(_: &Command) -> Option<u8> {
    None
}

impl From<Forwarded> for InsideRequest {
    fn from(request: Forwarded) -> Self {
        let Forwarded { folder, verify, ids, json, show_output, force, clean, commit } = request;
        let style = if json { Style::Json } else { Style::Text };
        Self { folder, verify, ids, style, show_output, force, clean, commit }
    }
}

fn refuse(cause: &dyn std::fmt::Display, fix: &str) -> u8 {
    let stderr = format!("error: {cause}\n  help: {fix}\n");
    print::report(&Report { stdout: String::new(), stderr, status: 2 })
}
