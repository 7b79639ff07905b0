//! Reading an event. Keys that are not read here are ignored, and one of the wrong type is a fault.

use super::call::Call;
use super::surrogates;
use crate::agents::{Agent, HookPoint};
use crate::base::error::Error;
use crate::json::{self, Cause, Keyword, Kind, Limits, Node, words};
use crate::project::store::State;
use crate::project::store::name_for;
use crate::wit::types::{Document, Platform};

/// An event holds the whole of a file that is to be written.
pub const EVENT_LIMITS: Limits = Limits { bytes: 16 << 20, depth: 64, values: 1 << 18 };

/// In the state folder.
pub const TURNS: &str = "turns";

words!(
    /// Cursor and Copilot run the hooks in Claude Code's settings too.
    pub enum Caller {
        Claude = "claude",
        Codex = "codex",
        Gemini = "gemini",
        Cursor = "cursor",
        Copilot = "copilot",
    }
);

pub struct Event {
    pub caller: Caller,
    pub session: Option<String>,
    /// Where the tool would run.
    pub cwd: Option<String>,
    /// The agent's project, if the event names it.
    pub workspace: Option<String>,
    /// Whether `ask` would bring the user a prompt.
    pub can_ask: bool,
    pub kind: EventKind,
}

pub enum EventKind {
    Tool(Call),
    TurnBegins {
        prompt: String,
    },
    /// `is_repeated` if the agent has gone on after a block.
    Stop {
        is_repeated: bool,
    },
    Other,
}

impl Event {
    pub fn read(agent: &str, document: &Document, platform: Platform) -> Result<Self, Error> {
        let agent = Agent::named(agent)?;
        let event = json::decode(document, EVENT_LIMITS).and_then(|text| {
            let text = surrogates::repaired(&text);
            json::apply(&text, &json::parse(&text, EVENT_LIMITS)?, |it| event(it, agent, platform))
        });
        event.map_err(|rejection| Error::rejected("the event on stdin", &rejection))
    }

    /// Where its session's turn is recorded. Nothing if it names no session.
    pub fn record_path(&self, state: &State) -> Option<String> {
        let name = name_for(&[self.caller.word(), self.session.as_ref()?]);
        Some(state.path(&format!("{TURNS}/{name}")))
    }
}

fn event(root: Node<'_>, agent: Agent, platform: Platform) -> Option<Event> {
    let caller = caller(object(root)?, agent);
    let text = |keys: &[&str]| first(root, keys).os_string();
    let name = match caller {
        Caller::Copilot if has(root, "toolName") => "PreToolUse",
        Caller::Copilot if has(root, "stopReason") => "Stop",
        Caller::Copilot if has(root, "sessionId") && has(root, "prompt") => "UserPromptSubmit",
        Caller::Copilot if has(root, "sessionId") => "",
        _ => required(root, &["hook_event_name"]).text()?,
    };
    let point = match (caller, name) {
        (Caller::Cursor, "preToolUse" | "beforeShellExecution") => Some(HookPoint::BeforeTool),
        (Caller::Cursor, "beforeSubmitPrompt") => Some(HookPoint::TurnBegins),
        (Caller::Cursor, "stop") => Some(HookPoint::Stop),
        _ => HookPoint::ALL.into_iter().find(|point| agent.event(*point) == name),
    };
    let can_ask = match caller {
        Caller::Claude | Caller::Copilot => true,
        Caller::Cursor => name == "beforeShellExecution",
        // Codex would run the command, and Gemini would end a headless run without a word.
        Caller::Codex | Caller::Gemini => false,
    };
    let kind = EventKind::Other;
    let mut event = Event { caller, session: None, cwd: None, workspace: None, can_ask, kind };
    let Some(point) = point else { return Some(event) };
    event.session = text(&["session_id", "sessionId", "conversation_id"]);
    event.cwd = text(&["cwd"]).filter(|it| !it.is_empty());
    if caller == Caller::Cursor {
        let roots = first(root, &["workspace_roots"]).list(0..=usize::MAX, Node::os_string);
        event.workspace = roots.into_iter().flatten().next();
    }
    event.kind = match point {
        HookPoint::BeforeTool => match Call::read(root, caller, platform)? {
            Some(call) => EventKind::Tool(call),
            None => EventKind::Other,
        },
        HookPoint::TurnBegins => {
            let prompt = root.get("prompt").value().and_then(|it| it.as_str());
            EventKind::TurnBegins { prompt: prompt.unwrap_or_default().to_owned() }
        }
        HookPoint::Stop => EventKind::Stop {
            is_repeated: first(root, &["stop_hook_active"]).boolean() == Some(true)
                || first(root, &["loop_count"]).unsigned(0..=u64::MAX).is_some_and(|it| it > 0),
        },
    };
    Some(event)
}

fn caller(root: Node<'_>, agent: Agent) -> Caller {
    // In Claude Code's spelling, Copilot adds a time and leaves out the mode.
    let is_copilot =
        has(root, "sessionId") || has(root, "timestamp") && !has(root, "permission_mode");
    match agent {
        Agent::Claude if has(root, "cursor_version") || has(root, "conversation_id") => {
            Caller::Cursor
        }
        Agent::Claude if is_copilot => Caller::Copilot,
        Agent::Claude => Caller::Claude,
        Agent::Codex => Caller::Codex,
        Agent::Gemini => Caller::Gemini,
    }
}

pub fn object(node: Node<'_>) -> Option<Node<'_>> {
    node.map(0..=usize::MAX, |_, _| Some(())).map(|_| node)
}

/// `null` counts as absent.
pub fn has(node: Node<'_>, key: &str) -> bool {
    node.get(key).value().is_some_and(|it| !matches!(it.kind, Kind::Null))
}

/// The first of these members that is there, or an absent node.
pub fn first<'a>(node: Node<'a>, keys: &[&str]) -> Node<'a> {
    keys.iter().find(|key| has(node, key)).map_or(node.only_if(false), |key| node.get(key))
}

/// As [`first`], where none is a fault.
pub fn required<'a>(node: Node<'a>, keys: &[&'static str]) -> Node<'a> {
    let found = first(node, keys);
    if let (None, Some(key)) = (found.value(), keys.first()) {
        node.refuse::<()>(
            Cause::MissingKey(key),
            "the agent's hook must send it; upgrade Holdshort",
        );
    }
    found
}
