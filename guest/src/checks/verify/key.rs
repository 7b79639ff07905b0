//! What a check's evidence is found by. Its parts stay apart, to say which one changed.

use serde::{Deserialize, Serialize};

use super::check_set::CheckSet;
use super::environment::Variables;
use super::history::{self, History};
use crate::base::digest::Digest;
use crate::checks::policy::Check;
use crate::json;
use crate::wit::session::Context;

/// Each part is a digest.
#[derive(Clone, Serialize, Deserialize, PartialEq, Eq)]
pub struct Key {
    /// The working tree's path and the machine's kind. What git ignores differs between checkouts.
    place: String,
    definition: String,
    pub inputs: String,
    /// Empty in what a release kept that did not look at ignored files.
    #[serde(default)]
    pub ignored: String,
    tools: String,
    watched: String,
    versions: String,
    /// Empty unless the check reads git.
    history: String,
    environment: String,
    confine: String,
}

impl Key {
    pub fn new(
        set: &CheckSet,
        context: &Context,
        check: &Check,
        variables: &Variables,
        tools: Digest,
        watched: &str,
        versions: Digest,
    ) -> Self {
        // A description, or whether it is required, changes nothing about a run.
        let Check { id, argv, cwd, inputs, timeout_ms, max_output_bytes, unconfined, .. } = check;
        Self {
            place: digest(&(
                &set.project.checks_dir,
                context.runtime.platform,
                &context.architecture,
            )),
            definition: digest(&(id, argv, cwd, inputs, timeout_ms, max_output_bytes)),
            inputs: String::new(),
            ignored: String::new(),
            tools: tools.to_string(),
            watched: watched.to_owned(),
            versions: versions.to_string(),
            history: String::new(),
            environment: digest(variables),
            confine: if *unconfined { String::new() } else { digest(&set.policy.confine) },
        }
    }

    pub fn with_history(self, set: &CheckSet, check: &Check, now: &History) -> Self {
        let is_read = history::is_read_by(&set.policy, check);
        Self { history: if is_read { now.digest.clone() } else { String::new() }, ..self }
    }

    pub fn with_ignored(&self, ignored: &str) -> Self {
        Self { ignored: ignored.to_owned(), ..self.clone() }
    }

    /// The name of its evidence.
    pub fn name(&self) -> String {
        crate::project::store::name_for(&[&json::compact(self)])
    }

    /// A name that stands only for the check and its inputs.
    pub fn name_of_inputs(&self) -> String {
        crate::project::store::name_for(&[&self.place, &self.definition, &self.inputs])
    }

    /// What differs besides the inputs and the ignored files.
    pub fn differences(&self, other: &Self) -> impl Iterator<Item = &'static str> {
        let parts = [
            (self.place == other.place, "the machine changed"),
            (self.definition == other.definition, "its definition changed"),
            (self.tools == other.tools, "its tool or that tool's packages changed"),
            (self.watched == other.watched, "a watched file changed"),
            (self.versions == other.versions, "a toolchain's version changed"),
            (self.history == other.history, "it reads git, whose HEAD, index or refs changed"),
            (self.environment == other.environment, "a variable changed"),
            (self.confine == other.confine, "its confinement changed"),
        ];
        parts.into_iter().filter(|(same, _)| !same).map(|(_, what)| what)
    }
}

fn digest(value: &impl Serialize) -> String {
    Digest::of(json::compact(value).as_bytes()).to_string()
}
