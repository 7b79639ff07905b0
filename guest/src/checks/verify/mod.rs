//! `verify` and `status`: whether the checks passed on these bytes, by the evidence in the store.
//!
//! Evidence is stored under a key: the digests of everything that a run depends on. Nothing is ever
//! marked out of date. A change gives another key, for which there is no evidence yet.
//!
//! 1. [`check_set`] reads the trusted policy and chooses the checks.
//! 2. [`project_state`] takes a snapshot of the inputs, and has [`prepare`] find each check's tool,
//!    toolchain versions and variables. Together they give the check's [`key`].
//! 3. [`check_state`] looks the key up in the store of [`evidence`], or explains what has changed.
//!    `status` ends here.
//! 4. [`run`] launches each check that has no pass, in [`waves`] of those that can run side by side.
//!    It then computes each one's key again, and saves the outcome with its [`findings`] only if the
//!    key is the same and no input was written to.
//! 5. One check may change what another depends on, so the [`report`] rests on keys that were all
//!    computed after the last run.
//!
//! For the Stop gate, a [`trial`] runs a check as if some [`edits`] had not been made.
//!
//! An error that concerns one check, such as a missing tool, becomes that check's state, and the
//! others go on. An error that concerns them all, such as an untrusted policy, ends the command.

mod bytecode;
pub(crate) mod check_set;
pub(crate) mod check_state;
mod checkouts;
mod commit;
pub(crate) mod edits;
mod environment;
pub(crate) mod evidence;
pub mod findings;
mod glob;
pub(crate) mod hints;
pub(super) mod history;
mod ignored;
pub(crate) mod installed;
mod key;
mod launch;
mod mtimes;
mod prepare;
mod programs;
pub(crate) mod project_state;
mod python;
pub(crate) mod report;
mod run;
pub mod secrets;
pub(crate) mod trial;
mod variant;
mod watch;
mod waves;

use self::check_set::CheckSet;
use self::check_state::{Reader, Shown, State};
use self::project_state::ProjectState;
use self::report::Verdict;
pub use self::run::{Pace, run, verify};
use crate::base::error::Result;
use crate::io::session::Session;
use crate::wit::session::VerifyOptions;
use crate::wit::types::Style;

pub async fn status(
    session: &Session,
    options: &VerifyOptions,
    commit: Option<&str>,
) -> Result<Verdict> {
    let set = &CheckSet::open(session, options, commit).await?;
    let mut project = ProjectState::observe(session, set, set.checks()).await?;
    let verdict = judge(session, set, options, &mut project, &[]).await?;
    if commit.is_none() || verdict.state != State::Stale {
        return Ok(verdict);
    }
    // This reads every file, so it is asked only when there is something to explain.
    let crlf = commit::crlf_in_working_tree(session, set).await;
    judge(session, set, options, &mut project, &crlf).await
}

/// As [`status`], for checks that are open already.
pub async fn status_of(session: &Session, set: &CheckSet) -> Result<Verdict> {
    let mut project = ProjectState::observe(session, set, set.checks()).await?;
    judge(session, set, &VerifyOptions::about_all(Style::Text), &mut project, &[]).await
}

/// The verdict that the stored evidence gives for the project in this state.
pub(super) async fn judge<'s>(
    session: &Session,
    set: &'s CheckSet,
    options: &VerifyOptions,
    project: &mut ProjectState<'s>,
    crlf: &[String],
) -> Result<Verdict> {
    let checks = project.prepare_all(session).await?;
    let reader = Reader { set, snapshot: &project.snapshot, now_ms: session.now_ms(), crlf };
    let shown = if options.show_output { Shown::All } else { Shown::Nothing };
    let states = session
        .observe(|queries| {
            Ok(checks.iter().map(|prepared| reader.state(queries, prepared, shown)).collect())
        })
        .await?;
    Ok(Verdict::of(set, options, states))
}
