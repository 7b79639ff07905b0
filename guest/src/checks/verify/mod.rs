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
pub mod stock;
pub(super) mod view;
pub(crate) mod watch;

use self::evidence::Store;
use self::finding::{Reader, Shown};
use self::job::Job;
use self::report::Verdict;
pub use self::run::{run, verify};
use self::view::View;
use crate::io::session::{Flow, Steps};
use crate::wit::verification::Question;

pub fn status(steps: &mut Steps<'_>, question: &Question, commit: Option<&str>) -> Flow<Verdict> {
    let job = &Job::open(steps, question, commit)?;
    let view = View::observe(steps, job)?;
    let verdict = judge(steps, job, question, &view, &[])?;
    if commit.is_none() || verdict.state != finding::State::Stale {
        return Ok(verdict);
    }
    // This reads every file, so it is asked only when there is something to explain.
    let crlf = commit::crlf_in_working_tree(steps, job)?;
    judge(steps, job, question, &view, &crlf)
}

/// What the store holds for the checks as `view` shows them.
pub(super) fn judge(
    steps: &mut Steps<'_>,
    job: &Job,
    question: &Question,
    view: &View<'_, '_>,
    crlf: &[String],
) -> Flow<Verdict> {
    let reader = Reader { job, store: &Store::of(job), now_ms: steps.now_ms, crlf };
    let shown = if question.show_output { Shown::All } else { Shown::Nothing };
    let findings = steps.observe(|queries| {
        Ok(view.checks.iter().map(|ready| reader.finding(queries, view, ready, shown)).collect())
    })?;
    Ok(Verdict::of(job, question, findings))
}
