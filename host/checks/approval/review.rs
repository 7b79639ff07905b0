//! `checks prepare`, and the facts of a review.

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::Engine;
use crate::engine::wit::gate::{ReviewFacts, ToolState};
use crate::engine::wit::types::{ReadFailure, Style};
use crate::observe::{probe, tool};
use crate::project::{self, Project, UNREAD, answer};
use crate::report::Report;

/// What a review is of: a project, its settings, and the digests that they must have.
pub struct Subject {
    pub project: Project,
    /// Relative to the target. Nothing means the default.
    pub settings: Option<String>,
    pub expect_policy: Option<String>,
    pub expect_settings: Option<String>,
}

pub fn prepare(subject: &Subject, style: Style) -> Report {
    answer(|engine| {
        let facts = subject.observe(engine, tool::this_executable(), &Cancel::new())?;
        engine.gate(|it, store| it.call_prepare(store, &facts, style))
    })
}

impl Subject {
    pub fn observe(
        &self,
        engine: &mut Engine,
        executor: ToolState,
        cancel: &Cancel,
    ) -> Result<ReviewFacts> {
        let mut facts = ReviewFacts { executor, ..self.observe_documents(engine, cancel)? };
        while !cancel.is_cancelled()
            && let Some(wanted) = engine.gate(|it, store| {
                it.call_next_tool(store, probe::PLATFORM, &facts.settings, &facts.tools)
            })?
        {
            facts.tools.push(tool::probe(wanted));
        }
        Ok(facts)
    }

    /// All but the programs.
    pub fn observe_documents(&self, engine: &mut Engine, cancel: &Cancel) -> Result<ReviewFacts> {
        let target = &self.project.target;
        let wanted =
            engine.gate(|it, store| it.call_locate_settings(store, self.settings.as_deref()))?;
        Ok(ReviewFacts {
            plan: self.project.observe(engine, cancel)?.plan,
            settings_path: self.settings.clone(),
            settings: wanted.map_or(UNREAD, |wanted| project::read(target, wanted).content),
            target: tool::canonical(target).unwrap_or_default(),
            runtime: probe::runtime(),
            architecture: std::env::consts::ARCH.to_owned(),
            executor: ToolState::Unread(ReadFailure::Other),
            tools: Vec::new(),
            expect_policy: self.expect_policy.clone(),
            expect_settings: self.expect_settings.clone(),
        })
    }
}
