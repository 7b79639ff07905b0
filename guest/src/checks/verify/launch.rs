//! Launching a check or a `versions` command, and judging what was seen.
//!
//! A launch is tried at the best level of confinement first, and then at each lower one that the
//! policy and the user accept. The host says when the machine does not give a level, and then it has
//! started nothing.

use super::check_set::CheckSet;
use super::evidence::Evidence;
use super::findings::{self, Findings, Printed};
use super::prepare::Start;
use super::project_state::PreparedCheck;
use super::secrets::Secrets;
use super::variant::Variant;
use super::{bytecode, hints, ignored};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::escape::visible;
use crate::base::path;
use crate::base::summary::command;
use crate::checks::confine::{self, Level, Subject, guarded, signing};
use crate::checks::listing::{Item, items};
use crate::checks::outcome::{CheckOutcome, Status};
use crate::checks::policy::Check;
use crate::io::process::{Ending, Launch, Outcome};
use crate::io::session::Session;
use crate::json::Keyword;
use crate::wit::confinement::Achieved;
use crate::wit::effects::{LaunchEffect, Launched};
use crate::wit::process::{StartError, StartStep};
use crate::wit::snapshots::InputSnapshot;
use crate::wit::types::Platform;

/// So much is read of the start of a check's output, and again of its end.
const READ_BYTES: u32 = 8 << 20;
const VERSION_MS: u64 = 60_000;
const VERSION_BYTES: u32 = 64 << 10;

/// How a check is to run, besides what its definition says.
pub struct Terms<'a> {
    pub timeout_ms: u64,
    pub show_output: bool,
    pub snapshot: &'a InputSnapshot,
    /// It must see none of the snapshot's ignored files.
    pub hides_ignored: bool,
    /// No better level is tried, since an earlier launch did not get it.
    pub best_level: Level,
    /// If other checks run beside it, the folders of `keep` that are theirs. It then runs only
    /// isolated, and does not see those.
    pub others_keep: Option<&'a [String]>,
    pub secrets: &'a Secrets,
    /// For a trial, the files that it sees in place of the working tree's. It then keeps nothing.
    pub variant: Option<&'a Variant>,
}

pub struct Run {
    pub evidence: Evidence,
    /// As much of its output as is kept.
    pub output: String,
    pub findings: Findings,
    /// Why it is no evidence, if confinement shows that it is none.
    pub invalid_reason: Option<String>,
    /// It changed hooks or settings. It then fails, whatever else it did.
    pub tampered: bool,
}

struct Request<'a> {
    launch: Launch,
    show_output: bool,
    head_bytes: u32,
    tail_bytes: u32,
    /// Nothing for a `versions` command, which runs before the inputs are known and keeps no writes.
    check: Option<(&'a Check, &'a InputSnapshot)>,
    hides_ignored: bool,
    best_level: Level,
    others_keep: Option<&'a [String]>,
    variant: Option<&'a Variant>,
}

impl<'a> Request<'a> {
    /// Those that the launch finds as the working tree has them.
    fn inputs(&self) -> impl Iterator<Item = Item<'a>> {
        let inputs = self.check.into_iter().flat_map(|(_, snapshot)| items(&snapshot.listing));
        inputs.filter(|input| !self.variant.is_some_and(|variant| variant.replaces(input.path)))
    }
}

struct Seen {
    outcome: Outcome,
    launched: Launched,
    level: Level,
}

pub async fn check(
    session: &Session,
    set: &CheckSet,
    prepared: &PreparedCheck<'_>,
    terms: Terms<'_>,
) -> Result<Run> {
    let Terms {
        timeout_ms,
        snapshot,
        hides_ignored,
        best_level,
        others_keep,
        secrets,
        variant,
        ..
    } = terms;
    // Output that is passed on as it comes can be neither masked nor kept apart.
    let is_live = others_keep.is_none() && (secrets.is_empty() || session.context.terminal.errors);
    let check = prepared.check;
    let mut launch = launch(&prepared.start, &check.argv, timeout_ms, check.max_output_bytes);
    bytecode::clear(session, set, snapshot, &mut launch.env).await?;
    let started_at_ms = session.now_ms();
    let request = Request {
        launch,
        show_output: terms.show_output && is_live,
        head_bytes: READ_BYTES,
        tail_bytes: READ_BYTES,
        check: Some((check, snapshot)),
        hides_ignored,
        best_level,
        others_keep,
        variant,
    };
    let Seen { outcome, launched, level } = start(session, set, &request).await?;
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
    let invalid_reason = discarded_edits(set, &request, &launched, failure.is_none());
    let output_bytes = outcome.out.bytes.saturating_add(outcome.err.bytes);
    let printed = Printed::of(&launched, output_bytes);
    if terms.show_output && !is_live && !printed.text.is_empty() {
        let text = findings::shown(&secrets.mask(&printed.text));
        session.say(format!("--- {}\n{text}", check.id)).await;
    }
    let output = printed.kept(secrets);
    let copy = variant.and_then(Variant::copied_checks_dir);
    let tops = Vec::from_iter(copy.into_iter().chain([set.project.checks_dir.as_str()]));
    let mut findings = Findings::of(&printed, &tops, secrets);
    if failure.is_some() {
        let said = Vec::from_iter(check.argv.iter().chain([&output]).map(String::as_str));
        let own = &session.context.variables;
        findings.hints.extend(hints::confinement(&set.policy.confine, level, &said));
        findings.hints.extend(hints::variables(own, &prepared.start.env, &said));
    }
    let evidence = Evidence {
        failure,
        started_at_ms,
        duration_ms: judged.duration_ms,
        confinement: level,
        output: None,
        output_bytes,
        counts: findings.results.counts,
        findings: None,
    };
    Ok(Run { evidence, output, findings, invalid_reason, tampered: launched.undone.is_some() })
}

