//! The one driver of the evaluator's commands: it performs each effect, and resumes the command.
//!
//! A lone effect is performed on the calling thread. When several are under way, those that wait for
//! another process get a thread each, and the command is resumed as soon as any one has ended.

mod files;
mod guard;
mod launch;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(feature = "cli")]
pub mod sign;
mod snapshot;
mod trace;

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use anyhow::{Context as _, Result, ensure};

use self::trace::Trace;
use crate::cancel::Cancel;
use crate::checkpoints;
use crate::engine::wit::effects::{Effect, EffectOutcome, SignEffect, Signed};
use crate::engine::wit::execution::{Answer, Prompt};
use crate::engine::wit::session::{Command, Context, Progress as Step, Reply, Request};
use crate::engine::{Budget, Engine};
use crate::observe::{Progress, git, probe, queries, tool};
use crate::report::Report;
use crate::state;

/// Whoever started the command.
pub trait User {
    /// For stderr.
    fn tell(&mut self, _bytes: &[u8]) {}

    fn ask(&mut self, _prompt: &Prompt) -> Answer {
        Answer::Failed
    }

    fn sign(&mut self, _effect: &SignEffect) -> Result<Signed> {
        anyhow::bail!("there is nobody to sign")
    }

    fn progress(&self) -> Progress {
        Progress::HIDDEN
    }
}

/// The user of the library and of a hook, whose streams are left alone.
pub struct Silent;

impl User for Silent {}

struct Driver<'a> {
    engine: Engine,
    user: &'a mut dyn User,
    cancel: &'a Cancel,
    locks: Vec<File>,
    #[cfg(target_os = "linux")]
    visit: Option<crate::process::holder::Visit>,
}

/// Leads `command` to its end, as if the user stood in `folder`.
pub fn drive(command: &Command, folder: &Path, user: &mut dyn User, cancel: &Cancel) -> Report {
    let absolute = std::path::absolute(folder).ok();
    let Some(folder) = absolute.and_then(|folder| queries::spelled(folder).ok()) else {
        let message = "the working directory is gone, or its path is not UTF-8; change to another";
        return Report::diagnostic("invalid-input", message);
    };
    let context = Context {
        runtime: probe::runtime(),
        architecture: std::env::consts::ARCH.to_owned(),
        terminal: probe::terminal(),
        folder,
        variables: probe::variables(),
    };
    Report::or_unavailable(Engine::new(Budget::TREES).and_then(|engine| {
        let mut driver = Driver {
            engine,
            user,
            cancel,
            locks: Vec::new(),
            #[cfg(target_os = "linux")]
            visit: None,
        };
        thread::scope(|scope| driver.run(scope, command, &context))
    }))
}

