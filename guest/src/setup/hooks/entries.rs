//! The three entries that an agent's settings should hold, and finding those that they do.

use super::{AgentConfig, command};
use crate::agents::adapters::{Agent, HookPoint, InstalledHook};
use crate::base::error::{Error, Result};
use crate::base::path;
use crate::checks::policy::Policy;
use crate::document::draft::string;
use crate::document::foreign::items;
use crate::io::session::Session;
use crate::json::{Kind, Value, edit};
use crate::project::Project;
use crate::setup::installed::PROGRAM;
use crate::setup::{installed, machine};
use crate::wit::types::Platform;

pub const HOOKS: &str = "hooks";
const HOUR_S: u64 = 3_600;
const DAY_S: u64 = 24 * HOUR_S;
/// With either, an agent would not wait for the hook, or not always call it.
const WEAKENING: [&str; 2] = ["async", "if"];

pub struct Wanted {
    agent: Agent,
    pub program: String,
    /// Whether the hooks look on PATH once `program` is gone.
    pub searches_path: bool,
    command: String,
    stop_s: u64,
}

pub fn find<'v, 'a>(root: &'v Value<'a>, agent: Agent) -> Vec<InstalledHook<'v, 'a>> {
    let Some(Kind::Object(events)) = root.get(HOOKS).map(|hooks| &hooks.kind) else {
        return Vec::new();
    };
    let mut entries = Vec::new();
    for (event, groups) in events.iter().map(|member| (&*member.key, &member.value)) {
        for (outer, group) in items(Some(groups)).iter().enumerate() {
            entries.extend(items(group.get(HOOKS)).iter().enumerate().filter_map(
                |(inner, handler)| {
                    let program = command::program(handler.get("command")?.as_str()?, agent)?;
                    Some(InstalledHook {
                        event,
                        position: (outer, inner),
                        program,
                        handler,
                        group,
                        groups,
                    })
                },
            ));
        }
    }
    entries
}

impl InstalledHook<'_, '_> {
    /// `text` without it, and without what held nothing else.
    pub fn remove(&self, text: &str, root: &Value<'_>) -> String {
        let holders = [self.group.get(HOOKS), Some(self.groups), root.get(HOOKS), Some(root)];
        let held = [Some(self.handler), Some(self.group), Some(self.groups), root.get(HOOKS)];
        let pairs = holders.into_iter().flatten().zip(held.into_iter().flatten());
        let mut pairs = pairs.skip_while(|(holder, _)| {
            holder.span != root.span && edit::holds_only_one_child(text, holder)
        });
        pairs.next().map_or(text.to_owned(), |(holder, held)| edit::remove(text, holder, held))
    }

    fn timeout(&self) -> u64 {
        match self.handler.get("timeout").map(|value| &value.kind) {
            Some(Kind::Number(digits)) => digits.parse().unwrap_or_default(),
            _ => 0,
        }
    }
}

/// Whether the hook should look on PATH once `program` is gone. An upgrade removes a folder that is
/// named after a version or a shell session, and settings in a repository go to other machines.
fn searches_path(platform: Platform, config: &AgentConfig, program: &str) -> bool {
    let is_version = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b'.' | b'_', b'0'..=b'9']);
    let holds_a_version = program.as_bytes().windows(3).any(is_version);
    platform != Platform::Windows && (holds_a_version || config.is_in_a_repository)
}

impl Wanted {
    pub async fn of(
        session: &Session,
        config: &AgentConfig,
        project: &Project,
        policy: Option<&Policy>,
        executable: &str,
    ) -> Result<Self> {
        let (platform, agent, present) = (session.platform(), config.agent, config.program());
        let program = session
            .observe(|queries| {
                let on_path = machine::on_path(queries, platform, PROGRAM);
                // After an upgrade, or on another machine, such a hook finds this program as it stands.
                if let Some(present) =
                    present.as_ref().filter(|present| searches_path(platform, config, present))
                    && machine::program(queries, present).is_none()
                    && on_path.as_ref().is_some_and(|found| {
                        installed::starts(queries, platform, found, executable)
                    })
                {
                    return Ok(present.clone());
                }
                // A link on PATH outlasts an upgrade that moves its target.
                let names = present.clone().into_iter().chain(on_path);
                let mut names = names.filter(|name| {
                    path::is_absolute(platform, name) && !path::contains(&project.root, name)
                });
                let own = machine::program(queries, executable);
                let link =
                    names.find(|name| own.is_some() && machine::program(queries, name) == own);
                Ok(link.unwrap_or(executable.to_owned()))
            })
            .await?;
        let searches_path = searches_path(platform, config, &program);
        let command = match searches_path {
            true => command::write_with_fallback(agent, &program),
            false => command::write(platform, agent, &program),
        };
        let budget_ms: u64 =
            policy.iter().flat_map(|policy| &policy.checks).map(|check| check.timeout_ms).sum();
        // Whole days, since Codex asks for a new approval of a changed hook.
        let stop_s = (budget_ms / 1_000 + HOUR_S).next_multiple_of(DAY_S);
        Ok(Self { agent, command, program, searches_path, stop_s })
    }

