//! `sandbox status` and `sandbox stop`, and what the supervisor asks for.

use serde::Serialize;

use super::sandbox::Sandbox;
use super::{exposure, sweep};
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::path::contains;
use crate::base::summary::{Summary, command};
use crate::checkpoints::undo::Sandboxes;
use crate::checks::verify::check_state::State;
use crate::checks::verify::{self, check_set::CheckSet};
use crate::io::session::Session;
use crate::json;
use crate::project::Project;
use crate::wit::sandbox::{Activity, Listener, RunningProcess};
use crate::wit::session::{InsideRequest, VerifyOptions};
use crate::wit::types::{Output, Style};

const NOT_RUNNING: &str = "The sandbox is not running.\n";

#[derive(Serialize)]
struct Status<'a> {
    format_version: u8,
    kind: &'a str,
    running: bool,
    processes: Vec<Process<'a>>,
    ports: Vec<Port>,
}

#[derive(Serialize)]
struct Process<'a> {
    pid: u32,
    argv: &'a [String],
}

#[derive(Serialize)]
struct Port {
    port: u16,
    published: bool,
}

pub async fn status(session: &Session, style: Style) -> Result<Output> {
    let sandbox = Sandbox::find(session).await?;
    let Activity { running, processes, listeners, .. } = sandbox.look().await?;
    let err = sandbox.record().await?.notes;
    let mut summary = Summary::default();
    for RunningProcess { id, command: argv } in &processes {
        summary.row("process", format_args!("{id}  {}", command(argv)));
    }
    for Listener { port, published } in &listeners {
        match published {
            true => summary.row("port", format_args!("{port}  at 127.0.0.1:{port}")),
            false => summary
                .row("port", format_args!("{port}  only inside, since the machine's is taken")),
        }
    }
    let out = match style {
        Style::Json => {
            let status = Status {
                format_version: 1,
                kind: "sandbox-status",
                running,
                processes: processes
                    .iter()
                    .map(|process| Process { pid: process.id, argv: &process.command })
                    .collect(),
                ports: listeners
                    .iter()
                    .map(|&Listener { port, published }| Port { port, published })
                    .collect(),
            };
            json::line(&status)
        }
        Style::Text if !running => NOT_RUNNING.to_owned(),
        Style::Text if processes.is_empty() => {
            "The sandbox is idle, and will end by itself.\n".to_owned()
        }
        Style::Text => summary.finish("The sandbox is running. `holdshort sandbox stop` ends it."),
    };
    Ok(Output { out, err, status: 0 })
}

pub async fn stop(session: &Session) -> Result<Output> {
    let sandbox = Sandbox::find(session).await?;
    let out = match sandbox.stop().await? {
        Activity { running: false, .. } => NOT_RUNNING.to_owned(),
        Activity { ended: 1, .. } => "Stopped the sandbox, with 1 process.\n".to_owned(),
        Activity { ended, .. } => format!("Stopped the sandbox, with {ended} processes.\n"),
    };
    Ok(Output { out, err: sweep::finish(&sandbox, true).await?, status: 0 })
}

/// No fault of the sandbox's may hold up an undo, which may be what mends it.
pub struct ForUndo<'s>(pub &'s Session);

impl Sandboxes for ForUndo<'_> {
    async fn has_processes(&self, root: &str) -> bool {
        let session = self.0.in_folder(root);
        let Some(sandbox) = watched(&session).await else { return false };
        let activity = sandbox.look().await;
        // The user is asked next, and may take long.
        sandbox.release().await;
        activity.is_ok_and(|activity| !activity.processes.is_empty())
    }

    /// The lock stays held, so no command enters before the undo is done.
    async fn stop(&self, root: &str) -> String {
        let session = self.0.in_folder(root);
        if watched(&session).await.is_none() {
            return String::new();
        }
        match stop(&session).await {
            Ok(stopped) => stopped.err,
            Err(error) => format!("note: the sandbox may still be running: {error}\n"),
        }
    }
}

/// The project's sandbox, if a command that can write may still have a process there.
async fn watched(session: &Session) -> Option<Sandbox<'_>> {
    let sandbox = Sandbox::find(session).await.ok()?;
    let is_watching = sandbox.record().await.ok()?.is_watching;
    is_watching.then_some(sandbox)
}

pub async fn sweep(session: &Session) -> Result<Output> {
    sweep::finish(&Sandbox::find(session).await?, false).await.map(Output::success)
}

/// `verify` or `status` for a command inside. The session stands in the sandbox's project, with the
/// environment of whoever last entered it, so the request chooses neither.
pub async fn serve(session: &Session, request: InsideRequest) -> Result<Output> {
    let InsideRequest { folder, verify, ids, style, show_output, force, clean, commit } = request;
    let mut options = VerifyOptions { ids, show_output, clean, ..VerifyOptions::about_all(style) };
    let output = async {
        let sandbox = Sandbox::find(session).await?;
        let (ours, theirs) =
            (Project::find(session).await?, Project::find(&session.in_folder(&folder)).await?);
        // A worktree in the project shares its trust.
        if !contains(&ours.root, &theirs.root) {
            return Err(Error::new(
                &folder,
                "it is not in the sandbox's project",
                format_args!("go to {}", ours.root),
            ));
        }
        let session = &session.in_folder(&theirs.checks_dir);
        let set = CheckSet::open(session, &options, commit.as_deref()).await?;
        if set.project.checks_dir != theirs.checks_dir {
            return Err(Error::new(&folder, "it was moved meanwhile", "try again"));
        }
        // That would run what a command wrote with all the user's rights.
        if let Some(check) = set.checks().find(|check| verify && check.unconfined) {
            let cause = "it is unconfined, so no command in the sandbox can have it run";
            return Err(Error::new(
                &check.id,
                cause,
                "name the other checks, or ask to run `holdshort verify` outside the sandbox",
            ));
        }
        let secret = exposure::secret_in_reach(&sandbox, &set).await?;
        options.show_output &= secret.is_none();
        let mut verdict = if verify {
            let pace = verify::Pace { force, ..verify::Pace::default() };
            verify::run(session, &set, &options, pace).await?.0
        } else {
            verify::status(session, &options, commit.as_deref()).await?
        };
        let Some(secret) = secret else { return Ok(verdict.output(style)) };
        verdict.withhold_output();
        let mut output = verdict.output(style);
        if show_output || verify && verdict.state == State::Failed {
            output.err += &format!(
                "note: the checks' output is left out, since they can read {}, which the sandbox hides. \
                To see why one fails, run its command here.\n",
                visible(&secret)
            );
        }
        Ok(output)
    };
    Ok(output.await.unwrap_or_else(|error| error.in_style(style)))
}
