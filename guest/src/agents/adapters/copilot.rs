//! Copilot, which runs the hooks in Claude Code's settings, with payloads in its own spelling or in
//! Claude Code's.

use super::answers::Permission;
use super::claude::Claude;
use super::{HookPoint, Protocol, StartFolder};
use crate::agents::payload::{EVENT_LIMITS, has};
use crate::agents::tool_call::{Call, Tool, ToolKind};
use crate::commands::verdict::Use;
use crate::json::{self, Node};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::{Document, Platform};

const TOOLS: [(&str, ToolKind); 5] = [
    ("bash", ToolKind::Shell),
    ("powershell", ToolKind::Shell),
    ("create", ToolKind::File(Use::Write)),
    ("edit", ToolKind::File(Use::Write)),
    ("view", ToolKind::File(Use::Read)),
];

pub struct Copilot;

impl Copilot {
    /// In Claude Code's spelling, it adds a time and leaves out the mode.
    pub fn sent(payload: Node<'_>) -> bool {
        has(payload, "sessionId") || has(payload, "timestamp") && !has(payload, "permission_mode")
    }
}

impl Protocol for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn start_folder(&self) -> StartFolder {
        Claude.start_folder()
    }

    /// In its own spelling a payload names no event, so its keys must tell.
    fn read_event_name<'a>(&self, payload: Node<'a>) -> Option<&'a str> {
        let point = if has(payload, "toolName") {
            Some(HookPoint::BeforeTool)
        } else if has(payload, "stopReason") {
            Some(HookPoint::Stop)
        } else if has(payload, "sessionId") {
            has(payload, "prompt").then_some(HookPoint::TurnBegins)
        } else {
            return Claude.read_event_name(payload);
        };
        Some(point.map_or("", |point| self.event_name(point)))
    }

    /// A tool's arguments may come as a string, which holds a patch or JSON.
    fn read_call(&self, payload: Node<'_>, platform: Platform) -> Option<Option<Call>> {
        let Some(tool) = Tool::read(payload, &TOOLS, platform)? else { return Some(None) };
        match tool.input.value()?.as_str() {
            None => tool.call(tool.input),
            Some(patch) if tool.kind == ToolKind::Patch => Some(Some(Call::of_patch(patch))),
            Some(text) => {
                match json::read(&Document::Text(text.into()), EVENT_LIMITS, |input| {
                    tool.call(input)
                }) {
                    Ok(call) => Some(call),
                    Err(rejection) => {
                        tool.input.refuse(rejection.first().cause, "send the tool's arguments")
                    }
                }
            }
        }
    }

    fn can_ask(&self, _event_name: &str) -> bool {
        true
    }

    fn answer_tool(&self, decision: Decision, reason: &str) -> String {
        json::line(&Permission {
            permission_decision: decision,
            permission_decision_reason: reason,
        })
    }

    fn tell_the_user(&self, _message: &str) -> Option<String> {
        None
    }
}
