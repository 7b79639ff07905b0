//! Everything that differs between agents, in one file for each.
//!
//! To add an agent, write a file here that implements [`Adapter`], and put it in [`ALL`]. The hooks,
//! `init`, `doctor` and `hook remove` then know it. The command rules and the sandbox lie below this
//! module, so its settings are protected through `protected.rs`; a test here fails until they are.
//!
//! [`Protocol`] is the half of an adapter that a hook call uses. Cursor has only that half: it
//! runs the hooks in Claude Code's settings, so nothing is installed for it. Most agents
//! follow Claude Code's protocol, and the provided methods are therefore its behaviour.

mod answers;
mod claude;
mod claude_prefix;
mod claude_rules;
mod codex;
mod codex_rules;
mod copilot;
mod cursor;
mod gemini;
mod gemini_policy;
mod import;
mod installation;
mod opencode;
mod route;
mod starlark;

pub use self::claude_prefix::Script;
pub use self::import::{Import, Source};
pub use self::installation::{FolderVariable, Installation, Installed, InstalledHook};
pub use self::route::{CONFINE, READ_ONLY, Route, WRAP, WrapperFile, own_program, shell_word};
use super::payload::{has, required};
use super::tool_call::Call;
use crate::base::error::Error;
use crate::document::foreign::items;
use crate::io::queries::Queries;
use crate::json::{self, Node, Value};
use crate::project::Project;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::{Document, Platform};

/// The agents that `init` sets up.
pub const ALL: &[Agent] =
    &[&claude::Claude, &codex::Codex, &gemini::Gemini, &copilot::Copilot, &opencode::OpenCode];

pub type Agent = &'static dyn Adapter;
/// The program that sent an event.
pub type Caller = &'static dyn Protocol;

/// When a hook is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookPoint {
    BeforeTool,
    TurnBegins,
    Stop,
}

impl HookPoint {
    pub const ALL: [Self; 3] = [Self::BeforeTool, Self::TurnBegins, Self::Stop];
}

/// Who sent a prompt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prompter {
    User,
    /// It tells its model that a background task has ended, or starts a subagent.
    Agent,
    /// It is our own block of a stop.
    Gate,
}

/// What an agent has left running at a stop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Background {
    Nothing,
    Command,
    Subagent,
}

/// Where a hook learns the folder that the agent was started in.
#[derive(Clone, Copy)]
pub enum StartFolder {
    /// In this environment variable.
    Variable(&'static str),
    /// In the first item of the event's list with this key.
    Listed(&'static str),
    /// The hook itself is started there.
    OfTheHook,
}

/// How to read an agent's events, and how to answer them. Each answer is the whole of stdout.
pub trait Protocol {
    /// As `holdshort hook`, the log and the state folder spell it. It is also the name of its program.
    fn name(&self) -> &'static str;

    fn start_folder(&self) -> StartFolder;

    /// As its settings and its payloads spell it.
    fn event_name(&self, point: HookPoint) -> &'static str {
        match point {
            HookPoint::BeforeTool => "PreToolUse",
            HookPoint::TurnBegins => "UserPromptSubmit",
            HookPoint::Stop => "Stop",
        }
    }

    /// The name of the event that a payload reports.
    fn read_event_name<'a>(&self, payload: Node<'a>) -> Option<&'a str> {
        required(payload, &["hook_event_name"]).text()
    }

    /// Nothing for an event that Holdshort does not answer.
    fn hook_point(&self, event_name: &str) -> Option<HookPoint> {
        HookPoint::ALL.into_iter().find(|point| self.event_name(*point) == event_name)
    }

    /// What a tool is about to do. The outer `None` is a fault in the payload, and the inner one
    /// is a tool that Holdshort does not judge.
    fn read_call(&self, payload: Node<'_>, platform: Platform) -> Option<Option<Call>>;

    /// Whether answering this event with `ask` would bring the user a prompt.
    fn can_ask(&self, event_name: &str) -> bool;

    /// Answers a tool call. The decision is never `defer`, which every agent reads from silence.
    fn answer_tool(&self, decision: Decision, reason: &str) -> String;

    /// How this command would get into the sandbox. `started` is where the agent was started.
    fn route(
        &self,
        _queries: &Queries<'_>,
        _platform: Platform,
        _started: &str,
        _command: &str,
    ) -> Route {
        Route::Bare
    }

    /// For [`Route::Rewrite`]: has the call in `payload` run `command` in place of its own.
    fn answer_rewritten(&self, _payload: &Document, _command: &str) -> Option<String> {
        None
    }

    /// Makes the agent go on working, and the model read `reason`.
    fn block_stop(&self, reason: &str) -> String {
        answers::decision("block", reason)
    }

    /// Shows the user a message that the model does not see. Nothing if only stderr can.
    fn tell_the_user(&self, message: &str) -> Option<String> {
        Some(answers::system_message(message))
    }

    /// Whether exit status 2 makes it go on working, as [`Self::block_stop`] does.
    fn status_blocks_a_stop(&self) -> bool {
        true
    }

    /// For a program that also runs another agent's hooks: whether its own are sure to get this event.
    fn has_own_hook(&self, _queries: &Queries<'_>, _platform: Platform, _point: HookPoint) -> bool {
        false
    }

    /// For an event of a subagent that has a session of its own, the session that started it.
    fn parent_session(&self, _payload: Node<'_>) -> Option<String> {
        None
    }

    fn prompter(&self, payload: Node<'_>, prompt: &str) -> Prompter {
        let is_notification = prompt.trim_start().starts_with("<task-notification>");
        if is_notification || has(payload, "agent_id") { Prompter::Agent } else { Prompter::User }
    }

    /// Whether it may only read and plan.
    fn is_planning(&self, payload: Node<'_>) -> bool {
        payload.get("permission_mode").value().and_then(Value::as_str) == Some("plan")
    }

    fn background(&self, payload: Node<'_>) -> Background {
        let tasks = items(payload.get("background_tasks").value()).iter().map(|task| {
            let text = |key| task.get(key).and_then(Value::as_str);
            match (text("status"), text("type")) {
                (Some("completed" | "failed" | "killed" | "stopped"), _) => Background::Nothing,
                (Some("running" | "pending"), Some("subagent" | "workflow")) => {
                    Background::Subagent
                }
                _ => Background::Command,
            }
        });
        tasks.max().unwrap_or(Background::Nothing)
    }

    /// Whether a stop may follow a block without saying so.
    fn forgets_blocks(&self) -> bool {
        false
    }
}

