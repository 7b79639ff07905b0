//! The answer of `verify` and `status`: a line for each check, and one verdict.

use std::fmt::Write;
use std::rc::Rc;

use serde::Serialize;

use super::check_set::CheckSet;
use super::check_state::{Basis, CheckState, Discarded, State};
use super::evidence::{Evidence, SaveError};
use super::findings::{Findings, GAP};
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::summary::{counted, duration};
use crate::checks::confine::Level;
use crate::checks::policy::Check;
use crate::checks::results::Counts;
use crate::json::{self, Keyword};
use crate::wit::session::VerifyOptions;
use crate::wit::types::{Output, Style};

/// The column of states is at least as wide as in the line `running  ID`.
const STATE_WIDTH: usize = 8;
const MAX_FAILING: usize = 1_000;

#[derive(Serialize)]
pub struct Verdict {
    format_version: u8,
    kind: &'static str,
    pub state: State,
    /// The object id of `--commit`.
    commit: Option<String>,
    /// Who vouches, if the evidence is an attestation.
    signer: Option<String>,
    checks: Vec<Line>,
    #[serde(skip)]
    save_error: Option<SaveError>,
    /// How to see the output that an excerpt leaves out.
    #[serde(skip)]
    way_to_the_rest: Option<&'static str>,
    #[serde(skip)]
    clean: bool,
}

#[derive(Serialize)]
pub struct Line {
    pub id: String,
    pub state: State,
    /// It counts in the verdict: the policy requires it, or the user named it.
    required: bool,
    /// Why it has not passed.
    reason: Option<String>,
    ran: bool,
    confinement: Option<Level>,
    started_at_ms: Option<u64>,
    duration_ms: Option<u64>,
    tests: Option<Tests>,
    pub output: Option<String>,
    #[serde(skip)]
    pub basis: Basis,
    #[serde(skip)]
    pub findings: Option<Rc<Findings>>,
    #[serde(skip)]
    pub discarded: Option<Discarded>,
}

#[derive(Serialize)]
struct Tests {
    #[serde(flatten)]
    counts: Counts,
    failing: Vec<String>,
}

impl Verdict {
    /// `states` has one for each check of the set.
    pub fn of(set: &CheckSet, options: &VerifyOptions, states: Vec<CheckState>) -> Self {
        let unknown = CheckState::from(Basis::stale("it was not observed"));
        let states = states.into_iter().chain(std::iter::repeat(unknown));
        Self::new(options, set.commit.clone(), set.checks().zip(states).collect())
    }

    pub fn new(
        options: &VerifyOptions,
        commit: Option<String>,
        states: Vec<(&Check, CheckState)>,
    ) -> Self {
        let lines = states.into_iter().map(|(check, state)| {
            Line::new(&check.id, check.required || !options.ids.is_empty(), state)
        });
        let checks = Vec::from_iter(lines);
        let state = checks.iter().filter(|line| line.required).map(|line| line.state).max();
        Self {
            format_version: 1,
            kind: "check-status",
            state: state.unwrap_or(State::Stale),
            commit,
            signer: None,
            checks,
            save_error: None,
            way_to_the_rest: match () {
                () if options.show_output => None,
                // `status` would not find the evidence of these.
                () if options.clean || options.expect_policy.is_some() => Some("add --show-output"),
                () => Some("run `holdshort status --show-output`"),
            },
            clean: options.clean,
        }
    }

    pub fn with_save_error(self, save_error: Option<SaveError>) -> Self {
        Self { save_error, ..self }
    }

    /// Takes out all that the checks printed, the names of tests too.
    pub fn withhold_output(&mut self) {
        for line in &mut self.checks {
            line.output = None;
            line.tests.iter_mut().for_each(|tests| tests.failing.clear());
            // The error of a `versions` command quotes it.
            if line.error().is_some_and(|error| error.to_string().contains("versions: ")) {
                let error = Error::new("versions", "a command failed", "fix the toolchain");
                (line.reason, line.basis) = (Some(error.to_string()), Basis::CannotRun(error));
            }
        }
    }

    pub fn signed_by(self, signer: &str) -> Self {
        Self { signer: Some(signer.to_owned()), ..self }
    }

    /// One for each check, in the policy's order.
    pub fn lines(&self) -> &[Line] {
        &self.checks
    }

    /// The required checks that have not passed.
    pub fn unmet(&self) -> impl Iterator<Item = &Line> {
        self.checks.iter().filter(|line| line.required && line.state != State::Passed)
    }

    /// Why required checks cannot run, if any cannot. An error that several share stands once.
    pub fn error(&self) -> Option<Error> {
        let mut errors = Vec::new();
        for error in self.unmet().filter_map(Line::error) {
            if !errors.contains(error) {
                errors.push(error.clone());
            }
        }
        (!errors.is_empty()).then(|| errors.into_iter().collect())
    }

    pub fn require_pass(&self) -> Result<()> {
        if let Some(error) = self.error() {
            return Err(error);
        }
        let Some(line) = self.unmet().next() else { return Ok(()) };
        let subject = format!("{} is {}", line.id, line.state.word());
        let fix =
            line.fix().unwrap_or("only a pass is signed, so run `holdshort verify --clean` first");
        Err(Error::new(subject, line.reason.as_deref().unwrap_or_default(), fix))
    }

    pub fn passes(&self) -> impl Iterator<Item = (&str, &Evidence)> {
        let passed = self.checks.iter().filter(|line| line.state == State::Passed);
        passed.filter_map(|line| Some((line.id.as_str(), line.basis.evidence()?)))
    }

