//! Reading an event. Keys that are not read here are ignored, and one of the wrong type is a fault.

use super::answer::{BEFORE_YOU_STOP, NOT_DONE};
use super::surrogates;
use crate::agents::adapters::{self, Agent, Background, Caller, HookPoint, Prompter, StartFolder};
use crate::agents::payload::{EVENT_LIMITS, first, object};
use crate::agents::tool_call::Call;
use crate::base::error::Error;
use crate::json::{self, Node};
use crate::project::store::State;
use crate::project::store::name_for;
use crate::wit::types::{Document, Platform};

/// In the state folder.
pub const TURNS: &str = "turns";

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
    TurnBegins { prompter: Prompter },
    Stop(Stop),
    Other,
}

pub struct Stop {
    /// The agent has gone on after a block.
    pub is_repeated: bool,
    pub is_planning: bool,
    pub background: Background,
}

impl Event {
    pub fn read(agent: &str, document: &Document, platform: Platform) -> Result<Self, Error> {
        let agent = adapters::named(agent)?;
        let event = json::decode(document, EVENT_LIMITS).and_then(|text| {
            let text = surrogates::repaired(&text);
            json::apply(&text, &json::parse(&text, EVENT_LIMITS)?, |root| {
                event(root, agent, platform)
            })
        });
        event.map_err(|rejection| Error::rejected("the event on stdin", &rejection))
    }

    /// What the paths of its session's records start with. Nothing if it names no session.
    pub fn record_path(&self, state: &State) -> Option<String> {
        let name = name_for(&[self.caller.name(), self.session.as_ref()?]);
        Some(state.path(&format!("{TURNS}/{name}")))
    }
}

fn event(root: Node<'_>, agent: Agent, platform: Platform) -> Option<Event> {
    let caller = agent.other_caller(object(root)?).unwrap_or(agent);
    let text = |keys: &[&str]| first(root, keys).os_string();
    let name = caller.read_event_name(root)?;
    let can_ask = caller.can_ask(name);
    let kind = EventKind::Other;
    let mut event = Event { caller, session: None, cwd: None, workspace: None, can_ask, kind };
    let Some(point) = caller.hook_point(name) else { return Some(event) };
    let own_session = || text(&["session_id", "sessionId", "conversation_id"]);
    event.session = caller.parent_session(root).or_else(own_session);
    event.cwd = text(&["cwd"]).filter(|cwd| !cwd.is_empty());
    if let StartFolder::Listed(key) = caller.start_folder() {
        let roots = first(root, &[key]).list(0..=usize::MAX, Node::os_string);
        event.workspace = roots.into_iter().flatten().next();
    }
    event.kind = match point {
        HookPoint::BeforeTool => match caller.read_call(root, platform)? {
            Some(call) => EventKind::Tool(call),
            None => EventKind::Other,
        },
        HookPoint::TurnBegins => {
            let prompt = root.get("prompt").value().and_then(|value| value.as_str());
            let prompt = prompt.unwrap_or_default();
            let is_ours = [NOT_DONE, BEFORE_YOU_STOP].iter().any(|ours| prompt.contains(ours));
            let prompter = if is_ours { Prompter::Gate } else { caller.prompter(root, prompt) };
            EventKind::TurnBegins { prompter }
        }
        HookPoint::Stop => EventKind::Stop(Stop {
            is_repeated: first(root, &["stop_hook_active"]).boolean() == Some(true)
                || first(root, &["loop_count"])
                    .unsigned(0..=u64::MAX)
                    .is_some_and(|count| count > 0),
            is_planning: caller.is_planning(root),
            background: caller.background(root),
        }),
    };
    Some(event)
}