impl<'a> Driver<'a> {
    fn run<'s>(
        &mut self,
        scope: &'s thread::Scope<'s, '_>,
        command: &Command,
        context: &Context,
    ) -> Result<Report>
    where
        'a: 's,
    {
        let (sender, receiver) = mpsc::channel();
        let cancel = self.cancel;
        let mut under_way = 0;
        let mut step =
            self.engine.session(|session, store| session.call_start(store, command, context))?;
        loop {
            let requests = match step {
                Step::Finished(output) => return Ok(Report::new(output)),
                Step::Waiting(requests) => requests,
            };
            under_way += requests.len();
            ensure!(under_way > 0, "the command waits for nothing");
            for Request { id, effect } in
                requests.into_iter().take_while(|_| !cancel.is_cancelled())
            {
                let trace = Trace::start(&effect);
                let sender = sender.clone();
                let reply = move |outcome| {
                    trace.finish();
                    let _ = sender.send(Reply { id, at_ms: probe::now_ms(), outcome });
                };
                if under_way > 1 && matches!(effect, Effect::Git(_) | Effect::Launch(_)) {
                    thread::Builder::new()
                        .spawn_scoped(scope, move || reply(run_process(effect, cancel)))?;
                } else {
                    reply(self.perform(effect)?);
                }
            }
            let first = (!self.cancel.is_cancelled()).then(|| receiver.recv());
            let Some(first) = first.filter(|_| !self.cancel.is_cancelled()) else {
                return self
                    .engine
                    .session(|session, store| session.call_cancel(store))
                    .map(Report::new);
            };
            let mut replies = vec![first.context("an effect gave no reply")?];
            replies.extend(receiver.try_iter());
            under_way -= replies.len();
            step = self.engine.session(|session, store| session.call_resume(store, &replies))?;
        }
    }

    fn perform(&mut self, effect: Effect) -> Result<EffectOutcome> {
        Ok(match effect {
            Effect::Git(_) | Effect::Launch(_) => run_process(effect, self.cancel),
            Effect::Observe(wanted) => {
                EffectOutcome::Observed(queries::observe_all(wanted).collect())
            }
            Effect::Fingerprint(files) => EffectOutcome::Fingerprints(tool::probe_all(files)),
            Effect::Snapshot(snapshot) => {
                let progress = self.user.progress();
                EffectOutcome::Snapshot(snapshot::take(
                    &mut self.engine,
                    &snapshot,
                    self.cancel,
                    &progress,
                )?)
            }
            Effect::Checkpoint(effect) => checkpoints::perform(&effect, self.cancel)
                .map_or_else(failed, EffectOutcome::Checkpoint),
            #[cfg(target_os = "linux")]
            Effect::Sandbox(effect) => sandbox::perform(&mut self.visit, effect, self.cancel)
                .map_or_else(failed, EffectOutcome::Sandbox),
            #[cfg(not(target_os = "linux"))]
            Effect::Sandbox(_) => failed("only Linux has a sandbox"),
            Effect::Sign(sign) => self.user.sign(&sign).map_or_else(failed, EffectOutcome::Signed),
            Effect::Ask(prompt) => EffectOutcome::Answered(self.user.ask(&prompt)),
            Effect::Say(text) => {
                self.user.tell(text.as_bytes());
                EffectOutcome::Done
            }
            Effect::Store(file) => done(state::store(file.path.as_ref(), &file.content)),
            Effect::StoreProgram(file) => {
                done(state::store_program(file.path.as_ref(), &file.content))
            }
            Effect::Edit(file) => files::edit(&file).map_or_else(failed, |()| EffectOutcome::Done),
            Effect::Remove(paths) => {
                done(paths.iter().try_for_each(|path| state::remove(path.as_ref())))
            }
            Effect::Unlock => {
                self.locks.clear();
                EffectOutcome::Done
            }
            Effect::Link(links) => done(links.iter().try_for_each(state::link)),
            Effect::Lock(lock) => match state::lock(lock.path.as_ref(), lock.wait, self.cancel) {
                Ok(None) => EffectOutcome::Busy,
                locked => done(locked.map(|lock| self.locks.extend(lock))),
            },
            Effect::Touch(touch) => done(files::touch(&touch)),
            Effect::Prune(prune) => {
                done(state::prune(prune.folder.as_ref(), prune.max_files as usize, prune.max_bytes))
            }
            Effect::Log(line) => done(state::log(&line)),
        })
    }
}

/// The effects that need neither the evaluator nor the user, and so can have a thread of their own.
fn run_process(effect: Effect, cancel: &Cancel) -> EffectOutcome {
    match effect {
        Effect::Git(effect) => git::printed_in(effect.folder.as_ref(), effect.run, cancel)
            .map_or_else(EffectOutcome::Failed, EffectOutcome::Printed),
        Effect::Launch(launch) => {
            launch::run(launch, cancel).map_or_else(failed, EffectOutcome::Launched)
        }
        _ => EffectOutcome::Failed("it starts no process".to_owned()),
    }
}

fn done(result: io::Result<()>) -> EffectOutcome {
    result.map_or_else(failed, |()| EffectOutcome::Done)
}

fn failed(error: impl std::fmt::Display) -> EffectOutcome {
    EffectOutcome::Failed(format!("{error:#}"))
}
