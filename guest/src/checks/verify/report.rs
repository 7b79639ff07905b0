//! The answer of `verify` and `status`: a line for each check, and one verdict.

use std::fmt::Write;

use serde::Serialize;

use super::check_set::CheckSet;
use super::check_state::{CheckState, State};
use super::evidence::{Evidence, Lost};
use crate::base::error::Error;
use crate::base::escape::visible;
use crate::base::summary::{counted, duration};
use crate::checks::confine::{self, Level};
use crate::checks::policy::Check;
use crate::json::{self, Keyword};
use crate::wit::session::VerifyOptions;
use crate::wit::types::{Output, Style};

#[derive(Serialize)]
pub struct Verdict {
    format_version: u8,
    kind: &'static str,
    pub state: State,
    /// The object id of `--commit`.
    commit: Option<String>,
    /// Who vouches, if the evidence is an attestation.
    signer: Option<String>,
    pub checks: Vec<Line>,
    #[serde(skip)]
    lost: Lost,
    /// What was closed to the checks that failed.
    #[serde(skip)]
    closed: Option<String>,
    #[serde(skip)]
    clean: bool,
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
    #[serde(skip)]
    evidence: Option<Evidence>,
    /// What would help, if a run would not.
    #[serde(skip)]
    fix: Option<String>,
}

impl Verdict {
    /// `findings` has one for each of the set's checks.
    pub fn of(set: &CheckSet, options: &VerifyOptions, findings: Vec<CheckState>) -> Self {
        let unknown =
            CheckState { evidence: Err("it was not observed".into()), ran: false, output: None };
        let findings = findings.into_iter().chain(std::iter::repeat(unknown));
        let checks = set.checks().map(|(_, check)| check);
        let verdict = Self::new(options, set.commit.clone(), checks.zip(findings).collect());
        let failed = verdict.checks.iter().filter(|it| it.state == State::Failed);
        let level = failed.clone().filter_map(|it| it.confinement).max();
        let commands = set.checks().filter(|(_, check)| failed.clone().any(|it| it.id == check.id));
        let said =
            commands.flat_map(|it| &it.1.argv).chain(failed.clone().flat_map(|it| &it.output));
        let closed = level.and_then(|it| confine::closed(&set.policy.confine, it, said));
        Self { closed, ..verdict }
    }

    pub fn new(
        options: &VerifyOptions,
        commit: Option<String>,
        findings: Vec<(&Check, CheckState)>,
    ) -> Self {
        let lines = findings.into_iter().map(|(check, finding)| {
            let evidence = finding.evidence.as_ref();
            Line {
                id: check.id.clone(),
                state: finding.state(),
                required: check.required || !options.ids.is_empty(),
                reason: evidence
                    .map_or_else(|why| Some(why.reason.clone()), |it| it.failure.clone()),
                ran: finding.ran,
                confinement: evidence.ok().map(|it| it.confinement),
                started_at_ms: evidence.ok().map(|it| it.started_at_ms),
                duration_ms: evidence.ok().map(|it| it.duration_ms),
                evidence: evidence.ok().cloned(),
                fix: evidence.err().and_then(|why| why.fix.clone()),
                output: finding.output,
            }
        });
        let checks = Vec::from_iter(lines);
        let state = checks.iter().filter(|it| it.required).map(|it| it.state).max();
        Self {
            closed: None,
            clean: options.clean,
            format_version: 1,
            kind: "check-status",
            state: state.unwrap_or(State::Stale),
            commit,
            signer: None,
            checks,
            lost: None,
        }
    }

    pub fn having_lost(self, lost: Lost) -> Self {
        Self { lost, ..self }
    }

    pub fn signed_by(self, signer: &str) -> Self {
        Self { signer: Some(signer.to_owned()), ..self }
    }

    pub fn require_pass(&self) -> Result<(), Error> {
        let Some(line) = self.checks.iter().find(|it| it.required && it.state != State::Passed)
        else {
            return Ok(());
        };
        let subject = format!("{} is {}", line.id, line.state.word());
        let fix = line
            .fix
            .as_deref()
            .unwrap_or("only a pass is signed, so run `holdshort verify --clean` first");
        Err(Error::new(subject, line.reason.as_deref().unwrap_or_default(), fix))
    }

    pub fn passes(&self) -> impl Iterator<Item = (&str, &Evidence)> {
        let passed = self.checks.iter().filter(|line| line.state == State::Passed);
        passed.filter_map(|line| Some((line.id.as_str(), line.evidence.as_ref()?)))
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
        text.extend(self.closed.iter().map(|closed| format!("\nnote: {closed}\n")));
        let _ = writeln!(text, "\n{}", self.sentence());
        text
    }

    fn sentence(&self) -> String {
        let alike = self.checks.iter().filter(|it| it.required && it.state == self.state);
        let checks = counted(alike.clone().count(), "check");
        let (bytes, fix) = match &self.commit {
            Some(id) => (
                format!("commit {}", id.get(..12).unwrap_or(id)),
                "Run `holdshort verify --clean` while the working tree holds exactly that commit.",
            ),
            None if self.clean => {
                ("these bytes, without ignored files".to_owned(), "Run `holdshort verify --clean`.")
            }
            None => ("these bytes".to_owned(), "Run `holdshort verify`."),
        };
        let (signed, fix) = match &self.signer {
            Some(who) => (format!(", as {} signed", visible(who)), "Verify and attest them."),
            None => (String::new(), fix),
        };
        match self.state {
            State::Passed => format!("Passed: {checks} passed on {bytes}{signed}."),
            State::Failed => format!("Failed: {checks} failed on {bytes}."),
            State::Stale => match alike.clone().find_map(|line| line.fix.as_ref()) {
                Some(fix) => format!("Stale: no evidence for {checks} on {bytes}; {fix}."),
                None => format!("Stale: no evidence for {checks} on {bytes}. {fix}"),
            },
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
