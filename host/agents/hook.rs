//! `holdshort hook`. Agents take silence, a crash or a time-out for consent, so each of those blocks
//! a tool. None holds a prompt, or a stop for a second time, since nothing would end that.

use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{process, thread};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::mcp::stdio::Input;
use crate::cancel::Cancel;
use crate::engine::wit::hooks::{HookFacts, HookStep, LogLine, SaveRequest, TurnRequest};
use crate::engine::wit::session::{Command, TurnEvent};
use crate::engine::wit::types::{Document, ReadFailure};
use crate::engine::{Budget, Engine, ExportSet};
use crate::observe::{probe, queries};
use crate::report::Report;
use crate::session::{self, Silent};
use crate::{console, signals, state};

/// Well below the time-out that `init` installs. The checks of a stop have their own.
const DEADLINE: Duration = Duration::from_secs(10);
/// Within the deadline, so that a slow save costs a prompt and not a block.
const SAVING_TIME: Duration = Duration::from_secs(8);
const LATE: &str =
    "Holdshort: no decision within 10 s; the event did not end, or a read is stuck\n";
const BLOCKS: u8 = 2;

/// How much of an event is read for [`unless_it_must_pass`] alone.
const MAX_UNJUDGED_BYTES: u32 = 16 << 20;
const UNCHECKED: &str =
    "{\"systemMessage\":\"Holdshort could not run the checks; try `holdshort verify`\"}\n";
/// Copilot heeds no exit status at a stop, and shows the user only such a line.
const COPILOT_UNCHECKED: &str = "{\"type\":\"progress\",\"message\":\"Holdshort could not run the checks; try `holdshort verify`\"}\n";
const COPILOT_NOT_DONE: &str = "{\"decision\":\"block\",\"reason\":\"Holdshort: the work is not done \
    until the checks pass. They could not be run; try `holdshort verify`.\"}\n";

static IS_DECIDED: AtomicBool = AtomicBool::new(false);
/// The event, or the start of one that is too long.
static EVENT: OnceLock<Vec<u8>> = OnceLock::new();

/// The answer, and what to log once it is given.
pub fn answer(agent: &str) -> (Report, Vec<LogLine>) {
    let decided = unless_it_panics(|| {
        thread::Builder::new().spawn(enforce_deadline).context("no thread could be started")?;
        decide(agent).map(|(step, _, facts)| (with_files_saved(step), facts))
    });
    if EVENT.get().is_none() {
        let _ = read_event(MAX_UNJUDGED_BYTES);
    }
    let decided = decided.map(|(step, facts)| (with_ticket_saved(step), facts));
    IS_DECIDED.store(true, Ordering::SeqCst);
    match decided {
        Ok((HookStep::Answer(answer), facts)) => {
            for folder in answer.entered {
                let _ = turn(TurnRequest { folder, if_failed: answer.output.clone() }, &facts);
            }
            (unless_it_must_pass(Report::new(answer.output), true), answer.lines)
        }
        Ok((HookStep::Turn(order), facts)) => (turn(order, &facts), Vec::new()),
        Ok((HookStep::Observe(_) | HookStep::Save(_), _)) => {
            (blocked(&anyhow!("it wants more facts")), Vec::new())
        }
        Err(error) => (blocked(&error), Vec::new()),
    }
}

fn with_files_saved(step: HookStep) -> HookStep {
    let HookStep::Save(SaveRequest { folder, saving, if_saved, mut if_failed }) = step else {
        return step;
    };
    #[cfg(unix)]
    signals::keep_exited_children();
    let cancel = Cancel::new();
    let timer = cancel.clone();
    let _ = thread::Builder::new().spawn(move || {
        thread::sleep(SAVING_TIME);
        timer.cancel();
    });
    let report = session::drive(&Command::Save(saving), folder.as_ref(), &mut Silent, &cancel);
    if_failed.output.err += &report.stderr;
    HookStep::Answer(if report.status == 0 { if_saved } else { if_failed })
}

/// The agent may start the command as soon as it has the answer.
fn with_ticket_saved(mut step: HookStep) -> HookStep {
    if let HookStep::Answer(answer) = &mut step
        && let Some(ticket) =
            answer.ticket.take().filter(|ticket| state::log(&ticket.line).is_err())
    {
        answer.output = ticket.if_unsaved;
    }
    step
}

/// What `capture hook` prints.
pub fn capture(agent: &str) -> Result<Report> {
    let (_, mut engine, facts) = decide(agent)?;
    engine.hooks(|it, store| it.call_capture_hook(store, &facts)).map(Report::new)
}

