//! `verify` and `status`: whether the checks passed on these bytes, by the evidence in the store.

mod bytecode;
mod caches;
mod checkouts;
mod commit;
mod confined;
mod environment;
pub(super) mod evidence;
pub(crate) mod finding;
mod glob;
pub(super) mod history;
mod ignored;
pub(crate) mod job;
mod key;
mod launch;
mod programs;
mod python;
pub(crate) mod report;
mod run;
mod setup;
mod stale;
pub(super) mod view;
mod watch;

use self::evidence::Store;
use self::finding::{Reader, Shown};
use self::job::Job;
use self::report::Verdict;
pub use self::run::{run, verify};
use self::view::View;
use crate::base::error::Result;
use crate::io::session::Session;
use crate::wit::session::VerifyOptions;

pub async fn status(
    session: &Session,
    options: &VerifyOptions,
    commit: Option<&str>,
) -> Result<Verdict> {
    let job = &Job::open(session, options, commit).await?;
    let view = View::observe(session, job).await?;
    let verdict = judge(session, job, options, &view, &[]).await?;
    if commit.is_none() || verdict.state != finding::State::Stale {
        return Ok(verdict);
    }
    // This reads every file, so it is asked only when there is something to explain.
    let crlf = commit::crlf_in_working_tree(session, job).await?;
    judge(session, job, options, &view, &crlf).await
}

/// What the store holds for the checks as `view` shows them.
pub(super) async fn judge(
    session: &Session,
    job: &Job,
    options: &VerifyOptions,
    view: &View<'_>,
    crlf: &[String],
) -> Result<Verdict> {
    let reader = Reader { job, store: &Store::of(job), now_ms: session.now_ms(), crlf };
    let shown = if options.show_output { Shown::All } else { Shown::Nothing };
    let findings = session
        .observe(|queries| {
            Ok(view
                .checks
                .iter()
                .map(|ready| reader.finding(queries, view, ready, shown))
                .collect())
        })
        .await?;
    Ok(Verdict::of(job, options, findings))
}
