//! An agent's own command rules, translated for a project's first rules file.

use crate::base::error::Result;
use crate::wit::commands::CommandDecision as Decision;

/// One of an agent's own rules, in our terms.
pub struct Import {
    /// `defer` where it could not be told.
    pub decision: Decision,
    pub original: String,
    pub patterns: Vec<String>,
    /// An entry of `paths.secret`, for a rule about reading files.
    pub secret: Option<String>,
    pub reason: Option<String>,
    /// Why the patterns do not mean exactly what it did.
    pub difference: Option<&'static str>,
}

/// A file of an agent's, and its rules or why they could not be read.
pub type Source = (String, Result<Vec<Import>>);

impl Import {
    pub fn left_out(decision: Decision, original: &str, why: &'static str) -> Self {
        Self { difference: Some(why), ..Self::new(decision, original) }
    }

    /// With nothing carried, and nothing to remark on.
    pub fn new(decision: Decision, original: &str) -> Self {
        let original = original.to_owned();
        Self {
            decision,
            original,
            patterns: Vec::new(),
            secret: None,
            reason: None,
            difference: None,
        }
    }

    pub fn is_carried(&self) -> bool {
        !self.patterns.is_empty() || self.secret.is_some()
    }
}