fn decide(agent: &str) -> Result<(HookStep, Engine, HookFacts)> {
    let mut engine = Engine::with(ExportSet::Hooks, Budget::COMMANDS)?;
    let max_bytes = engine.hooks(|it, store| it.call_max_event_bytes(store))?;
    let mut facts = HookFacts {
        platform: probe::PLATFORM,
        agent: agent.to_owned(),
        event: read_event(max_bytes).unwrap_or(Document::Failed(ReadFailure::Other)),
        directory: queries::working_directory(),
        now_ms: probe::now_ms(),
        observations: Vec::new(),
    };
    loop {
        match engine.hooks(|it, store| it.call_hook(store, &facts))? {
            HookStep::Observe(wanted) => facts.observations.extend(queries::observe_all(wanted)),
            step => return Ok((step, engine, facts)),
        }
    }
}

fn read_event(max_bytes: u32) -> io::Result<Document> {
    let mut bytes = Vec::with_capacity(4 << 10);
    let length = Input.take(u64::from(max_bytes) + 1).read_to_end(&mut bytes);
    let bytes = EVENT.get_or_init(|| bytes);
    if length? <= max_bytes as usize {
        return Ok(Document::Bytes(bytes.clone()));
    }
    // An agent whose write fails may not look at the answer.
    io::copy(&mut Input, &mut io::sink())?;
    Ok(Document::Failed(ReadFailure::TooLarge))
}

fn turn(TurnRequest { folder, if_failed }: TurnRequest, facts: &HookFacts) -> Report {
    let HookFacts { agent, event, .. } = facts;
    #[cfg(unix)]
    signals::keep_exited_children();
    let cancel = signals::catch_endings().unwrap_or_default();
    let report = Report::or_unavailable(unless_it_panics(|| {
        let turn = TurnEvent { agent: agent.to_owned(), event: event.clone() };
        Ok(session::drive(&Command::Turn(turn), folder.as_ref(), &mut Silent, &cancel))
    }));
    if report.status == 0 {
        return report;
    }
    let fallback = Report::new(if_failed);
    Report { stderr: fallback.stderr + &report.stderr, ..fallback }
}

fn unless_it_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("it panicked")))
}

fn blocked(error: &anyhow::Error) -> Report {
    let report = Report { stdout: String::new(), stderr: String::new(), status: BLOCKS };
    unless_it_must_pass(report.because(error), false)
}

/// Lets a prompt and a repeated stop through after a failure. The host must tell those itself, since
/// the failure may be that the evaluator cannot start. `has_answered` if the report is the evaluator's.
fn unless_it_must_pass(report: Report, has_answered: bool) -> Report {
    #[derive(Deserialize)]
    struct Event {
        /// In Copilot's own spelling there is none.
        #[serde(default)]
        hook_event_name: String,
        /// These two together are in Copilot's stops alone.
        #[serde(alias = "stopReason")]
        stop_reason: Option<IgnoredAny>,
        timestamp: Option<IgnoredAny>,
        prompt: Option<IgnoredAny>,
        stop_hook_active: Option<bool>,
        /// Cursor's count of blocks.
        loop_count: Option<u64>,
    }
    let event = EVENT.get().filter(|_| report.status == BLOCKS);
    let Some(event) = event.and_then(|bytes| serde_json::from_slice::<Event>(bytes).ok()) else {
        return report;
    };
    let is_repeated = event.stop_hook_active == Some(true) || event.loop_count > Some(0);
    let is_copilots_stop = event.stop_reason.is_some() && event.timestamp.is_some();
    let stdout = match event.hook_event_name.as_str() {
        "Stop" | "" if is_copilots_stop && is_repeated => COPILOT_UNCHECKED,
        "Stop" | "" if is_copilots_stop => COPILOT_NOT_DONE,
        "" if event.prompt.is_some() && event.timestamp.is_some() => "",
        "UserPromptSubmit" | "BeforeAgent" | "beforeSubmitPrompt" => "",
        "Stop" | "stop" if is_repeated => UNCHECKED,
        // Gemini forgets a block as soon as a tool is called, so any of its stops may be repeated.
        "AfterAgent" if is_repeated || !has_answered => UNCHECKED,
        _ => return report,
    };
    Report { stdout: stdout.to_owned(), status: 0, ..report }
}

fn enforce_deadline() {
    thread::sleep(DEADLINE);
    if !IS_DECIDED.load(Ordering::SeqCst) {
        let late = Report { stdout: String::new(), stderr: LATE.to_owned(), status: BLOCKS };
        let report = unless_it_must_pass(late, false);
        let _ = console::write_all(io::stdout(), report.stdout.as_bytes());
        let _ = console::write_all(io::stderr(), report.stderr.as_bytes());
        process::exit(report.status.into());
    }
}