    /// The error of a required check goes to stderr, as that of a whole command does.
    pub fn output(&self, style: Style) -> Output {
        let status = match self.state {
            State::Passed => 0,
            State::Failed => 1,
            State::CannotRun => 2,
            State::Stale => 3,
        };
        let out = if style == Style::Json { json::pretty(self) } else { self.text() };
        let mut err = String::new();
        if let Some(SaveError(cause)) = &self.save_error {
            let _ = writeln!(err, "warning: nothing was kept: {}", visible(cause));
        }
        err.extend(self.error().map(|error| error.in_style(style).err));
        Output { out, err, status }
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for Line { id, output, .. } in &self.checks {
            text.extend(output.iter().map(|output| format!("--- {id}\n{output}\n")));
        }
        let id_width = self.checks.iter().map(|line| line.id.len()).max().unwrap_or_default();
        let state_width =
            self.checks.iter().map(|line| line.state.word().len()).fold(STATE_WIDTH, usize::max);
        for line in &self.checks {
            let state = line.state.word();
            let details = line.details();
            let _ = writeln!(
                text,
                "{state:<state_width$} {:<id_width$}  {}",
                line.id,
                visible(&details)
            );
        }
        let mut notes = Vec::new();
        let mut outputs = self.checks.iter().flat_map(|line| &line.output);
        if let Some(way) = self.way_to_the_rest.filter(|_| outputs.any(|text| text.contains(GAP))) {
            notes.push(format!("to see all of the output, {way}"));
        }
        for hint in self.checks.iter().flat_map(Line::hints) {
            if !notes.contains(hint) {
                notes.push(hint.clone());
            }
        }
        text.extend((!notes.is_empty()).then_some("\n"));
        text.extend(notes.iter().map(|note| format!("note: {}\n", visible(note))));
        let _ = writeln!(text, "\n{}", self.sentence());
        text
    }

    fn sentence(&self) -> String {
        let mut alike = self.checks.iter().filter(|line| line.required && line.state == self.state);
        let checks = counted(alike.clone().count(), "check");
        let bytes = match &self.commit {
            Some(id) => format!("commit {}", id.get(..12).unwrap_or(id)),
            None if self.clean => "these bytes, without ignored files".to_owned(),
            None => "these bytes".to_owned(),
        };
        match self.state {
            State::Passed => match &self.signer {
                Some(signer) => {
                    format!("Passed: {checks} passed on {bytes}, as {} signed.", visible(signer))
                }
                None => format!("Passed: {checks} passed on {bytes}."),
            },
            State::Failed => format!("Failed: {checks} failed on {bytes}."),
            State::CannotRun => format!("No verdict: {checks} cannot run."),
            State::Stale => match alike.find_map(Line::fix) {
                Some(fix) => format!("Stale: no evidence for {checks} on {bytes}; {fix}."),
                None => format!("Stale: no evidence for {checks} on {bytes}. {}", self.next_step()),
            },
        }
    }

    /// How to get the evidence that is lacking.
    fn next_step(&self) -> &'static str {
        if self.signer.is_some() {
            "Verify and attest them."
        } else if self.commit.is_some() {
            "Run `holdshort verify --clean` while the working tree holds exactly that commit."
        } else if self.clean {
            "Run `holdshort verify --clean`."
        } else {
            "Run `holdshort verify`."
        }
    }
}

impl Line {
    fn new(id: &str, required: bool, state: CheckState) -> Self {
        let CheckState { basis, ran, output, findings, discarded } = state;
        let evidence = basis.evidence();
        let failing = findings.iter().flat_map(|findings| findings.results.failures());
        let failing = failing.take(MAX_FAILING).map(str::to_owned).collect();
        let counts = evidence.and_then(|evidence| evidence.counts);
        Self {
            id: id.to_owned(),
            state: basis.state(),
            required,
            reason: match &basis {
                Basis::Evidence(evidence) => evidence.failure.clone(),
                Basis::Stale { reason, .. } => Some(reason.clone()),
                Basis::CannotRun(error) => Some(error.to_string()),
            },
            ran,
            confinement: evidence.map(|evidence| evidence.confinement),
            started_at_ms: evidence.map(|evidence| evidence.started_at_ms),
            duration_ms: evidence.map(|evidence| evidence.duration_ms),
            tests: counts.map(|counts| Tests { counts, failing }),
            output,
            basis,
            findings,
            discarded,
        }
    }

    /// The likely causes of its failure that lie outside the project's code.
    pub fn hints(&self) -> impl Iterator<Item = &String> {
        self.findings.iter().flat_map(|findings| &findings.hints)
    }

    /// Why it cannot run.
    fn error(&self) -> Option<&Error> {
        if let Basis::CannotRun(error) = &self.basis { Some(error) } else { None }
    }

    fn fix(&self) -> Option<&str> {
        if let Basis::Stale { fix, .. } = &self.basis { fix.as_deref() } else { None }
    }

    pub fn details(&self) -> String {
        // A required check's error is printed in full below the verdict.
        let reason = self.error().filter(|_| self.required).map(Error::without_fixes);
        let confinement = self.confinement.map(|level| match level {
            Level::None => "unconfined",
            Level::Restricted | Level::Isolated => level.word(),
        });
        let is_earlier = !self.ran && self.basis.evidence().is_some();
        let details = [
            reason.or_else(|| self.reason.clone()),
            self.duration_ms.map(duration),
            confinement.map(str::to_owned),
            is_earlier.then(|| "from an earlier run".to_owned()),
            (!self.required).then(|| "optional".to_owned()),
        ];
        let details = Vec::from_iter(details.into_iter().flatten()).join(", ");
        match self.tests.as_ref().and_then(|tests| tests.counts.phrase()) {
            Some(tests) => format!("{details}; tests: {tests}"),
            None => details,
        }
    }
}
