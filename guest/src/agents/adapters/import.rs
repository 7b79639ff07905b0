//! An agent's own command rules, translated for a project's first rules file.

use crate::base::error::Result;
use crate::wit::commands::CommandDecision as Decision;

/// One of an agent's own rules, in our terms.
pub struct Import {
    /// `defer` where it could not be told.
    pub decision: Decision,
    pub original: String,
    /// None if it is left out.
    pub patterns: Vec<String>,
    pub reason: Option<String>,
    /// Why the patterns do not mean exactly what it did.
    pub difference: Option<&'static str>,
}

/// A file of an agent's, and its rules or why they could not be read.
pub type Source = (String, Result<Vec<Import>>);

impl Import {
    pub fn left_out(decision: Decision, original: &str, why: &'static str) -> Self {
        let (original, difference) = (original.to_owned(), Some(why));
        Self { decision, original, patterns: Vec::new(), reason: None, difference }
    }
}
