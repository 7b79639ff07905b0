//! `checks run`: launch what the evaluator orders, look again, and ask again.

use std::io::{self, IsTerminal};
use std::time::Instant;

use super::review::Subject;
use crate::cancel::Cancel;
use crate::console;
use crate::engine::wit::gate::{Attempt, RunFacts, RunOrder};
use crate::engine::wit::types::Style;
use crate::observe::{probe, tool};
use crate::process::{self, Options};
use crate::project::answer;
use crate::report::Report;

pub struct RunOptions {
    /// The approval digest of the review that the user read.
    pub approval: Option<String>,
    pub allow_unsandboxed: bool,
    pub show_output: bool,
}

pub fn run(subject: &Subject, options: RunOptions, style: Style, cancel: &Cancel) -> Report {
    let mut has_launched = false;
    let report = answer(|engine| {
        let mut facts = RunFacts {
            review: subject.observe(engine, tool::this_executable(), cancel)?,
            approval: options.approval,
            unsandboxed: options.allow_unsandboxed,
            variables: probe::variables(),
            started_at_ms: probe::now_ms(),
            elapsed_ms: 0,
            attempts: Vec::new(),
            latest: None,
            cancelled: false,
        };
        let started = Instant::now();
        let offset_ms = |moment: Instant| moment.duration_since(started).as_millis() as u64;
        loop {
            (facts.elapsed_ms, facts.cancelled) =
                (offset_ms(Instant::now()), cancel.is_cancelled());
            let step = engine.gate(|it, store| it.call_run(store, &facts, style))?;
            if io::stderr().is_terminal() {
                console::send(step.progress.as_bytes());
            }
            let launch = match step.order {
                RunOrder::Launch(launch) => launch.into(),
                RunOrder::Finish(output) => return Ok(output),
            };
            let options =
                Options { cancel, show_output: options.show_output, on_output: &mut |_, _| {} };
            let outcome = process::launch(&launch, options);
            has_launched = true;
            facts.attempts.push(Attempt {
                started_ms: offset_ms(outcome.started),
                ended_ms: offset_ms(outcome.ended),
                outcome: outcome.fact(),
            });
            // A large tree's last snapshot goes before the next is made.
            facts.latest = None;
            if !cancel.is_cancelled() {
                facts.latest =
                    Some(subject.observe(engine, facts.review.executor.clone(), cancel)?);
            }
        }
    });
    // Status 2 says that nothing was launched, even if the evaluator fails afterwards.
    if has_launched { Report { status: report.status.min(1), ..report } } else { report }
}
