//! A snapshot for `verify` and `status`, of the working tree or of a commit.

use std::path::Path;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::Engine;
use crate::engine::wit::errors::Problem;
use crate::engine::wit::snapshots::SnapshotEffect;
use crate::engine::wit::snapshots::{FirstSnapshot, InputSnapshot};
use crate::engine::wit::sources::{Commit, Source};
use crate::observe::{Folder, Progress, Reader, Runner, Survey, ignored, probe};
use crate::project::Facts;

/// The inner error is the evaluator's refusal.
pub fn take(
    engine: &mut Engine,
    effect: &SnapshotEffect,
    cancel: &Cancel,
    progress: &Progress,
) -> Result<Result<InputSnapshot, Vec<Problem>>> {
    let path = Path::new(&effect.target);
    let mut facts = Facts::unobserved(Some(effect.config.clone()));
    (facts.plan.policy, facts.plan.policy_again) = (effect.policy.clone(), effect.policy.clone());
    match (Folder::open(path), &effect.commit) {
        (Err(failure), _) => facts.fail_target(path, failure),
        (Ok(target), None) => {
            facts.add_inputs(engine, path, &Reader { target: &target, cancel, progress })?;
        }
        (Ok(target), Some(id)) => {
            let git = Runner::new(path, &target, cancel);
            let survey = Survey { config: Some(&effect.config), policy: &effect.policy, git };
            let commit = Commit { id: id.clone(), platform: probe::PLATFORM, answers: Vec::new() };
            facts.source = survey.ask(engine, Source::Commit(commit))?.0.source;
        }
    }
    let first = engine.snapshots(|it, store| {
        it.call_take_snapshot(store, &facts.plan, &facts.source, &facts.times)
    })?;
    match first {
        Ok(first) if effect.commit.is_none() => add_ignored(engine, effect, &first, cancel),
        first => Ok(first.map(|first| first.snapshot)),
    }
}

fn add_ignored(
    engine: &mut Engine,
    effect: &SnapshotEffect,
    FirstSnapshot { snapshot, runs, excluded }: &FirstSnapshot,
    cancel: &Cancel,
) -> Result<Result<InputSnapshot, Vec<Problem>>> {
    let path = Path::new(&effect.target);
    let Ok(target) = Folder::open(path) else {
        anyhow::bail!("{} is gone", effect.target);
    };
    let answers = Runner::new(path, &target, cancel).answers(runs);
    let roots = engine.snapshots(|it, store| {
        it.call_ignored_roots(store, effect, &snapshot.listing, excluded, &answers)
    })?;
    let seen = match roots {
        Ok(roots) => ignored::walk(engine, effect, roots, cancel)?,
        Err(refusal) => Err(refusal),
    };
    match seen {
        Ok(seen) => engine
            .snapshots(|it, store| it.call_add_ignored(store, snapshot, &seen, probe::now_ms()))
            .map(Ok),
        Err(refusal) => Ok(Err(refusal)),
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests;
