//! What sends an agent's commands to the sandbox: a file beside its settings, and for a shell prefix
//! the variable that names that file.

use super::AgentConfig;
use crate::agents::adapters::WrapperFile;
use crate::base::error::{Error, Result};
use crate::base::path::{self, join};
use crate::document::draft::string;
use crate::document::foreign::text;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::json::{Kind, Value, edit};
use crate::wit::effects::{Effect, StoredFile};

const ENV: &str = "env";
/// Stands in for a prefix that is still in use once the hooks are gone.
const PASSES_THROUGH: &str = "#!/bin/sh\n\
    case $1 in */shell-snapshots/snapshot-zsh*) exec zsh -c \"$1\" ;; esac\n\
    exec bash -c \"$1\"\n";

pub struct Wrapper {
    pub kind: WrapperFile,
    pub path: String,
    wanted: String,
    /// What the file holds now.
    found: Option<String>,
    /// The variable as the settings have it.
    in_settings: Option<String>,
    /// The variable as the user's shell has it.
    inherited: Option<String>,
    /// Why the variable cannot be put in the settings.
    pub obstacle: Option<String>,
}

impl Wrapper {
    /// Nothing for an agent that has none. It would run the program at `program`.
    pub fn observe(queries: &Queries<'_>, config: &AgentConfig, program: &str) -> Option<Self> {
        let kind = config.agent.wrapper_file()?;
        let path = join(path::parent(&config.path)?, kind.name);
        let root = config.root().ok()?;
        let in_settings = kind.variable.and_then(|name| value_in(&root, name)?.as_str());
        let inherited = kind.variable.and_then(|name| queries.variable(name).ok()?);
        let inherited = inherited.filter(|prefix| !prefix.is_empty());
        let has_odd_env = root.get(ENV).is_some_and(|env| !matches!(env.kind, Kind::Object(_)));
        let obstacle = kind.variable.and_then(|name| match in_settings.or(inherited) {
            Some(prefix) if prefix == path => None,
            Some(prefix) => Some(format!(
                "{name} is already \"{prefix}\", and there can be only one prefix; to have the sandbox, \
                 remove yours and run `holdshort init`"
            )),
            None if has_odd_env => Some(format!("\"{ENV}\" in {} is not an object", config.path)),
            None if path.contains(" -") => Some(format!("the agent would split {path} at \" -\"")),
            // Where the file is missing, the agent could start no command at all.
            None if config.is_in_a_repository => Some(format!(
                "its settings are in a repository, and may reach machines that lack the prefix; to \
                 have the sandbox, export {name}={path} in this machine's shell and run `holdshort init`"
            )),
            None => None,
        });
        Some(Self {
            wanted: (kind.text)(queries, program),
            found: text(queries, &path).map(Into::into),
            in_settings: in_settings.map(str::to_owned),
            inherited: inherited.map(str::to_owned),
            kind,
            path,
            obstacle,
        })
    }

    pub fn is_written(&self) -> bool {
        self.found.as_ref() == Some(&self.wanted)
    }

    /// Whether the agent would use the file, if it is there.
    pub fn is_named(&self) -> bool {
        self.kind.variable.is_none()
            || self.in_settings.as_ref().or(self.inherited.as_ref()) == Some(&self.path)
    }

    pub fn exists(&self) -> bool {
        self.found.is_some()
    }

    /// The user's shell, or the session that this runs in, names the file. So removing it would stop the agent's every command.
    pub fn is_exported(&self) -> bool {
        self.inherited.as_ref() == Some(&self.path)
    }

    /// The settings `text` with the variable, unless nothing needs it.
    pub fn with_variable(&self, config: &AgentConfig, text: &str) -> Result<Option<String>> {
        let Some(name) = self.kind.variable.filter(|_| !self.is_named()) else { return Ok(None) };
        let (root, member) = (config.parse(text)?, format!("\"{name}\": {}", string(&self.path)));
        Ok(Some(match root.get(ENV) {
            Some(env) => match env.get(name) {
                Some(value) => edit::replace(text, value, &string(&self.path)),
                None => edit::append(text, env, &member),
            },
            None => edit::append(text, &root, &format!("\"{ENV}\": {{\n  {member}\n}}")),
        }))
    }

    /// The settings `text` without the variable, if it names this file.
    pub fn without_variable(&self, config: &AgentConfig, text: &str) -> Result<Option<String>> {
        let root = config.parse(text)?;
        let value = self.kind.variable.and_then(|name| value_in(&root, name));
        let value = value.filter(|value| value.as_str() == Some(&self.path));
        Ok(root.get(ENV).zip(value).map(|(env, value)| {
            match edit::holds_only_one_child(text, env) {
                true => edit::remove(text, &root, env),
                false => edit::remove(text, env, value),
            }
        }))
    }

    pub fn describe(&self) -> String {
        let how = self.kind.variable.map(|name| format!(", as {name}")).unwrap_or_default();
        format!("{}: run commands in the sandbox without a prompt{how}", self.path)
    }

    /// It must be there before the settings name it.
    pub async fn write(&self, session: &Session) -> Result<()> {
        let file = StoredFile { path: self.path.clone(), content: self.wanted.clone().into() };
        let effect = if self.kind.variable.is_some() {
            Effect::StoreProgram(file)
        } else {
            Effect::Store(file)
        };
        session.perform(effect).await.map_err(|cause| self.fault(cause))
    }

    /// With no hook to write tickets, the prefix would confine everything.
    pub async fn disarm(&self, session: &Session) -> Result<()> {
        let file = StoredFile { path: self.path.clone(), content: PASSES_THROUGH.into() };
        session.perform(Effect::StoreProgram(file)).await.map_err(|cause| self.fault(cause))
    }

    pub async fn remove(&self, session: &Session) -> Result<()> {
        session
            .perform(Effect::Remove(vec![self.path.clone()]))
            .await
            .map_err(|cause| self.fault(cause))
    }

    fn fault(&self, cause: String) -> Error {
        Error::new(&self.path, cause, "fix that, and run this again")
    }
}

/// The variable, in the `env` of some settings.
pub fn value_in<'v, 'a>(root: &'v Value<'a>, name: &str) -> Option<&'v Value<'a>> {
    root.get(ENV)?.get(name)
}
