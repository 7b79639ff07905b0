//! Launching a check or a `versions` command, and judging what was seen.

use super::evidence::Evidence;
use super::job::Job;
use super::setup::Start;
use super::view::Ready;
use crate::checks::confine::Level;
use crate::checks::outcome::{CheckOutcome, Status};
use crate::process::{Ending, Launch, Outcome};
use crate::refusal::Refusal;
use crate::steps::{Flow, Steps};
use crate::summary::command;
use crate::wit::steps::LaunchOrder;

/// The end of a check's output that is kept.
const KEPT_BYTES: u32 = 1 << 20;
const VERSION_MS: u64 = 60_000;
const VERSION_BYTES: u32 = 64 << 10;

struct Seen<'a> {
    outcome: Outcome,
    tail: &'a [u8],
    level: Level,
}

/// What happened, and the end of the output.
pub fn check<'a>(
    steps: &mut Steps<'a>,
    job: &Job,
    ready: &Ready<'_>,
    timeout_ms: u64,
    show_output: bool,
) -> Flow<(Evidence, &'a [u8])> {
    let (check, started_at_ms) = (ready.check, steps.now_ms);
    let launch = launch(&ready.start, &check.argv, timeout_ms, check.max_output_bytes);
    let order = LaunchOrder { launch: launch.into(), show_output, tail_bytes: KEPT_BYTES };
    let Seen { outcome, tail, level } = start(steps, job, order)?;
    let judged = CheckOutcome::of(check, &outcome, started_at_ms);
    let failure = match (judged.status, outcome.exit_code, outcome.signal) {
        (Status::Passed, ..) => None,
        (Status::Timeout, ..) => Some("it ran past timeout_ms".to_owned()),
        (Status::OutputLimit, ..) => Some("it wrote more than max_output_bytes".to_owned()),
        (Status::Failed, Some(code), _) => Some(format!("exit code {code}")),
        (Status::Failed, _, Some(signal)) => Some(format!("ended by signal {signal}")),
        _ => Some("it left a process running".to_owned()),
    };
    let evidence = Evidence {
        failure,
        started_at_ms,
        duration_ms: judged.duration_ms,
        confinement: level,
        output: None,
        output_bytes: outcome.out.bytes.saturating_add(outcome.err.bytes),
    };
    Ok((evidence, tail))
}

/// The digests of what the command printed on both streams.
pub fn version(steps: &mut Steps<'_>, job: &Job, at: Start, argv: &[String]) -> Flow<String> {
    let launch = launch(&at, argv, VERSION_MS, VERSION_BYTES.into());
    let order =
        LaunchOrder { launch: launch.into(), show_output: false, tail_bytes: VERSION_BYTES };
    let Seen { outcome, tail, .. } = start(steps, job, order)?;
    let succeeded = outcome.ending == Ending::Exited && outcome.exit_code == Some(0);
    if let (true, Some(out), Some(err)) = (succeeded, outcome.out.digest, outcome.err.digest) {
        return Ok(format!("{out} {err}"));
    }
    let said = String::from_utf8_lossy(tail);
    let said = said.lines().find(|line| !line.trim().is_empty()).unwrap_or("nothing");
    Err(Refusal::new(
        format_args!("versions: {}", command(argv)),
        format_args!("it failed, and printed {said}"),
        "mend the toolchain, or correct the command in the policy",
    )
    .into())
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
fn start<'a>(steps: &mut Steps<'a>, _job: &Job, order: LaunchOrder) -> Flow<Seen<'a>> {
    if !steps.session.runtime.is_supported() {
        let cause = "this process is set-uid, set-gid or traced";
        return Err(Refusal::new("runtime", cause, "run it as an ordinary process").into());
    }
    let (executable, cwd) = (order.launch.executable.clone(), order.launch.cwd.clone());
    let launched = steps.launch(order)?;
    let outcome = Outcome { ended_ms: launched.duration_ms, ..(&launched.outcome).into() };
    let outcome = outcome.with(Some(&launched.details));
    match outcome.ending {
        Ending::Cancelled => Err(Refusal::new(executable, "cancelled", "run it again").into()),
        Ending::SpawnFailed => {
            let why = outcome.why_not_started(&executable, &cwd);
            Err(Refusal::worded(&why.unwrap_or(executable + " could not be started")).into())
        }
        Ending::Exited | Ending::TimedOut | Ending::OutputLimit => {
            Ok(Seen { outcome, tail: &launched.tail, level: Level::None })
        }
    }
}
