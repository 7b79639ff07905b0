//! The loop that every decision goes through.

use std::env;

use anyhow::{Context, Result, ensure};

use crate::engine::wit::commands::{CommandFacts, CommandInput, CommandVerdict, RulesSource};
use crate::engine::wit::types::Style;
use crate::engine::{Budget, Engine, ExportSet};
use crate::observe::{probe, queries};
use crate::report::Report;

/// About so many inputs, or so much of them, are decided together, to fit one call's budget.
pub const MAX_INPUTS: usize = 256;
pub const MAX_BYTES: usize = 64 << 10;

/// A verdict for each input, or one that says why there are none.
pub type Verdicts = Result<Vec<CommandVerdict>, CommandVerdict>;

pub struct Decider {
    engine: Engine,
    facts: CommandFacts,
    /// `--sandbox`.
    is_sandboxed: bool,
}

impl Decider {
    pub fn new(rules: RulesSource, project: Option<String>, style: Style) -> Result<Self> {
        let facts = CommandFacts {
            platform: probe::PLATFORM,
            directory: String::new(),
            project,
            rules,
            style,
            inputs: Vec::new(),
            observations: Vec::new(),
        };
        let engine = Engine::with(ExportSet::Commands, Budget::COMMANDS)?;
        Ok(Self { engine, facts, is_sandboxed: false })
    }

    #[cfg(feature = "cli")]
    pub fn sandboxed(self, is_sandboxed: bool) -> Self {
        Self { is_sandboxed, ..self }
    }

    /// Decides on fresh facts.
    pub fn decide(&mut self, inputs: Vec<CommandInput>) -> Result<Verdicts> {
        let facts = &mut self.facts;
        // Without a working directory, the evaluator refuses.
        let directory = env::current_dir().ok().and_then(|it| queries::spelled(it).ok());
        facts.directory = directory.unwrap_or_default();
        facts.observations.clear();
        facts.inputs = inputs;
        let mut verdicts = vec![None; facts.inputs.len()];
        loop {
            let step = self.engine.commands(|commands, store| match self.is_sandboxed {
                true => commands.call_decide_sandboxed(store, facts),
                false => commands.call_decide(store, facts),
            });
            let step = match step? {
                Ok(step) => step,
                Err(refusal) => return Ok(Err(refusal)),
            };
            ensure!(step.verdicts.len() == facts.inputs.len(), "a verdict is missing");
            let mut waiting = step.verdicts.iter().map(Option::is_none);
            facts.inputs.retain(|_| waiting.next() == Some(true));
            let open = verdicts.iter_mut().filter(|it| it.is_none());
            open.zip(step.verdicts).for_each(|(slot, verdict)| *slot = verdict);
            if step.queries.is_empty() {
                return verdicts
                    .into_iter()
                    .collect::<Option<_>>()
                    .map(Ok)
                    .context("a verdict is missing");
            }
            facts.observations.extend(queries::observe_all(step.queries));
        }
    }

    /// What `decide` prints for one string.
    pub fn report(mut self, input: CommandInput) -> Result<Report> {
        let verdict = match self.decide(vec![input])? {
            Ok(mut verdicts) => verdicts.pop().context("a verdict is missing")?,
            Err(refusal) => refusal,
        };
        Ok(Report::new(verdict.output))
    }

    /// What `capture decide` prints.
    pub fn capture(mut self, input: CommandInput) -> Result<Report> {
        let _verdicts = self.decide(vec![input.clone()])?;
        self.facts.inputs = vec![input];
        let capture = self.engine.commands(|commands, store| match self.is_sandboxed {
            true => commands.call_capture_decide_sandboxed(store, &self.facts),
            false => commands.call_capture_decide(store, &self.facts),
        });
        capture.map(Report::success)
    }

    pub fn max_line_bytes(&mut self) -> Result<u32> {
        self.engine.commands(|it, store| it.call_max_line_bytes(store))
    }
}

pub fn programs(name: Option<&str>) -> Result<Report> {
    let mut engine = Engine::with(ExportSet::Commands, Budget::COMMANDS)?;
    engine.commands(|it, store| it.call_programs(store, name)).map(Report::new)
}
