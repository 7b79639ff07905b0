//! Decisions on bytes, in this process.

use std::fmt;

use crate::engine::wit::actions::{self, ActionFiles, RouteFacts, RouteObservation, RouteVerdict};
use crate::engine::wit::types::{self, Document, Runtime, Terminal};
use crate::engine::{Budget, Engine, ExportSet, Image};

/// What a policy says about a request, from least to most permissive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    /// It never runs
    Deny,
    /// It runs only after a person confirms it
    Ask,
    /// It may run
    Allow,
}

/// Whose path rules to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Platform {
    /// Paths start with `/`
    Linux,
    /// Paths start with `/`
    Macos,
    /// Paths start with a drive letter
    Windows,
}

impl Platform {
    pub(crate) fn fact(self) -> types::Platform {
        match self {
            Self::Linux => types::Platform::Linux,
            Self::Macos => types::Platform::Macos,
            Self::Windows => types::Platform::Windows,
        }
    }
}

/// Why there is no decision. It displays as a role, a position and a cause, and never quotes an
/// action document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undecided(String);

impl Undecided {
    pub(crate) fn new(cause: String) -> Self {
        Self(cause)
    }

    pub(crate) fn no_answer() -> Self {
        Self("the evaluator gave no answer".to_owned())
    }
}

impl fmt::Display for Undecided {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Undecided {}

/// The evaluator. Keep one for many decisions: the first starts it.
#[derive(Default)]
pub struct Evaluator(Option<Engine>);

impl Evaluator {
    /// One that has not started yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// What `policy` says about `request`. It reads no file and probes nothing.
    ///
    /// # Errors
    ///
    /// If either document is malformed or invalid, or the evaluator gave no answer.
    pub fn decide(
        &mut self,
        platform: Platform,
        policy: &[u8],
        request: &[u8],
    ) -> Result<Decision, Undecided> {
        let facts = RouteFacts {
            route: actions::Route::Direct,
            runtime: Runtime {
                platform: platform.fact(),
                permission_runtime: false,
                child_logging: false,
            },
            terminal: Terminal { input: false, errors: false },
            observation: RouteObservation::Read(ActionFiles {
                policy: Document::Bytes(policy.to_vec()),
                request: Document::Bytes(request.to_vec()),
            }),
        };
        let verdict = self.judge(&facts).map_err(|_| Undecided::no_answer())?;
        match verdict.decision {
            Some(actions::Decision::Deny) => Ok(Decision::Deny),
            Some(actions::Decision::Ask) => Ok(Decision::Ask),
            Some(actions::Decision::Allow) => Ok(Decision::Allow),
            None => Err(Undecided(verdict.output.err.trim_end().to_owned())),
        }
    }

    /// An instance that trapped is not put back.
    fn judge(&mut self, facts: &RouteFacts) -> anyhow::Result<RouteVerdict> {
        Image::as_data().install();
        let mut engine = self
            .0
            .take()
            .map_or_else(|| Engine::with(ExportSet::Decisions, Budget::ACTIONS), Ok)?;
        let verdict = engine.actions(|it, store| it.call_route_check(store, facts))?;
        self.0 = Some(engine);
        Ok(verdict)
    }
}

impl fmt::Debug for Evaluator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Evaluator").finish_non_exhaustive()
    }
}
