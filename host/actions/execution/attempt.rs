//! Guard, bind, evaluate, confirm if needed, launch.
//!
//! A [`Clearance`] is made only here, from the evaluator's permit, and launching consumes it. A
//! [`Grant`] is consumed by the one verdict that it is shown to. Neither can be copied.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::preparation::{Paths, Preparation};
use super::{console, unavailable};
use crate::cancel::Cancel;
use crate::engine::Engine;
use crate::engine::wit::actions::{ActionFiles, Route, RouteObservation};
use crate::engine::wit::execution::{
    self, Answer, AttemptFacts, Bounds, Permit, Prompt, Review, RunFacts, Verdict,
};
use crate::observe::probe;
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

/// The operator's answer, tied to the bytes that were shown.
struct Grant {
    shown: ActionFiles,
    answer: Answer,
    given: Instant,
}

enum Step<'a> {
    Refused(Report),
    Ask(Prompt, ActionFiles),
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
            Ok(Step::Ask(..)) | Err(_) => Err(unavailable::before_launch()),
        }
    }

    fn last_step(&self) -> Result<Step<'a>> {
        let challenge = getrandom::u32()?;
        match self.consult(challenge, None)? {
            Step::Ask(prompt, shown) => {
                let answer = console::ask(&prompt, self.cancel);
                self.consult(challenge, Some(Grant { shown, answer, given: Instant::now() }))
            }
            step => Ok(step),
        }
    }

    /// Reads the files afresh, and has the evaluator judge those bytes.
    fn consult(&self, challenge: u32, grant: Option<Grant>) -> Result<Step<'a>> {
        let mut preparation = Preparation::begin(self.cancel)?;
        let files = preparation.read_action(&self.action.paths)?;
        let (shown, review) = grant
            .map(|Grant { shown, answer, given }| {
                let age_ms = given.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
                (shown, Review { answer, age_ms })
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
            (Verdict::Confirm(prompt), RouteObservation::Read(shown)) => Step::Ask(prompt, shown),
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
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.permit.launch.timeout_ms)
    }

    /// `take` gets the output within the bound, and says whether it could.
    pub fn launch(self, take: &mut dyn FnMut(&[u8]) -> bool) -> Report {
        let Self { route, permit, mut engine, cancel } = self;
        let mut all_taken = true;
        let on_output = &mut |bytes: &[u8]| all_taken = all_taken && take(bytes);
        let mut outcome =
            process::launch(&permit.launch.clone().into(), Options { cancel, on_output });
        outcome.out.complete &= all_taken;
        let stderr_last = outcome.last_stream == Some(Stream::Err);
        let facts = RunFacts { route, permit, outcome: outcome.fact(), stderr_last };
        engine
            .execution(|it, store| it.call_conclude(store, &facts))
            .map_or_else(|_| unavailable::after_launch(), Report::new)
    }
}
