//! The loop that every decision goes through.

use anyhow::{Context, Result, ensure};

use crate::engine::wit::commands::{CommandFacts, CommandInput, CommandVerdict, RulesSource};
use crate::engine::wit::embedding::EmbeddedHook;
use crate::engine::wit::hooks::HookFacts;
use crate::engine::wit::queries::Query;
use crate::engine::wit::types::{Document, Style};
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
    /// What a decision with no inputs asked. Each later one starts with fresh answers to these.
    standing: Vec<Query>,
}

impl Decider {
    pub fn new(
        export_set: ExportSet,
        rules: RulesSource,
        project: Option<String>,
        style: Style,
    ) -> Result<Self> {
        let facts = CommandFacts {
            platform: probe::PLATFORM,
            directory: String::new(),
            project,
            rules,
            style,
            inputs: Vec::new(),
            observations: Vec::new(),
        };
        let engine = Engine::with(export_set, Budget::COMMANDS)?;
        Ok(Self { engine, facts, is_sandboxed: false, standing: Vec::new() })
    }

    pub fn sandboxed(self, is_sandboxed: bool) -> Self {
        Self { is_sandboxed, ..self }
    }

    /// Decides on fresh facts.
    pub fn decide(&mut self, inputs: Vec<CommandInput>) -> Result<Verdicts> {
        let facts = &mut self.facts;
        facts.directory = queries::working_directory();
        facts.observations = queries::observe_all(self.standing.clone()).collect();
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
            if verdicts.is_empty() {
                self.standing.extend_from_slice(&step.queries);
            }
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

    /// What `hook` prints, for a host that only observes.
    pub fn answer_hook(&mut self, agent: &str, event: &[u8]) -> Result<Report> {
        let facts = HookFacts {
            platform: probe::PLATFORM,
            agent: agent.to_owned(),
            event: Document::Bytes(event.to_vec()),
            directory: queries::working_directory(),
            now_ms: probe::now_ms(),
            observations: queries::observe_all(self.standing.clone()).collect(),
        };
        let (rules, project) = (self.facts.rules.clone(), self.facts.project.clone());
        let mut hook = EmbeddedHook { facts, rules, project };
        loop {
            match self.engine.embedding(|it, store| it.call_answer_hook(store, &hook))? {
                Ok(output) => return Ok(Report::new(output)),
                Err(wanted) => hook.facts.observations.extend(queries::observe_all(wanted)),
            }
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
