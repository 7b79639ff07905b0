//! The answer of `verify` and `status`: a line for each check, and one verdict.

use std::fmt::Write;

use serde::Serialize;

use super::evidence::Lost;
use super::finding::{Finding, State};
use super::job::Job;
use crate::checks::confine::Level;
use crate::escape::visible;
use crate::json::{self, Word};
use crate::summary::{counted, duration};
use crate::wit::types::{Output, Style};
use crate::wit::verification::Question;

#[derive(Serialize)]
pub struct Verdict {
    format_version: u8,
    kind: &'static str,
    pub state: State,
    /// The object id of `--commit`.
    commit: Option<String>,
    pub checks: Vec<Line>,
    #[serde(skip)]
    lost: Lost,
}

#[derive(Serialize)]
pub struct Line {
    pub id: String,
    pub state: State,
    /// It counts in the verdict: the policy requires it, or the user named it.
    pub required: bool,
    /// Why it failed or is stale.
    pub reason: Option<String>,
    ran: bool,
    confinement: Option<Level>,
    started_at_ms: Option<u64>,
    duration_ms: Option<u64>,
    pub output: Option<String>,
}

impl Verdict {
    /// `findings` has one for each of the job's checks.
    pub fn new(job: &Job, question: &Question, findings: Vec<Finding>, lost: Lost) -> Self {
        let lines = job.checks().zip(findings).map(|((_, check), finding)| {
            let evidence = finding.evidence.as_ref();
            Line {
                id: check.id.clone(),
                state: finding.state(),
                required: check.required || !question.ids.is_empty(),
                reason: evidence.map_or_else(|why| Some(why.clone()), |it| it.failure.clone()),
                ran: finding.ran,
                confinement: evidence.ok().map(|it| it.confinement),
                started_at_ms: evidence.ok().map(|it| it.started_at_ms),
                duration_ms: evidence.ok().map(|it| it.duration_ms),
                output: finding.output,
            }
        });
        let checks = Vec::from_iter(lines);
        let state = checks.iter().filter(|it| it.required).map(|it| it.state).max();
        Self {
            format_version: 1,
            kind: "check-status",
            state: state.filter(|_| checks.len() == job.checks().count()).unwrap_or(State::Stale),
            commit: job.commit.clone(),
            checks,
            lost,
        }
    }

    pub fn output(&self, style: Style) -> Output {
        let status = match self.state {
            State::Passed => 0,
            State::Failed => 1,
            State::Stale => 3,
        };
        let out = if style == Style::Json { json::pretty(self) } else { self.text() };
        let lost =
            self.lost.iter().map(|why| format!("warning: nothing was kept: {}\n", visible(why)));
        Output { out, err: lost.collect(), status }
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for Line { id, output, .. } in &self.checks {
            text.extend(output.iter().map(|output| format!("--- {id}\n{output}\n")));
        }
        let width = self.checks.iter().map(|line| line.id.len()).max().unwrap_or_default();
        for line in &self.checks {
            let (state, id, details) = (line.state.word(), &line.id, line.details());
            let _ = writeln!(text, "{state:<8} {id:<width$}  {}", visible(&details));
        }
        let _ = writeln!(text, "\n{}", self.sentence());
        text
    }

    fn sentence(&self) -> String {
        let alike = self.checks.iter().filter(|it| it.required && it.state == self.state);
        let checks = counted(alike.count(), "check");
        let (bytes, fix) = match &self.commit {
            Some(id) => (
                format!("commit {}", id.get(..12).unwrap_or(id)),
                "Run `holdshort verify` while the working tree holds exactly that commit.",
            ),
            None => ("these bytes".to_owned(), "Run `holdshort verify`."),
        };
        match self.state {
            State::Passed => format!("Passed: {checks} passed on {bytes}."),
            State::Failed => format!("Failed: {checks} failed on {bytes}."),
            State::Stale => format!("Stale: no evidence for {checks} on {bytes}. {fix}"),
        }
    }
}

impl Line {
    fn details(&self) -> String {
        let confinement = self.confinement.map(|level| match level {
            Level::None => "unconfined",
            Level::Restricted | Level::Isolated => level.word(),
        });
        let details = [
            self.reason.clone(),
            self.duration_ms.map(duration),
            confinement.map(str::to_owned),
            (!self.ran && self.state != State::Stale).then(|| "from an earlier run".to_owned()),
            (!self.required).then(|| "optional".to_owned()),
        ];
        Vec::from_iter(details.into_iter().flatten()).join(", ")
    }
}
