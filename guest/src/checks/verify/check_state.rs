//! What is known of one check on the present bytes, and if it has no evidence, why not.

use std::rc::Rc;

use super::check_set::{CheckSet, PerCheck};
use super::evidence::{Evidence, LISTINGS, LastRun, OUTPUT, Store};
use super::findings::{self, Findings};
use super::ignored::{self, CLEAN, UNKNOWN};
use super::project_state::{Drift, PreparedCheck};
use crate::base::error::Error;
use crate::base::escape::without_colours;
use crate::base::summary::shortened;
use crate::checks::confine::Level;
use crate::checks::listing::items;
use crate::checks::policy::{Check, Policy};
use crate::io::queries::Queries;
use crate::json::words;
use crate::wit::snapshots::InputSnapshot;

const CONVERTED: &str = "no run counts for such a commit, so leave those files out of the check's \
    `inputs`, or commit them as they are to be checked out and mark them `-text -filter -ident` in \
    .gitattributes";
const CRLF: &str = "git hides that difference, so delete those files and check them out again \
    before you verify";
const MODES: &str = "git may hide that difference, so first make the modes agree, with `chmod` or \
    `git update-index --chmod`";

words!(
    /// A verdict is the greatest state among its required checks.
    pub enum State {
        Passed = "passed",
        Stale = "stale",
        CannotRun = "cannot-run",
        Failed = "failed",
    }
);

#[derive(Clone)]
pub struct CheckState {
    pub basis: Basis,
    /// This very command ran it.
    pub ran: bool,
    /// To show, and safe to.
    pub output: Option<String>,
    /// Of a failure, or of a run that this command made.
    pub findings: Option<Rc<Findings>>,
    pub discarded: Option<Discarded>,
}

/// A run that this command made, and that is no evidence for the present bytes.
#[derive(Clone)]
pub struct Discarded {
    pub evidence: Evidence,
    /// The check itself wrote to its inputs.
    pub is_its_own_doing: bool,
}

/// The evidence for a check's key, or why there is none.
#[derive(Clone)]
pub enum Basis {
    Evidence(Evidence),
    Stale {
        reason: String,
        /// What would help, if running the check would not.
        fix: Option<String>,
    },
    CannotRun(Error),
}

/// How much of a check's output to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    Nothing,
    ExcerptIfFailed,
    All,
}

impl CheckState {
    pub fn is_stale(&self) -> bool {
        self.basis.state() == State::Stale
    }

    /// For a run whose evidence went stale while other checks ran.
    pub fn overtaken_by(&self, stale: Basis) -> Self {
        let evidence = self.basis.evidence().cloned();
        let discarded = evidence.map(|evidence| Discarded { evidence, is_its_own_doing: false });
        Self { basis: stale, discarded, ..self.clone() }
    }
}

impl From<Basis> for CheckState {
    fn from(basis: Basis) -> Self {
        Self { basis, ran: false, output: None, findings: None, discarded: None }
    }
}

impl Basis {
    pub fn stale(reason: impl Into<String>) -> Self {
        Self::Stale { reason: reason.into(), fix: None }
    }

    pub fn state(&self) -> State {
        match self {
            Self::Evidence(Evidence { failure: None, .. }) => State::Passed,
            Self::Evidence(Evidence { failure: Some(_), .. }) => State::Failed,
            Self::Stale { .. } => State::Stale,
            Self::CannotRun(_) => State::CannotRun,
        }
    }

    pub fn evidence(&self) -> Option<&Evidence> {
        if let Self::Evidence(evidence) = self { Some(evidence) } else { None }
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

/// Reads the checks' states from the store.
pub struct Reader<'r> {
    pub set: &'r CheckSet,
    pub snapshot: &'r InputSnapshot,
    pub now_ms: u64,
    /// The files that have CRLF in the working tree alone, where that was asked.
    pub crlf: &'r [String],
}

impl Reader<'_> {
    /// The evidence for a check's key, if it still counts.
    pub fn current(&self, queries: &Queries<'_>, prepared: &PreparedCheck<'_>) -> Option<Evidence> {
        self.stored(queries, prepared)
            .filter(|evidence| self.flaw(prepared.check, evidence).is_none())
    }

    pub fn state(
        &self,
        queries: &Queries<'_>,
        prepared: &PerCheck<PreparedCheck<'_>>,
        shown: Shown,
    ) -> CheckState {
        let basis = match prepared {
            Ok(prepared) => self.basis(queries, prepared),
            Err(error) => Basis::CannotRun(error.clone()),
        };
        let failure = basis.evidence().filter(|evidence| evidence.failure.is_some());
        let findings = failure.and_then(|evidence| self.store().findings(queries, evidence));
        let output =
            basis.evidence().filter(|evidence| shown.wants(evidence)).and_then(|evidence| {
                let kept = self.store().bytes(queries, OUTPUT, evidence.output.as_ref()?)?;
                // An older release kept the colour codes.
                let kept = without_colours(&String::from_utf8_lossy(kept));
                shown.of(evidence, findings.as_ref().unwrap_or(&Findings::default()), &kept)
            });
        CheckState { basis, ran: false, output, findings: findings.map(Rc::new), discarded: None }
    }

