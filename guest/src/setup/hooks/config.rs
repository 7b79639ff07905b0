//! The user's own settings file for an agent.

use super::entries::{self, HOOKS, Wanted};
use super::plugin;
use crate::agents::adapters::{Agent, HookPoint, Installed};
use crate::base::error::{Error, Result};
use crate::base::path::{self, join};
use crate::document::diagnostic::text_of;
use crate::document::draft::encode_like;
use crate::document::foreign::LIMITS;
use crate::io::folders;
use crate::io::queries::Queries;
use crate::io::session::{Session, needed};
use crate::json::{self, Kind, Value};
use crate::project::Project;
use crate::setup::installed::PROGRAM;
use crate::wit::effects::{EditedFile, Effect};
use crate::wit::types::{Document, Platform};

const LEFT_ALONE: &str = "it was left alone, so run this again afterwards";

pub struct AgentConfig {
    pub agent: Agent,
    /// As the agent knows it.
    pub path: String,
    /// Where that leads. An edit goes there, so a link stays a link.
    real_path: String,
    /// As dotfiles often are.
    pub is_in_a_repository: bool,
    document: Document,
    pub text: String,
}

impl AgentConfig {
    /// One agent's faulty settings do not stop a command.
    pub async fn read(session: &Session, agent: Agent) -> Result<Result<Self>> {
        let platform = session.platform();
        session.observe(|queries| Ok(Self::observe(queries, platform, agent))).await
    }

