//! Running one project's checks, and finding out what of their outcome is the agent's doing.

use std::collections::BTreeSet;

use super::changed_tests::Comparison;
use super::decision::{Finding, Kind};
use super::failures::{self, Age};
use super::message;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::escape::visible;
use crate::base::path::join;
use crate::checks::paths::meet;
use crate::checks::policy::Check;
use crate::checks::verify::check_set::{CheckSet, per_check};
use crate::checks::verify::check_state::Basis;
use crate::checks::verify::edits::Edit;
use crate::checks::verify::evidence::{Evidence, Store};
use crate::checks::verify::findings::Findings;
use crate::checks::verify::hints;
use crate::checks::verify::report::Line;
use crate::checks::verify::trial::{Outcome, Trials};
use crate::checks::verify::{self, Pace};
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::io::task::apart;
use crate::wit::session::VerifyOptions;
use crate::wit::types::Style;

const MANIFESTS: &str = "package.json pyproject.toml setup.py setup.cfg Pipfile requirements.txt \
    requirements-dev.txt Gemfile cpanfile";
const MAX_MANIFEST_BYTES: u32 = 1 << 20;

/// What has changed since the base.
#[derive(Default)]
pub struct Work {
    /// Of the files that the checks depend on.
    pub edits: Vec<Edit>,
    /// Of every file and folder.
    pub all: Vec<Edit>,
    pub has_other_packages: bool,
    /// A build folder that no checkpoint holds was written to.
    pub has_other_build: bool,
    /// When the base was taken.
    pub since_ms: u64,
    /// A file or folder could not be read, so there may be other edits.
    pub is_blind: bool,
    /// The tree of the files as they are.
    pub now: String,
}

impl Work {
    /// Whether the edits are all that has changed. Only then does a trial show what failed at the base.
    pub fn is_whole(&self) -> bool {
        !(self.has_other_packages || self.has_other_build || self.is_blind)
    }
}

pub struct Case<'c> {
    pub session: &'c Session,
    pub set: &'c CheckSet,
    /// Nothing if the base is not known.
    pub work: Option<&'c Work>,
    /// What to compare the tests with: that, or else the files at the turn's first block.
    pub tests_since: Option<&'c Work>,
    /// The ids of the checks that never ran on some of the work before the base.
    pub unjudged: &'c BTreeSet<String>,
    /// The summaries of what kept checks from running at the base.
    pub obstacles: &'c BTreeSet<String>,
    /// The edits since the agent was first sent back in this turn, if it was.
    pub after_the_block: Option<&'c [Edit]>,
    /// A check that has failed on these bytes since then is not run again.
    pub began_at_ms: Option<u64>,
}

pub fn without_a_policy(error: &Error) -> Finding {
    let kind = if holds_the_agent(error) { Kind::NewFailure } else { Kind::CannotRun };
    message::cannot_run(kind, None, error)
}

/// The agent is held for what it can fix in the project. The rest goes to the user.
fn holds_the_agent(error: &Error) -> bool {
    error.kinds().any(|kind| match kind {
        // A fault of Holdshort's own must not pass for success either.
        ErrorKind::Invalid | ErrorKind::Protocol | ErrorKind::Cancelled => true,
        ErrorKind::Untrusted | ErrorKind::MissingTool | ErrorKind::Environment => false,
    })
}

impl<'c> Case<'c> {
    pub async fn findings(&self) -> Result<Vec<Finding>> {
        let Self { session, set, .. } = *self;
        let options = VerifyOptions::about_all(Style::Text);
        let pace = Pace { failures_since_ms: self.began_at_ms, ..Pace::default() };
        let (verdict, project) =
            match per_check(apart(verify::run(session, set, &options, pace)).await)? {
                Ok(ran) => ran,
                Err(error) => return Ok(vec![self.obstacle(None, &error)]),
            };
        let mut trials =
            Trials::new(session, set, project, self.tests_since.map_or(&[], |work| &work.all));
        let mut comparison = match self.tests_since {
            Some(work) => Some(apart(Comparison::of(session, set, work)).await?),
            None => None,
        };
        let mut findings = Vec::new();
        for (check, line) in set.checks().zip(verdict.lines()) {
            let (evidence, is_void) = match (&line.basis, &line.discarded) {
                (Basis::CannotRun(error), _) => {
                    findings.push(self.obstacle(Some(check), error));
                    continue;
                }
                (Basis::Evidence(evidence), _) => (evidence, false),
                (Basis::Stale { .. }, Some(run)) => (&run.evidence, run.is_its_own_doing),
                (Basis::Stale { .. }, None) => {
                    findings.push(message::unsettled(line));
                    continue;
                }
            };
            let now = self.outcome(line, evidence, is_void).await?;
            if now.evidence.failure.is_some() || is_void {
                findings.push(apart(self.failure(&mut trials, check, line, &now)).await?);
                // An old failure lets the agent stop, so it must not cover for a test that was dropped.
                if findings.last().is_some_and(|found| found.kind != Kind::OldFailure) {
                    continue;
                }
            } else if line.discarded.is_some() {
                findings.push(message::unsettled(line));
            }
            if let Some(comparison) = &mut comparison
                && let Some(changed) = apart(comparison.of_check(&mut trials, check, &now)).await?
            {
                let is_after_a_block = self.after_the_block.is_some_and(|edits| {
                    changed.files.is_empty()
                        || edits.iter().any(|edit| changed.files.contains(&edit.path))
                });
                findings.push(message::changed_tests(check, &changed, is_after_a_block));
            }
        }
        Ok(findings)
    }