/// An agent that Holdshort installs hooks for.
pub trait Adapter: Protocol {
    /// Where its hooks go, and how they are written.
    fn installation(&self) -> Installation;

    /// The source of the file to install, if it loads a plugin in place of running hook commands.
    fn plugin(&self) -> Option<&'static str> {
        None
    }

    /// Why it would not call the hooks that are in its settings.
    fn obstacle(&self, queries: &Queries<'_>, installed: &Installed<'_>) -> Option<Error>;

    /// Its own command rules in this project, which `init` carries over.
    fn own_rules(&self, _queries: &Queries<'_>, _project: &Project) -> Vec<Source> {
        Vec::new()
    }

    /// What `init` must write for its commands to be confined. Nothing if they never are.
    fn wrapper_file(&self) -> Option<WrapperFile> {
        None
    }

    /// Whether its settings put its commands in a sandbox of its own.
    fn has_own_sandbox(&self, _queries: &Queries<'_>, _platform: Platform, _started: &str) -> bool {
        false
    }

    /// The program that sent this payload, if it is another one that runs this agent's hooks.
    fn other_caller(&self, _payload: Node<'_>) -> Option<Caller> {
        None
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|agent| agent.name())
}

pub fn named(name: &str) -> Result<Agent, Error> {
    ALL.iter().copied().find(|agent| agent.name() == name).ok_or_else(|| {
        let fix = match json::nearest(name, names()) {
            Some(nearest) => format!("did you mean {nearest}?"),
            None => format!("name one of {}", Vec::from_iter(names()).join(", ")),
        };
        Error::new(name, "not an agent that Holdshort knows", fix)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::path;
    use crate::protected;

    #[test]
    fn no_rule_can_open_an_agents_settings() {
        for agent in ALL {
            let Installation { folder, file, .. } = agent.installation();
            let hooks = format!("/home/me/{folder}/{file}");
            assert!(protected::is_protected(&hooks), "{hooks}");
            assert!(protected::enforces_the_rules(&hooks), "{hooks}");
            let is_guarded = |(_, base, names): &(_, &str, &[&str])| {
                let base = path::normal("/home/me", base);
                names.iter().any(|name| path::contains(&path::join(&base, name), &hooks))
            };
            assert!(protected::GUARDED_IN_HOME.iter().any(is_guarded), "{hooks}");
            let (in_home, in_project) =
                (protected::PROTECTED_IN_HOME, protected::PROTECTED_IN_PROJECT);
            assert!(in_home.iter().any(|link| path::contains(folder, link)), "{folder}");
            assert!(in_project.iter().any(|link| link.contains(agent.name())), "{folder}");
        }
    }

    #[test]
    fn each_agent_knows_the_events_that_are_installed_for_it() {
        for agent in ALL {
            for point in HookPoint::ALL {
                assert!(
                    agent.hook_point(agent.event_name(point)) == Some(point),
                    "{}",
                    agent.name()
                );
            }
        }
    }

    #[test]
    fn each_caller_gets_a_denial_in_its_own_form() {
        let permission = r#""permissionDecision":"deny","permissionDecisionReason":"a\u202e""#;
        let nested =
            format!(r#"{{"hookSpecificOutput":{{"hookEventName":"PreToolUse",{permission}}}}}"#);
        let forms: [(Caller, &str); 5] = [
            (&claude::Claude, &nested),
            (&codex::Codex, &nested),
            (&gemini::Gemini, r#"{"decision":"deny","reason":"a\u202e"}"#),
            (&copilot::Copilot, &format!("{{{permission}}}")),
            (
                &cursor::Cursor,
                r#"{"permission":"deny","user_message":"a\u202e","agent_message":"a\u202e"}"#,
            ),
        ];
        for (caller, form) in forms {
            assert_eq!(caller.answer_tool(Decision::Deny, "a\u{202e}"), format!("{form}\n"));
        }
    }

    #[test]
    fn a_misspelled_agent_gets_the_nearest_name() {
        let error = named("cluade").map(|agent| agent.name()).unwrap_err();
        assert!(error.to_string().ends_with("did you mean claude?"), "{error}");
    }
}