    fn observe(queries: &Queries<'_>, platform: Platform, agent: Agent) -> Result<Self> {
        let folder = needed(agent.name(), agent.installation().folder(queries, platform))?
            .ok_or_else(|| {
                Error::new(
                    agent.name(),
                    "its settings have no folder",
                    "set HOME to an absolute path",
                )
            })?;
        let path = join(&folder, agent.installation().file);
        let real_path = needed(&path, queries.resolve(&path))?.path.clone();
        let repository =
            folders::working_tree_top(queries, path::parent(&real_path).unwrap_or("/"));
        let document = needed(&path, queries.read_or_missing(&real_path, LIMITS.bytes))?;
        let text = match document.bytes().unwrap_or_default() {
            _ if agent.plugin().is_some() => text_of(&document).into_owned(),
            bytes if bytes.trim_ascii().is_empty() => "{}\n".to_owned(),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                let cause = "not UTF-8, so the agent may not read it";
                return Err(Error::new(path, cause, "save it as UTF-8").and(LEFT_ALONE));
            }
            _ => json::decode(&document, LIMITS)
                .map_err(|rejection| rejected(&path, &rejection))?
                .into_owned(),
        };
        let is_in_a_repository = matches!(repository, Ok(Some(_)));
        Ok(Self { agent, path, real_path, is_in_a_repository, document, text })
    }

    /// Why the agent would not call the hooks that are here.
    pub fn obstacle(&self, queries: &Queries<'_>, project: &Project) -> Option<Error> {
        if self.agent.plugin().is_some() {
            return self
                .agent
                .obstacle(queries, &Installed { path: &self.path, hooks: &[], project });
        }
        let root = self.root().ok()?;
        let hooks = entries::find(&root, self.agent);
        if hooks.is_empty() {
            return None;
        }
        if !self.agent.installation().takes_comments && json::parse(&self.text, LIMITS).is_err() {
            let cause = "it has comments, which this agent does not take in its settings";
            return Some(Error::new(&self.path, cause, "remove them"));
        }
        self.agent.obstacle(queries, &Installed { path: &self.path, hooks: &hooks, project })
    }

    pub(super) fn root(&self) -> Result<Value<'_>> {
        self.parse(&self.text)
    }

    pub(super) fn parse<'a>(&self, text: &'a str) -> Result<Value<'a>> {
        json::parse_with_comments(text, LIMITS)
            .map_err(|rejection| rejected(&self.path, &rejection))
    }

    /// What its first hook of Holdshort's runs.
    pub fn program(&self) -> Option<String> {
        self.program_in(&self.text)
    }

    fn program_in(&self, text: &str) -> Option<String> {
        if self.agent.plugin().is_some() {
            return plugin::program(text);
        }
        let root = self.parse(text).ok()?;
        entries::find(&root, self.agent).into_iter().next().map(|hook| hook.program)
    }

    /// One line on what saving `text` does.
    pub fn describe(&self, text: &str) -> String {
        let verb = if self.program().is_some() { "update" } else { "add" };
        let events = HookPoint::ALL.map(|point| self.agent.event_name(point)).join(", ");
        let program = self
            .program_in(text)
            .map(|program| format!(", which run {program}"))
            .unwrap_or_default();
        match self.agent.plugin() {
            Some(_) => format!("{}: {verb} a plugin with the hooks{program}", self.path),
            None => format!("{}: {verb} the hooks for {events}{program}", self.path),
        }
    }

    /// Its text with the wanted hooks, unless it has them.
    pub fn with_hooks(&self, wanted: &Wanted) -> Result<Option<String>> {
        if let Some(source) = self.agent.plugin() {
            let present = Some(self.text.as_str()).filter(|text| !text.trim().is_empty());
            return plugin::update(source, wanted, &self.path, present)
                .map_err(|error| error.and(LEFT_ALONE));
        }
        self.check_shape()?;
        wanted.check_name()?;
        self.edited(|text, root| {
            HookPoint::ALL.iter().find_map(|point| wanted.next_edit(text, root, *point))
        })
    }

    /// Its text without Holdshort's hooks, if it has any.
    pub fn without_hooks(&self) -> Result<Option<String>> {
        if self.agent.plugin().is_some() {
            return Ok(plugin::is_ours(&self.text).then(String::new));
        }
        if !self.text.contains(PROGRAM) {
            return Ok(None);
        }
        self.edited(|text, root| Some(entries::find(root, self.agent).last()?.remove(text, root)))
    }

    /// Applies `edit` until it has no more to do.
    fn edited(&self, edit: impl Fn(&str, &Value<'_>) -> Option<String>) -> Result<Option<String>> {
        /// Each one parses the whole file.
        const MAX_EDITS: usize = 64;
        let mut text = self.text.clone();
        for _ in 0..MAX_EDITS {
            let Some(next) = edit(&text, &self.parse(&text)?) else {
                return Ok((text != self.text).then_some(text));
            };
            text = next;
        }
        let fix = "remove Holdshort's entries yourself";
        Err(Error::new(&self.path, "its hooks could not be put in order", fix).and(LEFT_ALONE))
    }

    fn check_shape(&self) -> Result<()> {
        let root = self.root()?;
        let (hooks, is_object) =
            (root.get(HOOKS), |value: &Value<'_>| matches!(value.kind, Kind::Object(_)));
        let mut events = HookPoint::ALL.into_iter().map(|point| self.agent.event_name(point));
        let is_odd = |event: &&str| {
            hooks
                .and_then(|hooks| hooks.get(event))
                .is_some_and(|groups| !matches!(groups.kind, Kind::Array(_)))
        };
        let cause = match events.find(is_odd) {
            _ if !is_object(&root) => "it is not a JSON object".to_owned(),
            _ if !hooks.is_none_or(is_object) => format!("\"{HOOKS}\" is not an object"),
            Some(event) => format!("{HOOKS}.{event} is not a list"),
            None => return Ok(()),
        };
        Err(Error::new(&self.path, cause, "correct that").and(LEFT_ALONE))
    }

    pub async fn save(&self, session: &Session, text: &str) -> Result<()> {
        let original = self.document.bytes().ok().filter(|_| self.agent.plugin().is_none());
        let content = encode_like(original.unwrap_or_default(), text);
        let (path, before) = (self.real_path.clone(), self.document.clone());
        let effect = match text {
            // A link goes too, since OpenCode would report one that leads nowhere.
            "" if self.agent.plugin().is_some() => Effect::Remove(vec![path, self.path.clone()]),
            _ => Effect::Edit(EditedFile { path, before, content }),
        };
        let saved = session.perform(effect).await;
        saved.map_err(|cause| Error::new(&self.path, cause, "fix that").and(LEFT_ALONE))
    }
}

fn rejected(path: &str, rejection: &json::Rejection) -> Error {
    Error::rejected(path, rejection).and(LEFT_ALONE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::adapters::{self, Installation};
    use crate::io::memory_host::{HOME, MemoryHost};
    use crate::wit::types::Output;

    /// Prints the new text of the settings, or nothing if they had the hooks.
    fn install(host: &mut MemoryHost, agent: Agent) -> Output {
        host.run(async move |session| {
            let project = Project::find(session).await?;
            let config = AgentConfig::read(session, agent).await??;
            let wanted = Wanted::of(session, &config, &project, None, "/bin/holdshort").await?;
            let text = config.with_hooks(&wanted)?;
            if let Some(text) = &text {
                config.save(session, text).await?;
            }
            Ok(Output::success(text.unwrap_or_default()))
        })
    }

    #[test]
    fn each_agents_hooks_go_in_once_and_come_out_without_a_trace() {
        const OWN: &str = "{\n  \"theme\": \"dark\"\n}\n";
        for &agent in adapters::ALL.iter().filter(|agent| agent.plugin().is_none()) {
            let Installation { folder, file, .. } = agent.installation();
            let path = format!("{HOME}/{folder}/{file}");
            let mut host = MemoryHost::with(&[(&path, OWN)]);

            let text = install(&mut host, agent).out;
            let command = format!("/bin/holdshort hook {}", agent.name());
            assert_eq!(text.matches(&command).count(), HookPoint::ALL.len(), "{text}");
            assert_eq!(install(&mut host, agent), Output::success(String::new()));

            let removed = host.run(async move |session| {
                let config = AgentConfig::read(session, agent).await??;
                Ok(Output::success(config.without_hooks()?.unwrap_or_default()))
            });
            assert_eq!(removed.out, OWN);
        }
    }
}
