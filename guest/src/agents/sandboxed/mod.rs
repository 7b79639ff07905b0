//! Running a command in the project's sandbox.
//!
//! 1. The sandbox is opened, which starts it if need be and takes its lock.
//! 2. A checkpoint is taken, unless the command only reads. It also tells which folders are [`shallow`].
//! 3. A [`survey`] finds the project's secrets and protected paths.
//! 4. The command runs with the [`view`] that follows from those two.
//! 5. A mount can only guard what exists. So a [`sweep`] sets aside each protected path that has
//!    appeared since the sandbox was last empty. The supervisor also has that done while processes live on.

mod control;
mod environment;
mod exposure;
mod harmless;
mod hint;
mod record;
mod repositories;
mod sandbox;
mod secrets;
mod shallow;
mod staged;
mod survey;
mod sweep;
mod switched;
mod view;

use std::mem;

pub use self::control::ForUndo;
pub use self::harmless::is_plain_config;
use self::record::Record;
use self::sandbox::Sandbox;
use self::survey::{Scope, Survey};
use self::switched::Head;
use self::view::View;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::escape::visible;
use crate::base::path::{self, join};
use crate::base::summary::counted;
use crate::checkpoints::{Checkpoints, Extent, Label, Why};
use crate::io::process::{Ending, Launch, Outcome};
use crate::io::session::Session;
use crate::sandbox::availability;
use crate::wit::process::{StartError, StartStep};
use crate::wit::sandbox::{SandboxEffect, SandboxOutcome};
use crate::wit::session::{SandboxCommand, SandboxRun};
use crate::wit::types::Output;

/// The end of the output in which a refusal is looked for.
const TAIL_BYTES: u32 = 8 << 10;
/// Each is a mount.
const MAX_UNSAVED: usize = 200;
const PROBE_MS: u64 = 60_000;
const BY_HAND: &str = "To leave it, run the command without `holdshort sandbox run`.";

pub struct Request<'a> {
    /// The program is looked up on PATH, inside.
    pub argv: &'a [String],
    /// Absolute. The project is the one around the session's folder.
    pub cwd: &'a str,
    /// No checkpoint is taken. The project is then read-only, so a wrong judgement loses nothing.
    pub reads_only: bool,
    pub streams: Streams,
    /// A sentence that follows a refusal.
    pub how_to_leave: &'a str,
    /// Files that are still to be made, and that it may write wherever they lie.
    pub writable_files: &'a [String],
}

#[derive(Clone, Copy)]
pub enum Streams {
    /// The host's own, with its terminal and signals.
    Own,
    Captured {
        timeout_ms: u64,
        max_output_bytes: u64,
        tail_bytes: u32,
    },
}

pub struct Ran {
    pub outcome: Outcome,
    /// The end of its output.
    pub tail: Vec<u8>,
    /// Lines for stderr: what was refused, and what was undone.
    pub notes: String,
}

impl Ran {
    /// For a command that had the host's streams. The statuses are a shell's.
    pub fn output(self) -> Output {
        let Outcome { exit_code, signal, start_failure, .. } = self.outcome;
        let status = match start_failure.map(|failure| (failure.step, failure.error)) {
            Some((StartStep::Execute, StartError::NotFound)) => 127,
            Some(_) => 126,
            // Only the sandbox's end takes a command along unseen, and that is by SIGKILL.
            None => exit_code.unwrap_or(128 + signal.unwrap_or(9)),
        };
        Output { out: String::new(), err: self.notes, status: status as u8 }
    }
}

/// `holdshort sandbox`.
pub async fn command(session: &Session, command: SandboxCommand) -> Result<Output> {
    match command {
        SandboxCommand::Run(SandboxRun { argv, read_only }) => {
            let request = Request {
                argv: &argv,
                cwd: &session.folder,
                reads_only: read_only,
                streams: Streams::Own,
                how_to_leave: BY_HAND,
                writable_files: &[],
            };
            Ok(run(session, &request).await?.output())
        }
        SandboxCommand::Status(style) => control::status(session, style).await,
        SandboxCommand::Stop => control::stop(session).await,
        SandboxCommand::Sweep => control::sweep(session).await,
        SandboxCommand::Serve(request) => control::serve(session, request).await,
    }
}

/// After an error, nothing has run.
pub async fn run(session: &Session, request: &Request<'_>) -> Result<Ran> {
    let sandbox = Sandbox::find(session).await?;
    let ran = run_in(&sandbox, request).await;
    if ran.is_err() {
        sandbox.release().await;
    }
    ran
}

/// Runs `executable --version` in the sandbox, and leaves that running only if it was.
pub async fn probe(session: &Session, executable: &str) -> Result<()> {
    let sandbox = Sandbox::find(session).await?;
    let was_running = sandbox.look().await?.running;
    let request = Request {
        argv: &[executable.to_owned(), "--version".to_owned()],
        cwd: &sandbox.project.root,
        reads_only: true,
        streams: Streams::Captured {
            timeout_ms: PROBE_MS,
            max_output_bytes: 1 << 10,
            tail_bytes: 0,
        },
        how_to_leave: "",
        writable_files: &[],
    };
    let ran = run_in(&sandbox, &request).await;
    if !was_running && sandbox.look().await?.processes.is_empty() {
        sandbox.stop().await?;
    }
    sandbox.release().await;
    match ran? {
        Ran { outcome: Outcome { exit_code: Some(0), .. }, .. } => Ok(()),
        Ran { notes, .. } => {
            Err(sandbox::fault(&format!("{executable} did not run in it. {notes}")))
        }
    }
}

