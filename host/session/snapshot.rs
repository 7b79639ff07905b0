//! A snapshot for `verify` and `status`, of the working tree or of a commit.

mod remembered;

use std::path::Path;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::Engine;
use crate::engine::wit::errors::Problem;
use crate::engine::wit::snapshots::{FirstSnapshot, InputSnapshot, SnapshotCache, SnapshotEffect};
use crate::engine::wit::sources::{Commit, GitAnswer, Source};
use crate::observe::{DigestCache, Folder, Progress, Reader, Runner, Survey, ignored, probe};
use crate::project::Facts;
use crate::state;

/// The error is the evaluator's refusal.
type Judged<T> = Result<T, Vec<Problem>>;

pub fn take(
    engine: &mut Engine,
    effect: &SnapshotEffect,
    cancel: &Cancel,
    progress: &Progress,
) -> Result<Judged<InputSnapshot>> {
    let path = Path::new(&effect.target);
    let mut facts = Facts { is_snapshot: true, ..Facts::unobserved(Some(effect.config.clone())) };
    (facts.plan.policy, facts.plan.policy_again) = (effect.policy.clone(), effect.policy.clone());
    match (Folder::open(path), &effect.commit) {
        (Err(failure), _) => facts.fail_target(path, failure),
        (Ok(target), None) => {
            let git = Runner::new(path, &target, cancel);
            let cache = effect.cache.as_ref();
            if let Some((first, answers)) =
                cache.and_then(|cache| remembered::recall(cache, &target, &git))
            {
                return add_ignored(engine, effect, first, &answers, cancel);
            }
            let digests =
                &cache.map(|cache| DigestCache::open(cache.digests.as_ref())).unwrap_or_default();
            facts.add_inputs(
                engine,
                path,
                &Reader { target: &target, cancel, progress, digests },
            )?;
            let first = match judge(engine, &facts)? {
                Ok(first) => first,
                Err(refusal) => return Ok(Err(refusal)),
            };
            cache.inspect(|cache| save(cache, digests, facts, &first));
            let answers = git.answers(&first.runs);
            return add_ignored(engine, effect, first, &answers, cancel);
        }
        (Ok(target), Some(id)) => {
            let git = Runner::new(path, &target, cancel);
            let survey = Survey {
                config: Some(&effect.config),
                policy: &effect.policy,
                git,
                is_snapshot: true,
            };
            let commit = Commit { id: id.clone(), platform: probe::PLATFORM, answers: Vec::new() };
            facts.source = survey.ask(engine, Source::Commit(commit))?.0.source;
        }
    }
    Ok(judge(engine, &facts)?.map(|first| first.snapshot))
}

fn judge(engine: &mut Engine, facts: &Facts) -> Result<Judged<FirstSnapshot>> {
    engine.snapshots(|guest, store| {
        guest.call_take_snapshot(store, &facts.plan, &facts.source, &facts.times)
    })
}

fn save(cache: &SnapshotCache, digests: &DigestCache, facts: Facts, first: &FirstSnapshot) {
    drop(facts.plan);
    let mut has_written = digests.save();
    if let (Some(settled), Source::Git(answers)) = (&facts.settled, &facts.source)
        && !digests.has_met_writer()
    {
        has_written |= remembered::remember(cache, settled, answers, first).is_some();
    }
    if let Some(folder) = Path::new(&cache.digests).parent().filter(|_| has_written) {
        let _ = state::prune(folder, cache.max_files as usize, cache.max_bytes);
    }
}

fn add_ignored(
    engine: &mut Engine,
    effect: &SnapshotEffect,
    FirstSnapshot { mut snapshot, excluded, .. }: FirstSnapshot,
    answers: &[GitAnswer],
    cancel: &Cancel,
) -> Result<Judged<InputSnapshot>> {
    let listing = std::mem::take(&mut snapshot.listing);
    let roots = engine.snapshots(|guest, store| {
        guest.call_ignored_roots(store, effect, &listing, &excluded, answers)
    })?;
    let seen = match roots {
        Ok(roots) => ignored::walk(engine, effect, roots, cancel)?,
        Err(refusal) => Err(refusal),
    };
    match seen {
        Ok(seen) => engine
            .snapshots(|guest, store| {
                guest.call_add_ignored(store, &snapshot, &seen, probe::now_ms())
            })
            .map(|whole| Ok(InputSnapshot { listing, ..whole })),
        Err(refusal) => Ok(Err(refusal)),
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests;