    async fn outcome(&self, line: &Line, evidence: &Evidence, is_void: bool) -> Result<Outcome> {
        let findings = match &line.findings {
            Some(findings) => Some((**findings).clone()),
            None => {
                let store = Store::of(self.set);
                self.session.observe(|queries| Ok(store.findings(queries, evidence))).await?
            }
        };
        let findings = findings.unwrap_or_else(Findings::unknown);
        Ok(Outcome { evidence: evidence.clone(), findings, is_void, is_of_a_copy: false })
    }

    async fn failure(
        &self,
        trials: &mut Trials<'c>,
        check: &'c Check,
        line: &Line,
        now: &Outcome,
    ) -> Result<Finding> {
        let before = match self.work {
            Some(work) if work.is_whole() => {
                trials.outcome(check, &work.edits, now.evidence.confinement).await?
            }
            Some(work) if !work.is_blind => {
                trials.recall_until(check, &work.edits, work.since_ms).await?
            }
            _ => None,
        };
        let mut age = failures::age(now, before.as_ref());
        if age == Age::Old {
            if now.evidence.failure.is_none() {
                return Ok(message::unsettled(line));
            }
            if let Some(missing) = &now.findings.not_installed
                && self.is_a_dependency(check, missing).await?
            {
                return Ok(message::not_installed(check, line, missing));
            }
            if self.unjudged.contains(&check.id) {
                age = Age::Unknown;
            }
        }
        Ok(message::failure(self.set, self.session.platform(), check, line, now, &age))
    }

    /// A module that neither the command nor a manifest names may be one that the agent is to write.
    async fn is_a_dependency(&self, check: &Check, missing: &str) -> Result<bool> {
        let Some(library) = hints::missing_library(missing) else { return Ok(true) };
        let plain = |text: &str| text.to_ascii_lowercase().replace('_', "-");
        let is_named = |text: &str| plain(text).contains(&plain(library));
        let folders = [".", &check.cwd].map(|folder| self.set.project.path(folder));
        let in_a_manifest = |queries: &Queries<'_>| {
            let paths = folders.iter().flat_map(|folder| {
                MANIFESTS.split_whitespace().map(move |name| join(folder, name))
            });
            let files = Vec::from_iter(
                paths.filter_map(|path| queries.read(&path, MAX_MANIFEST_BYTES).ok()),
            );
            Ok(files
                .iter()
                .any(|file| is_named(&String::from_utf8_lossy(file.bytes().unwrap_or_default()))))
        };
        let is_the_runner =
            library.starts_with("pytest") || check.argv.iter().any(|word| word == library);
        Ok(is_the_runner || self.session.observe(in_a_manifest).await?)
    }

    /// For an error that keeps a check, or all of them, from running.
    fn obstacle(&self, check: Option<&Check>, error: &Error) -> Finding {
        let finding = |kind| message::cannot_run(kind, check, error);
        let Some(work) = self.work else {
            return finding(without_a_policy(error).kind);
        };
        let said = error.to_string();
        let own_paths = check.into_iter().flat_map(|check| {
            let named = check.inputs.iter().flatten().chain([&check.cwd]);
            let named = named.filter(|path| *path != "." && names(&said, path)).cloned();
            check.project_tool().into_iter().chain(named)
        });
        let own_paths = Vec::from_iter(own_paths);
        let is_involved = |edit: &Edit| {
            let is_gone = edit.change.after.is_none();
            edit.change.is_of_file() && names(&said, &visible(&edit.path))
                || own_paths.iter().any(|own| *own == edit.path || is_gone && meet(own, &edit.path))
        };
        let may_be_a_package = error.kinds().all(|kind| kind != ErrorKind::Environment);
        // No edit shows what a toolchain's own command trips over, or what was done to the repository.
        let is_of_git = check.is_none() && said.contains("git") && !work.is_blind;
        let is_unexplained = holds_the_agent(error)
            && (said.starts_with("versions: ") || is_of_git)
            && !self.obstacles.contains(&finding(Kind::CannotRun).summary);
        let is_the_agents = work.all.iter().any(is_involved)
            || work.has_other_packages && may_be_a_package
            || is_unexplained;
        finding(if is_the_agents { Kind::NewFailure } else { Kind::CannotRun })
    }
}

/// Whether the path stands in the text, and not just as a part of a longer name.
fn names(text: &str, path: &str) -> bool {
    let goes_on = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    text.match_indices(path).any(|(start, _)| {
        let (before, after) = (text.get(..start), text.get(start + path.len()..));
        !before.is_some_and(|before| before.ends_with(goes_on))
            && !after.is_some_and(|after| after.starts_with(goes_on))
    })
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_path_is_not_named_by_a_longer_name() {
        let texts = ["web: gone", "cobweb: gone", "webs: gone", "web-ui: gone"];
        assert_eq!(texts.map(|text| names(text, "web")), [true, false, false, false]);
    }
}