    /// Hooks that could not be told from another program's could be neither updated nor removed.
    pub fn check_name(&self) -> Result<()> {
        let fix = format!("give it a name that starts with {PROGRAM}");
        let refuse = || Error::new(&self.program, "a hook cannot run it by that name", fix);
        command::program(&self.command, self.agent).map(drop).ok_or_else(refuse)
    }

    /// `text` one edit nearer to having this hook point's entry, once. Nothing when it has.
    pub fn next_edit(&self, text: &str, root: &Value<'_>, point: HookPoint) -> Option<String> {
        let event = self.agent.event_name(point);
        let mut entries = find(root, self.agent);
        entries.retain(|entry| entry.event == event);
        let Some(entry) = entries.last() else { return Some(self.add(text, root, point)) };
        let matcher = entry.group.get("matcher").and_then(Value::as_str);
        if entries.len() > 1
            || point == HookPoint::BeforeTool && matcher != Some(self.agent.installation().matcher)
        {
            return Some(entry.remove(text, root));
        }
        let says = |key: &str| entry.handler.get(key).and_then(Value::as_str);
        let is_sound = (says("type"), says("command")) == (Some("command"), Some(&self.command))
            && says("onFailure") == self.on_failure(point)
            && entry.timeout() >= self.timeout(point)
            && WEAKENING.iter().all(|key| entry.handler.get(key).is_none());
        (!is_sound)
            .then(|| edit::replace(text, entry.handler, &self.handler(point, entry.timeout())))
    }

    /// What is missing on the way down comes first, empty.
    fn add(&self, text: &str, root: &Value<'_>, point: HookPoint) -> String {
        let event = self.agent.event_name(point);
        match root.get(HOOKS).map(|hooks| (hooks, hooks.get(event))) {
            None => edit::append(text, root, &format!("\"{HOOKS}\": {{}}")),
            Some((hooks, None)) => edit::append(text, hooks, &format!("\"{event}\": []")),
            Some((_, Some(groups))) => edit::append(text, groups, &self.group(point)),
        }
    }

    fn group(&self, point: HookPoint) -> String {
        let matcher = (point == HookPoint::BeforeTool).then(|| self.agent.installation().matcher);
        let matcher = matcher
            .map(|matcher| format!("  \"matcher\": {},\n", string(matcher)))
            .unwrap_or_default();
        let handler = self.handler(point, 0).replace('\n', "\n    ");
        format!("{{\n{matcher}  \"{HOOKS}\": [\n    {handler}\n  ]\n}}")
    }

    /// Another project may need the timeout that is there, so it never falls.
    fn handler(&self, point: HookPoint, least_timeout: u64) -> String {
        let (command, timeout) = (string(&self.command), self.timeout(point).max(least_timeout));
        let on_failure =
            self.on_failure(point).map(|action| format!(",\n  \"onFailure\": \"{action}\""));
        format!(
            "{{\n  \"type\": \"command\",\n  \"command\": {command},\n  \"timeout\": {timeout}{}\n}}",
            on_failure.unwrap_or_default()
        )
    }

    /// In the agent's own unit.
    fn timeout(&self, point: HookPoint) -> u64 {
        let seconds = match point {
            HookPoint::BeforeTool => 30,
            HookPoint::TurnBegins => 60,
            HookPoint::Stop => self.stop_s,
        };
        seconds * self.agent.installation().timeout_units
    }

    /// A failure must not swallow the user's prompt, and at Stop it would make Codex loop.
    fn on_failure(&self, point: HookPoint) -> Option<&'static str> {
        (point == HookPoint::BeforeTool && self.agent.installation().takes_on_failure)
            .then_some("block")
    }
}
