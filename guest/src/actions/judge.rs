//! From a policy's and a request's bytes to a decision.

use super::LIMITS;
use super::documents::{self, Action};
use crate::json::{self, Rejection, Word, words};
use crate::wit::actions::{ActionFiles, Decision};
use crate::wit::types::Platform;

words!(
    pub enum Role {
        Request = "request",
        Policy = "policy",
        Catalog = "catalog",
    }
);

pub struct Judgement {
    pub action: Action,
    pub decision: Decision,
}

/// A document that is unavailable or invalid.
pub struct Flaw {
    pub role: Role,
    pub rejection: Rejection,
}

impl Flaw {
    /// One line of fixed words for stderr. `entry` is the index of the catalog entry, if any.
    pub fn line(&self, entry: Option<usize>) -> String {
        let entry = entry.map(|index| format!(" of entry {}", index + 1)).unwrap_or_default();
        format!("{}{entry}: {}\n", self.role.word(), self.rejection.first())
    }
}

/// The request is judged first, and the first fault wins.
pub fn judge(platform: Platform, files: &ActionFiles) -> Result<Judgement, Flaw> {
    let action = json::read(&files.request, LIMITS, |root| documents::request(root, platform))
        .map_err(|rejection| Flaw { role: Role::Request, rejection })?;
    let policy = json::read(&files.policy, LIMITS, |root| documents::policy(root, platform))
        .map_err(|rejection| Flaw { role: Role::Policy, rejection })?;
    Ok(Judgement { decision: policy.decide(&action), action })
}

/// A revision binding needs both files available, though not valid.
pub fn bindable(files: &ActionFiles) -> Result<(), Flaw> {
    for (role, document) in [(Role::Request, &files.request), (Role::Policy, &files.policy)] {
        json::read(document, LIMITS, |_| Some(())).map_err(|rejection| Flaw { role, rejection })?;
    }
    Ok(())
}

/// Whether a later read leaves the binding live. A failed read does not.
pub fn still_bound(bound: &ActionFiles, later: &ActionFiles) -> bool {
    bound.policy.same_bytes(&later.policy) && bound.request.same_bytes(&later.request)
}