    fn store(&self) -> Store<'_> {
        Store::of(self.set)
    }

    fn basis(&self, queries: &Queries<'_>, prepared: &PreparedCheck<'_>) -> Basis {
        match queries.settled(|| self.stored(queries, prepared)) {
            Some(Some(evidence)) => match self.flaw(prepared.check, &evidence) {
                Some(flaw) => Basis::stale(flaw),
                None => Basis::Evidence(evidence),
            },
            Some(None) => self.why_stale(queries, prepared),
            // The store has not answered yet, and most checks will need no explanation.
            None => Basis::stale(""),
        }
    }

    fn stored(&self, queries: &Queries<'_>, prepared: &PreparedCheck<'_>) -> Option<Evidence> {
        self.store().evidence(queries, &prepared.key).filter(|_| prepared.key.ignored != UNKNOWN)
    }

    fn flaw(&self, check: &Check, evidence: &Evidence) -> Option<&'static str> {
        if evidence.confinement < self.set.least_level(Some(check)) {
            return Some("its run was confined below confine.level");
        }
        expiry(&self.set.policy, evidence, self.now_ms)
    }

    /// Compares the check's key with that of its last run.
    fn why_stale(&self, queries: &Queries<'_>, prepared: &PreparedCheck<'_>) -> Basis {
        let PreparedCheck { check, key, .. } = prepared;
        if let Some(stale) = self.set.commit.as_ref().and_then(|_| self.converted(check)) {
            return stale;
        }
        if let Some(folder) = self.snapshot.crowded.as_ref().filter(|_| !self.set.clean) {
            return Basis::stale(ignored::too_many(folder));
        }
        let Some(last) = self.store().last_run(queries, &check.id) else {
            return Basis::stale("it has not run here yet");
        };
        let mut phrases = Vec::new();
        let mut fix = None;
        if last.key.inputs != key.inputs {
            if let Some(before) = self.store().bytes(queries, LISTINGS, &last.listing) {
                (phrases, fix) = self.changed_inputs(check, before);
            }
            if phrases.is_empty() {
                phrases.push("its inputs changed".to_owned());
            }
        }
        phrases.extend(last.key.differences(key).map(str::to_owned));
        if last.key.ignored != key.ignored {
            let seen =
                last.ignored.as_ref().and_then(|name| self.store().bytes(queries, LISTINGS, name));
            if last.key.ignored.is_empty() {
                phrases
                    .push("an older release ran it, and did not look at ignored files".to_owned());
            } else if self.set.clean {
                if phrases.is_empty() {
                    return self.not_clean(queries, &last, seen);
                }
            } else if last.key.ignored == CLEAN {
                phrases.push("it last ran without the ignored files".to_owned());
            } else {
                let drift = seen
                    .map(|seen| Drift::of_ignored(self.set, check, seen, &self.snapshot.ignored));
                let drift = drift.filter(|drift| !drift.is_empty());
                phrases.extend(drift.unwrap_or_else(|| vec!["an ignored file changed".to_owned()]));
            }
        }
        if phrases.is_empty() {
            phrases.push("its evidence is gone or damaged".to_owned());
        }
        Basis::Stale { reason: phrases.join("; "), fix: fix.map(str::to_owned) }
    }

    /// How the inputs differ from the listing `before`, and the fix if git hides the difference.
    fn changed_inputs(&self, check: &Check, before: &[u8]) -> (Vec<String>, Option<&'static str>) {
        let mut drift = Drift::between(check.coverage(), before, &self.snapshot.listing);
        drift.rewritten.clear();
        let is_crlf = |path: &mut &str| self.crlf.iter().any(|crlf| crlf == path);
        let crlf = Vec::from_iter(drift.changed.extract_if(.., is_crlf));
        let mut phrases = drift.phrases();
        if crlf.is_empty() {
            return (
                phrases,
                (self.set.commit.is_some() && !drift.modes.is_empty()).then_some(MODES),
            );
        }
        phrases
            .push(format!("{} has CRLF line endings only in the working tree", shortened(&crlf)));
        (phrases, Some(CRLF))
    }

    /// A commit's file has no digest if a checkout might write other bytes.
    fn converted(&self, check: &Check) -> Option<Basis> {
        let covers = check.coverage();
        let unread = items(&self.snapshot.listing).filter(|item| !item.is_read());
        let unread = unread.filter(|item| item.is_file() || item.is_link()).map(|item| item.path);
        let paths = Vec::from_iter(unread.filter(|path| covers(path)));
        (!paths.is_empty()).then(|| Basis::Stale {
            reason: format!(
                "a checkout may convert {}, through line endings, a filter or core.symlinks",
                shortened(&paths)
            ),
            fix: Some(CONVERTED.to_owned()),
        })
    }

    fn not_clean(&self, queries: &Queries<'_>, last: &LastRun, seen: Option<&[u8]>) -> Basis {
        let names =
            seen.and_then(ignored::names).map(|names| format!(": {names}")).unwrap_or_default();
        let evidence = self.store().evidence(queries, &last.key);
        let cannot_hide = evidence.is_some_and(|evidence| evidence.confinement < Level::Isolated);
        Basis::Stale {
            reason: format!("its run could see ignored files that a clone lacks{names}"),
            fix: cannot_hide.then(|| {
                format!(
                    "below `isolated`, `holdshort verify --clean` cannot hide them, so {}",
                    ignored::WAY_OUT
                )
            }),
        }
    }
}

impl Shown {
    fn wants(self, evidence: &Evidence) -> bool {
        self == Self::All || self == Self::ExcerptIfFailed && evidence.failure.is_some()
    }

    /// `kept` is the run's output.
    pub fn of(self, evidence: &Evidence, findings: &Findings, kept: &str) -> Option<String> {
        (self.wants(evidence) && !kept.is_empty()).then(|| match self {
            Self::All => findings::shown(kept),
            Self::Nothing | Self::ExcerptIfFailed => findings.excerpt(kept),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_outranks_a_check_that_cannot_run_and_that_outranks_the_rest() {
        assert!([State::Passed, State::Stale, State::CannotRun, State::Failed].is_sorted());
    }
}
