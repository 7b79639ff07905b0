//! What counts of a project's rules file, which a clone or an agent may have written.

use super::{LIMITS, Origin, Rules, RulesFile, read};
use crate::base::error::Error;
use crate::base::path::join;
use crate::commands::shell_context::ShellContext;
use crate::io::queries::{Fact, NoFact, Queries};
use crate::project::checkout::Checkout;
use crate::project::store::State;
use crate::project::trust::Trust;
use crate::project::{RULES, TO_TURN_OFF};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::{Document, ReadFailure};

const FIX: &str = "run `holdshort trust`";

/// Nothing if there is no such file.
type Read<'a> = Result<Option<&'a Document>, ReadFailure>;

pub struct ProjectRules<'a> {
    pub path: String,
    file: Read<'a>,
    trusted: Read<'a>,
}

impl<'a> ProjectRules<'a> {
    /// Nothing while a fact is pending.
    pub fn find(queries: &Queries<'a>, shell_context: &ShellContext<'_>) -> Option<Self> {
        let path = join(shell_context.project, RULES);
        let file = match queries.read(&path, LIMITS.bytes) {
            Err(NoFact::Failed(ReadFailure::NotFound)) => Ok(None),
            read => read.map(Some),
        };
        let trusted = trusted_copy(queries, shell_context);
        let settled = |fact: Fact<Option<&'a Document>>| match fact {
            Err(NoFact::Pending) => None,
            Err(NoFact::Failed(failure)) => Some(Err(failure)),
            Ok(document) => Some(Ok(document)),
        };
        Some(Self { path, file: settled(file)?, trusted: settled(trusted)? })
    }

    pub fn is_absent(&self) -> bool {
        (self.file, self.trusted) == (Ok(None), Ok(None))
    }

    pub fn has_trusted_copy(&self) -> bool {
        self.trusted != Ok(None)
    }

    /// The file, and its trusted copy.
    pub fn documents(&self) -> [Read<'a>; 2] {
        [self.file, self.trusted]
    }

    /// `others` with what counts of these. A fault here only stops every `allow`, so that the user's
    /// `deny` rules still hold in a hostile clone.
    pub fn join(&self, mut others: RulesFile) -> Rules {
        let is_as_trusted = match (self.file, self.trusted) {
            (Ok(Some(file)), Ok(Some(trusted))) => file.same_bytes(trusted),
            _ => self.is_absent(),
        };
        let mut unreadable = None;
        let note = match (parse(self.trusted), (!is_as_trusted).then(|| parse(self.file))) {
            (Ok(trusted), None) => {
                others.join(trusted.unwrap_or_default());
                None
            }
            // The file may hold a new `deny` rule. The trusted ones are known, so no prompt is needed.
            (Ok(Some(trusted)), Some(Err(error))) => {
                others.join(trusted);
                unreadable = Some((
                    Decision::Defer,
                    format!("nothing is allowed while this is invalid: {error}"),
                ));
                Some(format!(
                    "only the trusted copy's ask and deny rules count while this is invalid: {error}; then {FIX}"
                ))
            }
            (Ok(Some(trusted)), Some(Ok(None))) => {
                others.join(trusted);
                Some(format!(
                    "{RULES} was deleted, but the trusted rules and checks still count; {TO_TURN_OFF}"
                ))
            }
            (Ok(Some(trusted)), Some(Ok(Some(file)))) => {
                others.join(trusted);
                others.join(file.restrictions());
                Some(format!(
                    "{RULES} is not as it was trusted, so the trusted copy counts, with the file's \
                     ask and deny rules; {FIX}"
                ))
            }
            (Ok(None), Some(Ok(file))) => {
                let file = file.unwrap_or_default();
                let note =
                    format!("{RULES} is not trusted, so only its ask and deny rules count; {FIX}");
                let note = file.allows_anything().then_some(note);
                others.join(file.restrictions());
                note
            }
            (Ok(None), Some(Err(error))) => {
                unreadable = Some((
                    Decision::Ask,
                    format!("nothing is allowed while this is invalid: {error}"),
                ));
                Some(error.to_string())
            }
            (Err(_), file) => {
                others.join(file.and_then(Result::ok).flatten().unwrap_or_default().restrictions());
                let why =
                    format!("the trusted copy of {RULES} is unreadable, so nothing is allowed");
                let note = format!("{why}; {FIX}");
                unreadable = Some((Decision::Ask, why));
                Some(note)
            }
        };
        let mut rules = Rules::from(others);
        rules.notes = note
            .map(|note| format!("note: {}\n", crate::base::escape::visible(&note)))
            .unwrap_or_default();
        rules.unreadable = unreadable;
        rules
    }
}

fn trusted_copy<'a>(
    queries: &Queries<'a>,
    shell_context: &ShellContext<'_>,
) -> Fact<Option<&'a Document>> {
    let state = State::find(queries, shell_context.platform);
    let checkout = Checkout::around(queries, shell_context.platform, shell_context.project)?;
    let Some(state) = state? else { return Ok(None) };
    Trust::of(queries, &state, shell_context.project, checkout.as_ref())?.latest(
        queries,
        RULES,
        LIMITS.bytes,
    )
}

fn parse(document: Read<'_>) -> Result<Option<RulesFile>, Error> {
    let document = document.map_err(|failure| Error::unread(RULES, failure))?;
    let rules = document.map(|document| read(document, Origin::Project)).transpose();
    rules.map_err(|rejection| Error::rejected(RULES, &rejection))
}
