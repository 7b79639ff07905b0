//! Leading the evaluator's pure decisions to their end.

use holdshort_evaluator::commands::judge::{Arena, Judge};
use holdshort_evaluator::commands::rules::Sources;
use holdshort_evaluator::commands::shell_context::{NotReady, ShellContext};
use holdshort_evaluator::commands::verdict::Verdict;
use holdshort_evaluator::io::memory_host::{MemoryHost, PROJECT};
use holdshort_evaluator::io::queries::Queries;
use holdshort_evaluator::wit::commands::{CommandDecision as Decision, RulesSource};
use holdshort_evaluator::wit::types::{Document, Platform};

/// A rules file with these other members.
pub fn rules_file(members: &str) -> String {
    format!(r#"{{"format_version": 1, "kind": "command-rules", {members}}}"#)
}

/// What `work` gives once `host` has answered all that it asks.
pub fn observed<T>(host: &MemoryHost, work: impl Fn(&Queries<'_>) -> T) -> T {
    let mut observations = Vec::new();
    loop {
        let queries = Queries::new(&observations);
        let (result, wanted) = (work(&queries), queries.wanted());
        if wanted.is_empty() {
            return result;
        }
        observations.extend(host.observe(wanted));
    }
}

/// Nothing while the judge itself waits for a fact.
pub fn with_judge<T>(
    queries: &Queries<'_>,
    project: &str,
    rules: &str,
    work: impl FnOnce(&Judge<'_>) -> T,
) -> Option<T> {
    let source = RulesSource::Given(Document::Text(rules.to_owned()));
    let context = ready(ShellContext::observe(queries, Platform::Linux, project, Some(project)))?;
    let sources = ready(Sources::find(queries, &context, &source))?;
    let rules = sources.rules().unwrap_or_else(|error| panic!("{error}"));
    Some(work(&Judge::new(queries, &context, &sources, &rules)))
}

fn ready<T>(result: Result<T, NotReady>) -> Option<T> {
    match result {
        Ok(value) => Some(value),
        Err(NotReady::Pending) => None,
        Err(NotReady::Refused(error)) => panic!("{error}"),
    }
}

/// What `look` makes of the verdict on `text`, in the host's project.
pub fn judged<T>(
    host: &MemoryHost,
    rules: &str,
    text: &str,
    look: impl Fn(&Verdict<'_>) -> T,
) -> T {
    let judge = |judge: &Judge<'_>| look(&judge.string(text, None, &Arena::new()));
    observed(host, |queries| with_judge(queries, PROJECT, rules, judge)).expect("a verdict")
}

pub fn decision(host: &MemoryHost, rules: &str, text: &str) -> Decision {
    judged(host, rules, text, |verdict| verdict.decision())
}
