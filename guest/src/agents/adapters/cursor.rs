//! Cursor, which runs the hooks in Claude Code's settings.

use serde::Serialize;

use super::claude::Claude;
use super::{HookPoint, Protocol, StartFolder};
use crate::agents::payload::{has, object};
use crate::agents::tool_call::{Call, Tool, ToolKind, has_file_path};
use crate::commands::verdict::Use;
use crate::json::{self, Node};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::Platform;

const TOOLS: [(&str, ToolKind); 2] =
    [("Shell", ToolKind::Shell), ("Delete", ToolKind::File(Use::Write))];
/// This event has the command at its top, and names no tool.
const BEFORE_SHELL: &str = "beforeShellExecution";

pub struct Cursor;

impl Cursor {
    pub fn sent(payload: Node<'_>) -> bool {
        has(payload, "cursor_version") || has(payload, "conversation_id")
    }
}

impl Protocol for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn start_folder(&self) -> StartFolder {
        StartFolder::Listed("workspace_roots")
    }

    fn hook_point(&self, event_name: &str) -> Option<HookPoint> {
        match event_name {
            "preToolUse" | BEFORE_SHELL => Some(HookPoint::BeforeTool),
            "beforeSubmitPrompt" => Some(HookPoint::TurnBegins),
            "stop" => Some(HookPoint::Stop),
            _ => Claude.hook_point(event_name),
        }
    }

    fn read_call(&self, payload: Node<'_>, platform: Platform) -> Option<Option<Call>> {
        if has(payload, "command") {
            return Tool::new(payload, "Shell", ToolKind::Shell, payload, platform).call(payload);
        }
        let Some(tool) = Tool::read(payload, &TOOLS, platform)? else { return Some(None) };
        let input = object(tool.input)?;
        match tool.kind {
            // Cursor does not say what its file tools send.
            ToolKind::File(_) if !has_file_path(input) => Some(None),
            _ => tool.call(input),
        }
    }

    fn can_ask(&self, event_name: &str) -> bool {
        event_name == BEFORE_SHELL
    }

    fn answer_tool(&self, decision: Decision, reason: &str) -> String {
        #[derive(Serialize)]
        struct Answer<'a> {
            permission: Decision,
            user_message: &'a str,
            agent_message: &'a str,
        }
        json::line(&Answer { permission: decision, user_message: reason, agent_message: reason })
    }

    fn block_stop(&self, reason: &str) -> String {
        json::line(&serde_json::json!({ "followup_message": reason }))
    }

    fn tell_the_user(&self, _message: &str) -> Option<String> {
        None
    }
}
