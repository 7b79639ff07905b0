//! `checks run`: launch what the evaluator orders, look again, and ask again.

use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use super::review::Reviewed;
use crate::cancel::Cancel;
use crate::checks::project::answer;
use crate::engine::wit::gate::{Attempt, RunFacts, RunOrder};
use crate::engine::wit::types::Style;
use crate::observe::{probe, tool};
use crate::process;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    reviewed: Reviewed,
    /// The approval_digest of the review that you read (required)
    #[arg(long, value_name = "DIGEST")]
    approve_review: Option<String>,
    /// Accept that the checks run with all your rights (required)
    #[arg(long)]
    allow_unsandboxed: bool,
    /// Pass the checks' output to stderr. The report still holds only counts and hashes
    #[arg(long)]
    show_output: bool,
}

impl Run {
    pub fn run(&self, style: Style) -> Report {
        answer(|engine| {
            let cancel = Cancel::on_ending_signals()?;
            let mut facts = RunFacts {
                review: self.reviewed.observe(engine, tool::this_executable(), &cancel)?,
                approval: self.approve_review.clone(),
                unsandboxed: self.allow_unsandboxed,
                variables: probe::variables(),
                started_at_ms: probe::now_ms(),
                elapsed_ms: 0,
                attempts: Vec::new(),
                latest: None,
                cancelled: false,
            };
            let started = Instant::now();
            let elapsed_ms = || started.elapsed().as_millis() as u64;
            loop {
                (facts.elapsed_ms, facts.cancelled) = (elapsed_ms(), cancel.is_cancelled());
                let step = engine.gate(|it, store| it.call_run(store, &facts, style))?;
                show(io::stderr().is_terminal(), step.progress.as_bytes());
                let launch = match step.order {
                    RunOrder::Launch(launch) => launch,
                    RunOrder::Finish(output) => return Ok(output),
                };
                let started_ms = elapsed_ms();
                let outcome = process::supervise(launch, &cancel, &mut |_, bytes| {
                    show(self.show_output, bytes)
                });
                facts.attempts.push(Attempt { started_ms, ended_ms: elapsed_ms(), outcome });
                // A large tree's last snapshot goes before the next is made.
                facts.latest = None;
                if !cancel.is_cancelled() {
                    facts.latest = Some(self.reviewed.observe(
                        engine,
                        facts.review.executor.clone(),
                        &cancel,
                    )?);
                }
            }
        })
    }
}

fn show(wanted: bool, bytes: &[u8]) {
    if wanted {
        let _ = io::stderr().write_all(bytes);
    }
}
