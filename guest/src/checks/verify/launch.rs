//! Launching a check or a `versions` command, and judging what was seen.

use super::bytecode;
use super::check_set::CheckSet;
use super::confined::{self, Order};
use super::evidence::Evidence;
use super::prepare::Start;
use super::project_state::PreparedCheck;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::summary::command;
use crate::checks::confine::{Level, guarded};
use crate::checks::outcome::{CheckOutcome, Status};
use crate::io::process::{Ending, Launch, Outcome};
use crate::io::session::Session;
use crate::wit::effects::Launched;
use crate::wit::snapshots::InputSnapshot;

/// The end of a check's output that is kept.
const KEPT_BYTES: u32 = 1 << 20;
const VERSION_MS: u64 = 60_000;
const VERSION_BYTES: u32 = 64 << 10;

struct Seen {
    outcome: Outcome,
    launched: Launched,
    level: Level,
}

/// How a check is to run, besides what its definition says.
pub struct Terms<'a> {
    pub timeout_ms: u64,
    pub show_output: bool,
    pub snapshot: &'a InputSnapshot,
    pub hides_ignored: bool,
    /// The best level that may still be had.
    pub best: Level,
}

pub struct Run {
    pub evidence: Evidence,
    /// The end of its output.
    pub tail: Vec<u8>,
    /// Why it is void, if confinement shows that it is.
    pub void: Option<String>,
    /// It changed hooks or settings. It then fails, whatever else it did.
    pub tampered: bool,
}

pub async fn check(
    session: &Session,
    set: &CheckSet,
    prepared: &PreparedCheck<'_>,
    Terms { timeout_ms, show_output, snapshot, hides_ignored, best }: Terms<'_>,
) -> Result<Run> {
    let check = prepared.check;
    let mut launch = launch(&prepared.start, &check.argv, timeout_ms, check.max_output_bytes);
    bytecode::clear(session, set, snapshot, &mut launch.env).await?;
    let started_at_ms = session.now_ms();
    let order = Order {
        launch,
        show_output,
        tail_bytes: KEPT_BYTES,
        check: Some((check, snapshot)),
        hides_ignored,
        best,
    };
    let Seen { outcome, launched, level } = start(session, set, &order).await?;
    let judged = CheckOutcome::of(check, &outcome, started_at_ms);
    let failure = match (judged.status, outcome.exit_code, outcome.signal) {
        (Status::Passed, ..) => None,
        (Status::Timeout, ..) => Some("it ran past timeout_ms".to_owned()),
        (Status::OutputLimit, ..) => Some("it wrote more than max_output_bytes".to_owned()),
        (Status::Failed, Some(code), _) => Some(format!("exit code {code}")),
        (Status::Failed, _, Some(signal)) => Some(format!("ended by signal {signal}")),
        _ => Some("it left a process running".to_owned()),
    };
    let tampering =
        launched.undone.as_ref().map(|undone| guarded::failure(&set.project.checks_dir, undone));
    let failure = tampering.or(failure);
    let void = confined::thrown_away(set, &snapshot.listing, &launched, failure.is_none());
    let evidence = Evidence {
        failure,
        started_at_ms,
        duration_ms: judged.duration_ms,
        confinement: level,
        output: None,
        output_bytes: outcome.out.bytes.saturating_add(outcome.err.bytes),
    };
    Ok(Run { evidence, void, tampered: launched.undone.is_some(), tail: launched.tail })
}

/// The digests of what the command printed on both streams.
pub async fn version(
    session: &Session,
    set: &CheckSet,
    at: Start,
    argv: &[String],
) -> Result<String> {
    let launch = launch(&at, argv, VERSION_MS, VERSION_BYTES.into());
    let (tail_bytes, best) = (VERSION_BYTES, Level::Isolated);
    let order =
        Order { launch, show_output: false, tail_bytes, check: None, hides_ignored: false, best };
    let Seen { outcome, launched, .. } = start(session, set, &order).await?;
    let succeeded = outcome.ending == Ending::Exited && outcome.exit_code == Some(0);
    if let (true, Some(out), Some(err)) = (succeeded, outcome.out.digest, outcome.err.digest) {
        return Ok(format!("{out} {err}"));
    }
    let said = String::from_utf8_lossy(&launched.tail);
    let said = said.lines().find(|line| !line.trim().is_empty()).unwrap_or("nothing");
    Err(Error::new(
        format_args!("versions: {}", command(argv)),
        format_args!("it failed, and printed {said}"),
        "mend the toolchain, or correct the command in the policy",
    ))
}

fn launch(start: &Start, argv: &[String], timeout_ms: u64, max_output_bytes: u64) -> Launch {
    Launch {
        executable: start.executable.clone(),
        args: argv.iter().skip(1).cloned().collect(),
        cwd: start.folder.clone(),
        env: start.env.clone(),
        timeout_ms,
        max_output_bytes,
    }
}

/// A command that did not start, or was cancelled, shows nothing about the project.
async fn start(session: &Session, set: &CheckSet, order: &Order<'_>) -> Result<Seen> {
    session.context.runtime.require_supported()?;
    let (executable, cwd) = (order.launch.executable.clone(), order.launch.cwd.clone());
    let (level, launched) = confined::launch(session, set, order).await?;
    let outcome = Outcome { ended_ms: launched.duration_ms, ..(&launched.outcome).into() };
    match outcome.ending {
        Ending::Cancelled => {
            Err(Error::new(executable, "cancelled", "run it again").of_kind(ErrorKind::Cancelled))
        }
        Ending::SpawnFailed => {
            let why = outcome.why_not_started(&executable, &cwd);
            Err(why
                .unwrap_or_else(|| Error::new(executable, "it could not be started", "try again")))
        }
        Ending::Exited | Ending::TimedOut | Ending::OutputLimit => {
            Ok(Seen { outcome, launched, level })
        }
    }
}
