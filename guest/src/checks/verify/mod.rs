//! `verify` and `status`: whether the checks passed on these bytes, by the evidence in the store.

mod caches;
mod checkouts;
mod commit;
mod environment;
mod evidence;
mod finding;
mod glob;
mod job;
mod key;
mod launch;
mod programs;
mod python;
mod report;
mod run;
mod setup;
pub mod stock;
mod view;
mod watch;

use self::evidence::Store;
use self::finding::{Reader, Shown};
use self::job::Job;
use self::report::Verdict;
pub use self::run::verify;
use self::view::View;
use crate::steps::{Flow, Steps};
use crate::wit::verification::Question;

pub fn status(steps: &mut Steps<'_>, question: &Question, commit: Option<&str>) -> Flow<Verdict> {
    let job = &Job::open(steps, question, commit)?;
    let view = View::observe(steps, job, None)?;
    let reader = Reader { job, store: &Store::of(job), now_ms: steps.now_ms };
    let shown = if question.show_output { Shown::All } else { Shown::Nothing };
    let findings = steps.observe(|queries| {
        Ok(view.checks.iter().map(|ready| reader.finding(queries, &view, ready, shown)).collect())
    })?;
    Ok(Verdict::new(job, question, findings, None))
}
