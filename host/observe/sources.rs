//! Observing the inputs that git names. The evaluator says what to run, and where to look.

use anyhow::Result;

use super::git::Runner;
use super::snapshot::{Observed, Reader};
use super::walk::{Walk, look_at_all};
use crate::engine::Engine;
use crate::engine::wit::sources::{GitAnswer, GitRun, Listed, Source, Wanted};
use crate::engine::wit::types::Document;

/// A policy, and git in its project.
pub struct Survey<'a> {
    pub config: Option<&'a str>,
    pub policy: &'a Document,
    pub git: Runner<'a>,
    /// It is for a `snapshot` effect, and not for a plan.
    pub is_snapshot: bool,
}

/// What a working tree's inputs were observed from, where none of it could change unnoticed.
pub struct Settled {
    pub runs: Vec<GitRun>,
    /// Each listed path, ended by a NUL.
    pub paths: String,
    /// What `stamps_of` gave for them.
    pub stamps: u128,
}

/// What git said in one pass.
pub struct Asked {
    pub runs: Vec<GitRun>,
    pub source: Source,
    pub working_directories: Vec<String>,
}

impl Survey<'_> {
    /// Adds git's answers to `source`, until the evaluator has no more to ask.
    pub fn ask(&self, engine: &mut Engine, source: Source) -> Result<(Asked, Option<Listed>)> {
        let mut asked = Asked { runs: Vec::new(), source, working_directories: Vec::new() };
        loop {
            let (config, policy, source) = (self.config, self.policy, &asked.source);
            let wanted = if self.is_snapshot {
                engine.snapshots(|guest, store| {
                    guest.call_survey_snapshot(store, config, policy, source)
                })?
            } else {
                engine.sources(|guest, store| guest.call_survey(store, config, policy, source))?
            };
            match (wanted, answers(&mut asked.source)) {
                (Some(Wanted::Run(runs)), Some(answers)) => {
                    answers.extend(self.git.answers(&runs));
                    asked.runs.extend(runs);
                }
                (Some(Wanted::Look(listed)), _) => return Ok((asked, Some(listed))),
                _ => return Ok((asked, None)),
            }
        }
    }

    /// The working tree, in the same two passes as a walk.
    pub fn snapshot(&self, engine: &mut Engine, reader: &Reader<'_>) -> Result<(Observed, Asked)> {
        let list = || {
            let (mut asked, listed) = self.ask(engine, Source::Git(Vec::new()))?;
            let Some(mut listed) = listed else {
                return Ok((Walk { found: Vec::new(), failed: true, stamps: None }, asked));
            };
            asked.working_directories = std::mem::take(&mut listed.working_directories);
            Ok((look_at_all(reader.target, listed, reader.digests), asked))
        };
        let still_holds = |it: &Asked| Source::Git(self.git.answers(&it.runs)) == it.source;
        reader.both_passes(list, 0, Some(still_holds))
    }
}

fn answers(source: &mut Source) -> Option<&mut Vec<GitAnswer>> {
    match source {
        Source::Git(answers) => Some(answers),
        Source::Commit(commit) => Some(&mut commit.answers),
        Source::Tracked(_) => None,
    }
}
