//! From a policy's and a request's bytes to a decision.

use super::documents::{self, Action};
use crate::document::kind::Kind;
use crate::json::{Keyword, Rejection};
use crate::wit::actions::{ActionFiles, Decision};
use crate::wit::types::Platform;

pub struct Judgement {
    pub action: Action,
    pub decision: Decision,
}

/// A document that is unavailable or invalid.
pub struct RejectedFile {
    pub kind: Kind,
    pub rejection: Rejection,
}

impl RejectedFile {
    /// One line of fixed words for stderr. `entry` is the index of the catalog entry, if any.
    pub fn line(&self, entry: Option<usize>) -> String {
        let entry = entry.map(|index| format!(" of entry {}", index + 1)).unwrap_or_default();
        format!("{}{entry}: {}\n", self.kind.word(), self.rejection.first())
    }
}

/// The request is judged first, and the first fault wins.
pub fn judge(platform: Platform, files: &ActionFiles) -> Result<Judgement, RejectedFile> {
    let action = Kind::Request
        .read(&files.request, |root| documents::request(root, platform))
        .map_err(|rejection| RejectedFile { kind: Kind::Request, rejection })?;
    let policy = Kind::Policy
        .read(&files.policy, |root| documents::policy(root, platform))
        .map_err(|rejection| RejectedFile { kind: Kind::Policy, rejection })?;
    Ok(Judgement { decision: policy.decide(&action), action })
}

/// A revision binding needs both files available, though not valid.
pub fn bindable(files: &ActionFiles) -> Result<(), RejectedFile> {
    for (kind, document) in [(Kind::Request, &files.request), (Kind::Policy, &files.policy)] {
        kind.read(document, |_| Some(())).map_err(|rejection| RejectedFile { kind, rejection })?;
    }
    Ok(())
}

/// Whether a later read leaves the binding live. A failed read does not.
pub fn still_bound(bound: &ActionFiles, later: &ActionFiles) -> bool {
    bound.policy.same_bytes(&later.policy) && bound.request.same_bytes(&later.request)
}
