//! `holdshort --wrap` and `holdshort --confine`, which agents call in place of a shell.

use std::env;

use anyhow::Result;

use crate::engine::wit::hooks::{WrapperAction, WrapperFacts, WrapperStep};
use crate::engine::{Budget, Engine, ExportSet};
use crate::observe::{probe, queries};
use crate::report::Report;
use crate::state;

/// What to run, or why nothing is. Without an answer from the evaluator, nothing runs.
pub fn decide(arguments: Vec<String>) -> Result<Result<WrapperAction, Report>> {
    let mut engine = Engine::with(ExportSet::Hooks, Budget::COMMANDS)?;
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut facts = WrapperFacts {
        platform: probe::PLATFORM,
        arguments,
        directory: queries::working_directory(),
        has_odd_variables: env::vars_os()
            .any(|(name, _)| !name.as_encoded_bytes().iter().all(is_plain)),
        observations: Vec::new(),
    };
    loop {
        match engine.hooks(|hooks, store| hooks.call_wrap(store, &facts))? {
            WrapperStep::Observe(wanted) => facts.observations.extend(queries::observe_all(wanted)),
            WrapperStep::Refuse(output) => return Ok(Err(Report::new(output))),
            WrapperStep::Run(wrapped) => {
                let _ = wrapped.used.as_ref().map(state::log);
                return Ok(Ok(wrapped.action));
            }
        }
    }
}