async fn run_in(sandbox: &Sandbox<'_>, request: &Request<'_>) -> Result<Ran> {
    let session = sandbox.session;
    let (executable, args) = request.argv.split_first().ok_or_else(Error::protocol)?;
    let activity = sandbox.open().await?;
    let mut record = sandbox.record().await?;
    if activity.ended > 0 {
        let ended = counted(activity.ended as usize, "command");
        record.note(&format!("the rules or Holdshort itself changed, so the sandbox was restarted, which ended {ended}."));
    }
    let writes = !request.reads_only;
    // Through /proc, even a command that only reads can write where a living process can.
    let is_saved = writes || record.is_watching && !activity.processes.is_empty();
    let surveyed = save_and_survey(sandbox, &mut record, is_saved).await;
    if surveyed.is_err() && !record.notes.is_empty() {
        session.say(record.notes.clone()).await;
    }
    let mut survey = surveyed?;
    record.asleep = None;
    if writes {
        sweep::begin(sandbox, &mut record, &mut survey).await?;
    }
    let (timeout_ms, max_output_bytes, tail_bytes) = match request.streams {
        Streams::Own => (u64::MAX, u64::MAX, 0),
        Streams::Captured { timeout_ms, max_output_bytes, tail_bytes } => {
            (timeout_ms, max_output_bytes, tail_bytes)
        }
    };
    let (env, withheld) = environment::of(session, &sandbox.rules.sandbox.show, request.cwd);
    let cwd = request.cwd.to_owned();
    let launch = Launch {
        executable: executable.clone(),
        args: args.to_vec(),
        cwd,
        env,
        timeout_ms,
        max_output_bytes,
    };
    let view = View::of(sandbox, request, launch, &survey, &record, activity.user).await?;
    if record.is_watching && !activity.processes.is_empty() {
        sandbox
            .perform(SandboxEffect::Renew(survey.renewal(&sandbox.project.root, &record)))
            .await?;
    }
    let mut notes = mem::take(&mut record.notes);
    sandbox.save(&mut record).await?;
    let head = if writes { Head::read(sandbox).await } else { None };

    let entry = view.entry(matches!(request.streams, Streams::Own), tail_bytes.max(TAIL_BYTES));
    let SandboxOutcome::Ran((outcome, tail)) = sandbox.perform(SandboxEffect::Run(entry)).await?
    else {
        return Err(Error::protocol());
    };
    let outcome = Outcome::from(&outcome);
    let not_started = outcome.why_not_started(executable, request.cwd);
    if let (Some(error), Some(StartStep::Create | StartStep::Detach)) =
        (&not_started, outcome.start_failure.as_ref().map(|failure| failure.step))
    {
        return Err(error.clone().of_kind(ErrorKind::Environment));
    }
    if sandbox.was_available != Some(true) {
        availability::record(session, &sandbox.state, true).await;
    }

    let mut lines = Vec::from_iter(not_started.map(|error| error.without_fixes()));
    if outcome.ending == Ending::Exited && !outcome.reaped {
        lines.push("the sandbox was stopped while this command ran.".to_owned());
    }
    if writes {
        match sweep::finish(sandbox, true).await {
            Ok(swept) => notes += &swept,
            Err(error) => {
                lines.push(format!("what it left in the project could not be examined: {error}"))
            }
        }
        sandbox.release().await;
        if let Some(head) = head {
            lines.extend(head.left_behind(sandbox, &survey, &notes).await);
        }
    }
    if outcome.exit_code != Some(0) || hint::is_a_quiet_failure(&tail) {
        let failure =
            hint::Failure { request, outcome: &outcome, tail: &tail, withheld: &withheld };
        let refusal = failure.refusal(sandbox, &view, &survey).await;
        lines.extend(refusal.map(|refusal| format!("{refusal} {}", request.how_to_leave)));
    }
    notes.extend(lines.iter().map(|line| format!("holdshort: {}\n", visible(line.trim_end()))));
    Ok(Ran { outcome, tail, notes })
}

/// The tree is surveyed twice only if it is watched and a folder has ceased to be skipped.
async fn save_and_survey(
    sandbox: &Sandbox<'_>,
    record: &mut Record,
    is_saved: bool,
) -> Result<Survey> {
    // First, so that no checkpoint holds what was planted.
    let mut swept = None;
    if record.is_watching {
        swept = Some(sweep::tend(sandbox, record, Scope::Whole).await?);
    }
    let skipped = record.skipped.clone();
    if is_saved {
        checkpoint(sandbox, record).await?;
    }
    match swept.filter(|_| skipped.is_subset(&record.skipped)) {
        Some(survey) => Ok(survey),
        None => {
            sweep::tend(sandbox, record, if is_saved { Scope::Whole } else { Scope::Secrets }).await
        }
    }
}

/// Records what it skipped, and what it could not save.
async fn checkpoint(sandbox: &Sandbox<'_>, record: &mut Record) -> Result<()> {
    let project = &sandbox.project;
    let label = Label { why: Why::Command, agent: String::new(), session: String::new() };
    let taken =
        Checkpoints::of(project)?.take(sandbox.session, label, Extent::FilesAndHistory).await;
    let taken =
        taken.map_err(|error| error.and("without a checkpoint, the command did not run"))?;
    let mut unsaved = Vec::from_iter(taken.unsaved_within(MAX_UNSAVED).into_iter().map(|below| {
        let spelled = below.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let path = join(&project.root, spelled);
        // A name that is not UTF-8 cannot be given to the host, so its folder stands for it.
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        path::normal("/", if spelled.len() == below.len() { &path } else { folder })
    }));
    let history = project.checkout.iter().filter(|_| !taken.has_history);
    unsaved.extend(history.map(|checkout| checkout.common.to_string()));
    record.unsaved = unsaved;
    let skipped = taken.skipped().filter_map(|below| str::from_utf8(below).ok());
    record.skipped = skipped.map(|below| join(&project.root, below)).collect();
    Ok(())
}
