//! Guard, bind, evaluate, confirm if needed, launch.
//!
//! A [`Clearance`] is made only here, from the evaluator's permit, and launching consumes it. A
//! [`Grant`] is consumed by the one verdict that it is shown to. Neither can be copied.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Result, bail};

use super::preparation::{Paths, Preparation};
use super::unavailable;
use crate::cancel::Cancel;
use crate::engine::Engine;
use crate::engine::wit::actions::{ActionFiles, Route, RouteObservation};
use crate::engine::wit::execution::{
    self, ActionStamps, Answer, AttemptFacts, Bounds, Permit, Prompt, Review, RunFacts, Verdict,
};
use crate::observe::{probe, stamp};
use crate::process::{self, Options, Stream};
use crate::report::Report;

/// What the operator selected.
pub struct Action {
    pub paths: Paths,
    pub bounds: Bounds,
}

/// The bytes that a server read at its start.
pub struct Binding {
    files: ActionFiles,
    revoked: Arc<AtomicBool>,
}

impl Binding {
    /// Bindings that are revoked together.
    pub fn all(files: Vec<ActionFiles>) -> impl Iterator<Item = Self> {
        let revoked = Arc::default();
        files.into_iter().map(move |files| Self { files, revoked: Arc::clone(&revoked) })
    }
}

/// What a prompt is about: the bytes, and the files that their paths led to.
struct Shown {
    files: ActionFiles,
    stamps: ActionStamps,
}

/// The operator's answer, tied to what was shown.
struct Grant {
    shown: Shown,
    answer: Answer,
    given: Instant,
}

enum Step<'a> {
    Refused(Report),
    Ask(Prompt, Box<Shown>),
    Cleared(Box<Clearance<'a>>),
}

pub struct Attempt<'a> {
    pub route: Route,
    pub action: &'a Action,
    pub binding: Option<&'a Binding>,
    pub cancel: &'a Cancel,
}

impl<'a> Attempt<'a> {
    /// The right to launch once, or the report that says why not.
    pub fn clear(self) -> Result<Clearance<'a>, Report> {
        match self.last_step() {
            Ok(Step::Cleared(clearance)) => Ok(*clearance),
            Ok(Step::Refused(report)) => Err(report),
            Ok(Step::Ask(..)) => Err(unavailable::before_launch()),
            Err(error) => Err(unavailable::before_launch().because(&error)),
        }
    }

    fn last_step(&self) -> Result<Step<'a>> {
        let challenge = getrandom::u32()?;
        match self.consult(challenge, None)? {
            Step::Ask(prompt, shown) => {
                let answer = crate::prompt::ask(&prompt, self.cancel);
                self.consult(
                    challenge,
                    Some(Grant { shown: *shown, answer, given: Instant::now() }),
                )
            }
            step => Ok(step),
        }
    }

    /// Reads the files afresh, and has the evaluator judge those bytes.
    fn consult(&self, challenge: u32, grant: Option<Grant>) -> Result<Step<'a>> {
        let mut preparation = Preparation::begin(self.cancel)?;
        let files = preparation.read_action(&self.action.paths)?;
        // A route that never asks has no yes to void.
        let may_ask = matches!(self.route, Route::Terminal | Route::McpReview);
        let stamps = match &files {
            Ok(files) if may_ask => preparation.stamp_action(&files.request)?,
            _ => stamp::stamps(None),
        };
        let (shown, review) = grant
            .map(|Grant { shown, answer, given }| {
                let age_ms = given.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
                (shown.files, Review { answer, age_ms, shown: shown.stamps, now: stamps.clone() })
            })
            .unzip();
        let mut facts = AttemptFacts {
            route: self.route,
            runtime: preparation.runtime,
            terminal: probe::terminal(),
            bounds: self.action.bounds,
            binding: self.bound_to(shown),
            observation: files.map_or_else(RouteObservation::Interrupted, RouteObservation::Read),
            challenge,
            review,
        };
        let mut verdict = self.judge(&mut preparation.engine, &facts)?;
        if let Some(interruption) = preparation.interruption() {
            facts.observation = RouteObservation::Interrupted(interruption);
            verdict = self.judge(&mut preparation.engine, &facts)?;
        }
        Ok(match (verdict, facts.observation) {
            (Verdict::Refuse(refusal), _) => Step::Refused(Report::new(refusal.output)),
            (Verdict::Confirm(prompt), RouteObservation::Read(files)) => {
                Step::Ask(prompt, Box::new(Shown { files, stamps }))
            }
            (Verdict::Permit(permit), RouteObservation::Read(_)) => {
                let Self { route, cancel, .. } = *self;
                let engine = preparation.engine;
                Step::Cleared(Box::new(Clearance { route, permit, engine, cancel }))
            }
            (_, RouteObservation::Interrupted(_)) => bail!("a verdict on files that were not read"),
        })
    }

    fn bound_to(&self, shown: Option<ActionFiles>) -> execution::Binding {
        if self.binding.is_some_and(|binding| binding.revoked.load(Ordering::SeqCst)) {
            return execution::Binding::Revoked;
        }
        let bound = shown.or_else(|| self.binding.map(|binding| binding.files.clone()));
        bound.map_or(execution::Binding::Unbound, execution::Binding::Live)
    }

    fn judge(&self, engine: &mut Engine, facts: &AttemptFacts) -> Result<Verdict> {
        let verdict = engine.execution(|it, store| it.call_prepare(store, facts))?;
        if let (Verdict::Refuse(refusal), Some(binding)) = (&verdict, self.binding) {
            binding.revoked.fetch_or(refusal.revoke, Ordering::SeqCst);
        }
        Ok(verdict)
    }
}

pub struct Clearance<'a> {
    route: Route,
    permit: Permit,
    engine: Engine,
    cancel: &'a Cancel,
}

impl Clearance<'_> {
    /// The two arguments are like those of [`Options`].
    pub fn launch(self, show_output: bool, on_output: &mut dyn FnMut(&[u8])) -> Report {
        let Self { route, permit, mut engine, cancel } = self;
        let options = Options { cancel, show_output, on_output: &mut |_, bytes| on_output(bytes) };
        let outcome = process::launch(&permit.launch.clone().into(), options);
        let stderr_last = outcome.last_stream == Some(Stream::Err);
        let facts = RunFacts { route, permit, outcome: outcome.fact(), stderr_last };
        engine
            .execution(|it, store| it.call_conclude(store, &facts))
            .map_or_else(|error| unavailable::after_launch().because(&error), Report::new)
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests;
