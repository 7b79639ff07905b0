//! What a command can ask of the host: one method for each effect, with the type of its result.

use std::rc::Rc;

use super::queries::{Fact, NoFact, Queries};
use super::task::Exchange;
use super::{git, process};
use crate::base::error::{Error, Result};
use crate::wit::checkpoints::{CheckpointEffect, StoreReply};
use crate::wit::effects::{
    Effect, EffectOutcome, GitEffect, LaunchEffect, Launched, SignEffect, Signed,
};
use crate::wit::execution::{Answer, Prompt};
use crate::wit::gate::{ToolState, WantedTool};
use crate::wit::sandbox::{SandboxEffect, SandboxOutcome};
use crate::wit::session::Context;
use crate::wit::snapshots::InputSnapshot;
use crate::wit::snapshots::SnapshotEffect;
use crate::wit::types::Platform;

/// The result of an effect that may fail without ending the command. The error is the host's cause.
pub type Attempt<T = ()> = std::result::Result<T, String>;

pub struct Session {
    pub context: Rc<Context>,
    /// Where the project is looked for.
    pub folder: String,
    exchange: Rc<Exchange>,
}

/// A fact that the command cannot do without.
pub fn needed<T>(subject: &str, fact: Fact<T>) -> Result<T> {
    fact.map_err(|missing| match missing {
        NoFact::Failed(failure) => Error::unread(subject, failure),
        // `Session::observe` asks again, and drops this.
        NoFact::Pending => Error::protocol(),
    })
}

impl Session {
    pub fn new(context: Context, exchange: Rc<Exchange>) -> Self {
        Self { folder: context.folder.clone(), context: Rc::new(context), exchange }
    }

    /// The same session, for the project around another folder.
    pub fn in_folder(&self, folder: &str) -> Self {
        let (context, exchange) = (Rc::clone(&self.context), Rc::clone(&self.exchange));
        Self { context, folder: folder.to_owned(), exchange }
    }

    pub fn platform(&self) -> Platform {
        self.context.runtime.platform
    }

    /// When the latest reply was given, in milliseconds since 1970.
    pub fn now_ms(&self) -> u64 {
        self.exchange.now_ms()
    }

    /// Performs an effect that has no result of its own.
    pub async fn perform(&self, effect: Effect) -> Attempt {
        match self.exchange.request(effect).await {
            EffectOutcome::Done => Ok(()),
            other => Err(cause(other)),
        }
    }

    /// Takes a lock if it is free, and says whether another process holds it.
    pub async fn is_busy(&self, lock: Effect) -> bool {
        self.exchange.request(lock).await == EffectOutcome::Busy
    }

    /// Writes to stderr. A reader that has gone is no reason to stop.
    pub async fn say(&self, text: impl Into<String>) {
        let _ = self.perform(Effect::Say(text.into())).await;
    }

    /// What `work` gives once all that it asks for is known. Each use observes afresh.
    pub async fn observe<T>(&self, work: impl Fn(&Queries<'_>) -> Result<T>) -> Result<T> {
        let mut observations = Vec::new();
        loop {
            let queries = Queries::new(&observations);
            let result = work(&queries);
            let wanted = queries.wanted();
            if wanted.is_empty() {
                return result;
            }
            let count = wanted.len();
            match self.exchange.request(Effect::Observe(wanted)).await {
                EffectOutcome::Observed(new) if new.len() == count => observations.extend(new),
                _ => return Err(Error::protocol()),
            }
        }
    }

    pub async fn fingerprint(&self, files: Vec<WantedTool>) -> Result<Vec<ToolState>> {
        let count = files.len();
        if count == 0 {
            return Ok(Vec::new());
        }
        match self.exchange.request(Effect::Fingerprint(files)).await {
            EffectOutcome::Fingerprints(states) if states.len() == count => Ok(states),
            _ => Err(Error::protocol()),
        }
    }

    pub async fn snapshot(&self, effect: SnapshotEffect) -> Result<InputSnapshot> {
        match self.exchange.request(Effect::Snapshot(effect)).await {
            EffectOutcome::Snapshot(taken) => taken.map_err(Error::from),
            _ => Err(Error::protocol()),
        }
    }

    pub async fn checkpoint(&self, effect: CheckpointEffect) -> Attempt<StoreReply> {
        match self.exchange.request(Effect::Checkpoint(effect)).await {
            EffectOutcome::Checkpoint(reply) => Ok(reply),
            other => Err(cause(other)),
        }
    }

    /// What git prints in the repository around `folder`.
    pub async fn git(&self, folder: &str, args: &[&str]) -> Attempt<Vec<u8>> {
        let effect = GitEffect { folder: folder.to_owned(), run: git::hardened(args) };
        match self.exchange.request(Effect::Git(effect)).await {
            EffectOutcome::Printed(bytes) => Ok(bytes),
            other => Err(cause(other)),
        }
    }

    pub async fn launch(&self, effect: LaunchEffect) -> Result<Launched> {
        process::require_text_arguments(self.platform(), &effect.launch)?;
        let executable = effect.launch.executable.clone();
        match self.exchange.request(Effect::Launch(effect)).await {
            EffectOutcome::Launched(launched) => Ok(launched),
            other => {
                let cause = format!("it did not run: {}", cause(other));
                Err(Error::new(executable, cause, "fix that, and run it again"))
            }
        }
    }

    pub async fn sandbox(&self, effect: SandboxEffect) -> Attempt<SandboxOutcome> {
        match self.exchange.request(Effect::Sandbox(effect)).await {
            EffectOutcome::Sandbox(outcome) => Ok(outcome),
            other => Err(cause(other)),
        }
    }

    pub async fn sign(&self, effect: SignEffect) -> Attempt<Signed> {
        match self.exchange.request(Effect::Sign(effect)).await {
            EffectOutcome::Signed(signed) => Ok(signed),
            other => Err(cause(other)),
        }
    }

    pub async fn ask(&self, prompt: Prompt) -> Answer {
        match self.exchange.request(Effect::Ask(prompt)).await {
            EffectOutcome::Answered(answer) => answer,
            _ => Answer::Failed,
        }
    }
}

/// Why an effect did not give what it should have.
fn cause(outcome: EffectOutcome) -> String {
    match outcome {
        EffectOutcome::Failed(cause) => cause,
        EffectOutcome::Busy => "another process holds it".to_owned(),
        _ => "the host's reply does not answer the request".to_owned(),
    }
}