/// The digests of what the command printed on both streams.
pub async fn version(
    session: &Session,
    set: &CheckSet,
    at: &Start,
    argv: &[String],
) -> Result<String> {
    let request = Request {
        launch: launch(at, argv, VERSION_MS, VERSION_BYTES.into()),
        show_output: false,
        head_bytes: 0,
        tail_bytes: VERSION_BYTES,
        check: None,
        hides_ignored: false,
        best_level: Level::Isolated,
        others_keep: None,
        variant: None,
    };
    let Seen { outcome, launched, .. } = start(session, set, &request).await?;
    let succeeded = outcome.ending == Ending::Exited && outcome.exit_code == Some(0);
    if let (true, Some(out), Some(err)) = (succeeded, outcome.out.digest, outcome.err.digest) {
        return Ok(format!("{out} {err}"));
    }
    let said = String::from_utf8_lossy(&launched.tail);
    let said = said.lines().find(|line| !line.trim().is_empty()).unwrap_or("nothing");
    Err(Error::new(
        format_args!("versions: {}", command(argv)),
        format_args!("it failed, and printed {said}"),
        "fix the toolchain, or correct the command in the policy",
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
async fn start(session: &Session, set: &CheckSet, request: &Request<'_>) -> Result<Seen> {
    session.context.runtime.require_supported()?;
    let (level, launched) = confined(session, set, request).await?;
    let outcome = Outcome { ended_ms: launched.duration_ms, ..(&launched.outcome).into() };
    match outcome.ending {
        Ending::Cancelled => {
            let error = Error::new(&request.launch.executable, "cancelled", "run it again");
            Err(error.of_kind(ErrorKind::Cancelled))
        }
        Ending::SpawnFailed => Err(not_started(set, &request.launch, &outcome)),
        Ending::Exited | Ending::TimedOut | Ending::OutputLimit => {
            Ok(Seen { outcome, launched, level })
        }
    }
}

/// The project is at fault for its own directories and programs, and the machine for the rest.
fn not_started(
    set: &CheckSet,
    Launch { executable, cwd, .. }: &Launch,
    outcome: &Outcome,
) -> Error {
    let error = outcome.why_not_started(executable, cwd);
    let error =
        error.unwrap_or_else(|| Error::new(executable, "it could not be started", "try again"));
    let is_own = path::contains(&set.project.checks_dir, executable);
    match outcome.start_failure.as_ref().map(|failure| (failure.step, failure.error)) {
        Some(
            (_, StartError::ProcessLimit | StartError::Exhausted)
            | (StartStep::Create | StartStep::Detach, _),
        ) => error.of_kind(ErrorKind::Environment),
        Some((StartStep::Execute, _)) if !is_own => error.of_kind(ErrorKind::Environment),
        _ => error,
    }
}

async fn confined(
    session: &Session,
    set: &CheckSet,
    request: &Request<'_>,
) -> Result<(Level, Launched)> {
    let confine = &mut set.policy.confine.clone();
    for theirs in request.others_keep.unwrap_or_default() {
        confine.keep.retain(|kept| kept != theirs);
        confine.hide.push(set.project.path(theirs));
    }
    confine.keep.retain(|_| request.variant.is_none());
    let confine = &*confine;
    let top = set.project.checks_dir.as_str();
    let (check, snapshot) = request.check.unzip();
    let inputs = || request.inputs();
    let kept: Vec<String> = session
        .observe(|queries| {
            let kept = confine.keep.iter().filter(|_| check.is_some());
            let kept = kept.map(|kept| {
                confine::kept_folder(queries, top, kept, inputs().map(|input| input.path))
            });
            // Every folder is asked about in one round, before the first error is taken.
            Vec::from_iter(kept).into_iter().collect()
        })
        .await?;
    let files = Vec::from_iter(inputs().filter(Item::is_file).map(|input| input.path));
    let to_hide = snapshot.filter(|_| request.hides_ignored);
    let subject = Subject {
        confine,
        top,
        checkout: set.project.checkout.as_ref(),
        launch: &request.launch,
        files: &files,
        kept: &kept,
        absent: match (request.variant, to_hide) {
            (Some(variant), _) => variant.absent(),
            (None, Some(snapshot)) => &snapshot.lacking,
            (None, None) => &[],
        },
    };

    let is_linux = session.platform() == Platform::Linux;
    let is_unconfined = check.is_some_and(|check| check.unconfined);
    let best = if is_linux && !is_unconfined { request.best_level } else { Level::None };
    let is_alone = request.others_keep.is_none();
    let accepted = if is_alone { set.least_level(check) } else { Level::Isolated }..=best;
    let fits = |level: &&Level| {
        accepted.contains(level) && request.variant.is_none_or(|variant| variant.works_at(**level))
    };
    let mut reasons = Vec::new();
    for &level in Level::ALL.iter().rev().filter(fits) {
        if let Some(names) =
            to_hide.and_then(ignored::in_sight).filter(|_| level != Level::Isolated)
        {
            let who = if is_unconfined { "an unconfined check" } else { "a check on this machine" };
            let cause = format!("only `isolated` hides files, so {who} would see {names}");
            return Err(
                Error::new("--clean", cause, ignored::WAY_OUT).of_kind(ErrorKind::Environment)
            );
        }
        let launched = at_level(session, set, request, &subject, level).await?;
        let cause = match (&launched.confinement, level) {
            (Some(Achieved::Unavailable(reason)), _) => {
                reasons.push(format!("`{}` ({reason})", level.word()));
                continue;
            }
            (Some(Achieved::Failed(cause)), _) => cause,
            (None, Level::Restricted | Level::Isolated) => "the host did not apply the bounds",
            (Some(Achieved::Applied(_)) | None, _) => {
                if !reasons.is_empty() && check.is_some() {
                    session
                        .say(format!("note: {}\n", visible(&confine::not_given(&reasons))))
                        .await;
                }
                return Ok((level, launched));
            }
        };
        // The machine gives this level, so the cause may well be a file of the project.
        let cause = format!("it could not be confined, so it did not run: {cause}");
        return Err(Error::new(&request.launch.executable, cause, "fix that, and run it again"));
    }
    Err(confine::too_low(confine.level, &reasons).of_kind(ErrorKind::Environment))
}

async fn at_level(
    session: &Session,
    set: &CheckSet,
    request: &Request<'_>,
    subject: &Subject<'_>,
    level: Level,
) -> Result<Launched> {
    let mut bounds = match level.to_apply() {
        Some(applied) => {
            Some(session.observe(|queries| confine::bounds(queries, subject, applied)).await?)
        }
        None => None,
    };
    if let (Some(variant), Some(bounds)) = (request.variant, &mut bounds) {
        variant.adapt(bounds, subject.top);
    }
    let is_check = request.check.is_some();
    let mut launch = request.launch.clone();
    if level == Level::Isolated {
        confine::adapt_variables(&mut launch.env);
    }
    if is_check && level != Level::None {
        signing::turn_off(session, &set.project, &mut launch.env).await?;
    }
    let mut guard = None;
    if is_check && level != Level::Isolated {
        guard = Some(guarded::guard(session, &set.project, level).await?);
    }
    let Request { show_output, head_bytes, tail_bytes, .. } = *request;
    session
        .launch(LaunchEffect {
            launch: launch.into(),
            bounds,
            guard,
            show_output,
            head_bytes,
            tail_bytes,
        })
        .await
}

/// Why a run is no evidence, though the project is as it was: what it read may have been its own edit.
fn discarded_edits(
    set: &CheckSet,
    request: &Request<'_>,
    launched: &Launched,
    passed: bool,
) -> Option<String> {
    match &launched.confinement {
        Some(Achieved::Applied(Some(changed))) => {
            let inputs = request.inputs().map(|input| input.path);
            confine::changed_inputs(&set.project.checks_dir, changed, inputs)
        }
        Some(_) if passed => Some("what it changed could not be told".to_owned()),
        _ => None,
    }
}
