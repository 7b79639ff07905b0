//! `holdshort hook`. Agents take silence, a crash or a time-out for consent, so each of those blocks.

use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, process, thread};

use anyhow::{Context, Result, anyhow};

use super::mcp::stdio::Input;
use crate::engine::wit::hooks::{HookFacts, HookStep, LogLine, TurnOrder};
use crate::engine::wit::types::{Document, ReadFailure};
use crate::engine::{Budget, Engine, Shell};
use crate::observe::{probe, queries};
use crate::report::Report;
use crate::steps::{self, Nobody};
use crate::{console, signals};

/// Well below the time-out that `init` installs. The checks of a stop have their own.
const DEADLINE: Duration = Duration::from_secs(10);
const LATE: &str =
    "Holdshort: no decision within 10 s; the event did not end, or a read is stuck\n";
const BLOCKS: u8 = 2;

static IS_DECIDED: AtomicBool = AtomicBool::new(false);

/// The answer, and what to log once it is given.
pub fn answer(agent: &str) -> (Report, Option<LogLine>) {
    let decided = unless_it_panics(|| {
        thread::Builder::new().spawn(enforce_deadline).context("no thread could be started")?;
        decide(agent)
    });
    IS_DECIDED.store(true, Ordering::SeqCst);
    match decided {
        Ok((HookStep::Answer(answer), engine, _)) => {
            // The exit frees it for less.
            std::mem::forget(engine);
            (Report::new(answer.output), answer.log)
        }
        Ok((HookStep::Turn(order), _, facts)) => (turn(order, &facts), None),
        Ok((HookStep::Observe(_), ..)) => (blocked(&anyhow!("it wants more facts")), None),
        Err(error) => (blocked(&error), None),
    }
}

/// What `capture hook` prints.
pub fn capture(agent: &str) -> Result<Report> {
    let (_, mut engine, facts) = decide(agent)?;
    engine.hooks(|it, store| it.call_capture_hook(store, &facts)).map(Report::new)
}

fn decide(agent: &str) -> Result<(HookStep, Engine, HookFacts)> {
    let mut engine = Engine::with(Shell::Hooks, Budget::COMMANDS)?;
    let max_bytes = engine.hooks(|it, store| it.call_max_event_bytes(store))?;
    let directory = env::current_dir().ok().and_then(|it| queries::spelled(it).ok());
    let mut facts = HookFacts {
        platform: probe::PLATFORM,
        agent: agent.to_owned(),
        event: read_event(max_bytes).unwrap_or(Document::Failed(ReadFailure::Other)),
        directory: directory.unwrap_or_default(),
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
    if Input.take(u64::from(max_bytes) + 1).read_to_end(&mut bytes)? <= max_bytes as usize {
        return Ok(Document::Bytes(bytes));
    }
    // An agent whose write fails may not look at the answer.
    io::copy(&mut Input, &mut io::sink())?;
    Ok(Document::Failed(ReadFailure::TooLarge))
}

fn turn(TurnOrder { folder, if_failed }: TurnOrder, facts: &HookFacts) -> Report {
    let HookFacts { agent, event, .. } = facts;
    #[cfg(unix)]
    signals::keep_exited_children();
    let cancel = signals::catch_endings().unwrap_or_default();
    let report = Report::or_unavailable(unless_it_panics(|| {
        Ok(steps::drive(folder.as_ref(), &mut Nobody, &cancel, |engine, session| {
            engine.agents(|it, store| it.call_turn(store, agent, event, session))
        }))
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
    Report { stdout: String::new(), stderr: String::new(), status: BLOCKS }.because(error)
}

fn enforce_deadline() {
    thread::sleep(DEADLINE);
    if !IS_DECIDED.load(Ordering::SeqCst) {
        let _ = console::write_all(io::stderr(), LATE.as_bytes());
        process::exit(BLOCKS.into());
    }
}
