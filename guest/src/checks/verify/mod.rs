//! `verify` and `status`: whether the checks passed on these bytes, by the evidence in the store.

mod bytecode;
pub(crate) mod check_set;
pub(crate) mod check_state;
mod checkouts;
mod commit;
mod confined;
mod environment;
pub(super) mod evidence;
mod glob;
pub(super) mod history;
mod ignored;
mod key;
mod launch;
mod mtimes;
mod prepare;
mod programs;
pub(super) mod project_state;
mod python;
pub(crate) mod report;
mod run;
mod stale;
mod watch;

use self::check_set::CheckSet;
use self::check_state::{Reader, Shown};
use self::evidence::Store;
use self::project_state::ProjectState;
use self::report::Verdict;
pub use self::run::{run, verify};
use crate::base::error::Result;
use crate::io::session::Session;
use crate::wit::session::VerifyOptions;

pub async fn status(
    session: &Session,
    options: &VerifyOptions,
    commit: Option<&str>,
) -> Result<Verdict> {
    let set = &CheckSet::open(session, options, commit).await?;
    let view = ProjectState::observe(session, set).await?;
    let verdict = judge(session, set, options, &view, &[]).await?;
    if commit.is_none() || verdict.state != check_state::State::Stale {
        return Ok(verdict);
    }
    // This reads every file, so it is asked only when there is something to explain.
    let crlf = commit::crlf_in_working_tree(session, set).await?;
    judge(session, set, options, &view, &crlf).await
}

/// What the store holds for the checks as `view` shows them.
pub(super) async fn judge(
    session: &Session,
    set: &CheckSet,
    options: &VerifyOptions,
    view: &ProjectState<'_>,
    crlf: &[String],
) -> Result<Verdict> {
    let reader = Reader { set, store: &Store::of(set), now_ms: session.now_ms(), crlf };
    let shown = if options.show_output { Shown::All } else { Shown::Nothing };
    let findings = session
        .observe(|queries| {
            Ok(view
                .checks
                .iter()
                .map(|prepared| reader.finding(queries, view, prepared, shown))
                .collect())
        })
        .await?;
    Ok(Verdict::of(set, options, findings))
}
