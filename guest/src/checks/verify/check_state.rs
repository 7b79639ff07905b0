//! What is known of one check on the present bytes.

use serde::{Deserialize, Serialize};

use super::check_set::CheckSet;
use super::evidence::{Evidence, OUTPUT, Store};
use super::ignored::UNKNOWN;
use super::project_state::{PreparedCheck, ProjectState};
use super::stale::{self, Stale};
use crate::base::escape::visible;
use crate::checks::policy::Policy;
use crate::io::queries::Queries;
use crate::json::words;

/// The end of a failed check's output that is always shown.
const SHOWN_LINES: usize = 40;
const SHOWN_BYTES: usize = 8 << 10;

words!(
    /// A verdict is the greatest state among its checks.
    pub enum State {
        Passed = "passed",
        Stale = "stale",
        Failed = "failed",
    }
);

#[derive(Clone, Serialize, Deserialize)]
pub struct CheckState {
    /// The evidence for its key, or why there is none.
    pub evidence: Result<Evidence, Stale>,
    /// This very command ran it.
    pub ran: bool,
    /// To show, and safe to.
    pub output: Option<String>,
}

/// How much of a check's output to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    Nothing,
    EndIfFailed,
    All,
}

impl CheckState {
    pub fn state(&self) -> State {
        match &self.evidence {
            Ok(Evidence { failure: None, .. }) => State::Passed,
            Ok(Evidence { failure: Some(_), .. }) => State::Failed,
            Err(_) => State::Stale,
        }
    }
}

/// Why evidence is too old or too new to count.
pub fn expiry(policy: &Policy, evidence: &Evidence, now_ms: u64) -> Option<&'static str> {
    let max_age_ms = policy.max_age_ms?;
    match now_ms.checked_sub(evidence.started_at_ms) {
        None => Some("its run lies in the future"),
        Some(age) => (age > max_age_ms).then_some("its run is older than max_age_ms"),
    }
}

/// Reads the store for a set.
pub struct Reader<'r> {
    pub set: &'r CheckSet,
    pub store: &'r Store<'r>,
    pub now_ms: u64,
    /// The files that have CRLF in the working tree alone, where that was asked.
    pub crlf: &'r [String],
}

impl Reader<'_> {
    /// The evidence for a check's key, if it still counts.
    pub fn current(&self, queries: &Queries<'_>, prepared: &PreparedCheck<'_>) -> Option<Evidence> {
        self.stored(queries, prepared).filter(|evidence| self.flaw(prepared, evidence).is_none())
    }

    fn stored(&self, queries: &Queries<'_>, prepared: &PreparedCheck<'_>) -> Option<Evidence> {
        self.store.evidence(queries, &prepared.key).filter(|_| prepared.key.ignored != UNKNOWN)
    }

    fn flaw(&self, prepared: &PreparedCheck<'_>, evidence: &Evidence) -> Option<&'static str> {
        if evidence.confinement < self.set.least_level(Some(prepared.check)) {
            return Some("its run was confined below confine.level");
        }
        expiry(&self.set.policy, evidence, self.now_ms)
    }

    pub fn finding(
        &self,
        queries: &Queries<'_>,
        view: &ProjectState<'_>,
        prepared: &PreparedCheck<'_>,
        shown: Shown,
    ) -> CheckState {
        let evidence = match queries.settled(|| self.stored(queries, prepared)) {
            Some(Some(found)) => {
                self.flaw(prepared, &found).map(Stale::from).map_or(Ok(found), Err)
            }
            Some(None) => Err(stale::explain(self, queries, view, prepared)),
            None => Err("".into()),
        };
        let output = evidence.as_ref().ok().filter(|it| shown.wants(it)).and_then(|evidence| {
            let kept = self.store.bytes(queries, OUTPUT, evidence.output.as_ref()?)?;
            shown.excerpt(evidence, kept)
        });
        CheckState { evidence, ran: false, output }
    }
}

impl Shown {
    fn wants(self, evidence: &Evidence) -> bool {
        self == Self::All || self == Self::EndIfFailed && evidence.failure.is_some()
    }

    /// `tail` is the end of the run's output.
    pub fn excerpt(self, evidence: &Evidence, tail: &[u8]) -> Option<String> {
        if !self.wants(evidence) || tail.is_empty() {
            return None;
        }
        let (bytes, lines) =
            if self == Self::All { (usize::MAX, usize::MAX) } else { (SHOWN_BYTES, SHOWN_LINES) };
        let end = tail.get(tail.len().saturating_sub(bytes)..).unwrap_or_default();
        let text = String::from_utf8_lossy(end);
        let skipped = text.lines().count().saturating_sub(lines);
        let is_cut = skipped > 0 || evidence.output_bytes > end.len() as u64;
        let lines = text.lines().skip(skipped);
        let lines = lines.map(|line| format!("{}\n", visible(&line.replace('\t', "    "))));
        Some(is_cut.then(|| "[…]\n".to_owned()).into_iter().chain(lines).collect())
    }
}
