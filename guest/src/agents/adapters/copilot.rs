//! GitHub Copilot CLI.
//!
//! How a hook's event is spelled in the settings picks the spelling of its payloads. `init` uses
//! Claude Code's, and Copilot's own is read too. Copilot also runs the hooks in a project's settings
//! for Claude Code, so its events can arrive as `hook claude`.

use super::answers::Permission;
use super::claude::Claude;
use super::installation::{flag, switched_off};
use super::{
    Adapter, FolderVariable, HookPoint, Installation, Installed, Protocol, Route, StartFolder,
};
use crate::agents::payload::{EVENT_LIMITS, first, has, object, required};
use crate::agents::tool_call::{Call, Search, Tool, ToolKind};
use crate::base::error::Error;
use crate::base::path::join;
use crate::commands::verdict::Use;
use crate::document::foreign::{LIMITS, items, text};
use crate::io::queries::Queries;
use crate::json::{self, Kind, Node, Value};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::{Document, Platform};

const TOOLS: [(&str, ToolKind); 7] = [
    ("bash", ToolKind::Shell),
    ("powershell", ToolKind::Shell),
    ("create", ToolKind::File(Use::Write)),
    ("edit", ToolKind::File(Use::Write)),
    ("view", ToolKind::File(Use::Read)),
    ("grep", ToolKind::Search),
    ("rg", ToolKind::Search),
];
const SWITCH: &str = "disableAllHooks";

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
            self.hook_point(Claude.read_event_name(payload)?)
        };
        // A subagent's prompt and stop come in the middle of its parent's turn.
        let is_subagent = self.parent_session(payload).is_some();
        let point = point.filter(|point| *point == HookPoint::BeforeTool || !is_subagent);
        Some(point.map_or("", |point| self.event_name(point)))
    }

    /// A tool's arguments may come as a string, which holds a patch or JSON.
    fn read_call(&self, payload: Node<'_>, platform: Platform) -> Option<Option<Call>> {
        let Some(tool) = Tool::read(payload, &TOOLS, platform)? else { return Some(None) };
        let Some(text) = tool.input.value()?.as_str() else { return call(tool, tool.input) };
        // In Claude Code's spelling, `apply_patch` is called `Edit`.
        let may_patch = tool.kind == ToolKind::Patch || tool.name == "Edit";
        match json::read(&Document::Text(text.into()), EVENT_LIMITS, |input| call(tool, input)) {
            Ok(call) => Some(call),
            Err(_) if may_patch && text.contains("*** Begin Patch") => {
                Some(Some(Call::of_patch(text)))
            }
            Err(rejection) => {
                tool.input.refuse(rejection.first().cause, "send the tool's arguments")
            }
        }
    }

    fn parent_session(&self, payload: Node<'_>) -> Option<String> {
        first(payload, &["parent_agent_id", "parentAgentId"]).os_string()
    }

    fn can_ask(&self, _event_name: &str) -> bool {
        true
    }

    fn answer_tool(&self, decision: Decision, reason: &str) -> String {
        match decision {
            // It would beat the user's own `--deny-tool`, of which a hook is not told.
            Decision::Allow => String::new(),
            _ => json::line(&Permission {
                permission_decision: decision,
                permission_decision_reason: reason,
            }),
        }
    }

    /// Its own rules would see only the new text of a rewritten command.
    fn route(
        &self,
        _queries: &Queries<'_>,
        _platform: Platform,
        _started: &str,
        _command: &str,
    ) -> Route {
        Route::Own
    }

    fn tell_the_user(&self, message: &str) -> Option<String> {
        Some(json::line(&serde_json::json!({ "type": "progress", "message": message })))
    }

    fn status_blocks_a_stop(&self) -> bool {
        false
    }

    fn has_own_hook(&self, queries: &Queries<'_>, platform: Platform, point: HookPoint) -> bool {
        let installation = self.installation();
        let folder = installation.folder(queries, platform).ok().flatten();
        let Some(text) = folder.and_then(|folder| text(queries, &join(&folder, installation.file)))
        else {
            return false;
        };
        let Ok(root) = json::parse_with_comments(&text, LIMITS) else { return false };
        let calls_holdshort = |handler: &Value<'_>| {
            let command = handler.get("command").and_then(Value::as_str).unwrap_or_default();
            command.contains("holdshort") && command.ends_with(" hook copilot")
        };
        let is_whole = |group: &Value<'_>| {
            let matcher = group.get("matcher").and_then(Value::as_str);
            matcher.is_none_or(|matcher| matcher == installation.matcher)
                && items(group.get("hooks")).iter().any(calls_holdshort)
        };
        let groups = root.get("hooks").and_then(|hooks| hooks.get(self.event_name(point)));
        !root.get(SWITCH).is_some_and(|value| matches!(value.kind, Kind::Bool(true)))
            && items(groups).iter().any(is_whole)
    }
}

/// Copilot passes on keys that its tools ignore, so only their own may say where they work.
fn call(tool: Tool<'_>, input: Node<'_>) -> Option<Option<Call>> {
    let input = object(input)?;
    let text = |key: &str| first(input, &[key]).os_string().filter(|text| !text.is_empty());
    Some(Some(match tool.kind {
        ToolKind::File(_) if tool.name == "Edit" && !has(input, "path") && has(input, "input") => {
            Call::of_patch(input.get("input").text()?)
        }
        ToolKind::File(access) => {
            Call::Files(access, vec![required(input, &["path", "file_path"]).os_string()?])
        }
        ToolKind::Search => {
            let paths = first(input, &["paths"]);
            let mut starts = match paths.value().map(|value| &value.kind) {
                Some(Kind::Array(_)) => paths.list(0..=usize::MAX, Node::os_string)?,
                _ => Vec::from_iter(text("paths")),
            };
            starts.retain(|start| !start.is_empty());
            starts.extend(starts.is_empty().then(|| ".".to_owned()));
            starts.extend(text("path"));
            let (glob, file_type) = (text("glob"), text("type"));
            Call::Search(Search::ripgrep(starts, glob.as_deref(), file_type.as_deref(), true))
        }
        ToolKind::Shell | ToolKind::Patch => {
            return Some(tool.call(input)?.map(|call| call.in_folder(None)));
        }
    }))
}

impl Adapter for Copilot {
    fn installation(&self) -> Installation {
        Installation {
            folder: ".copilot",
            moved_by: FolderVariable::Folder("COPILOT_HOME"),
            file: "settings.json",
            takes_comments: true,
            matcher: "Bash|PowerShell|Edit|Write|Read|Grep",
            timeout_units: 1,
            takes_on_failure: false,
            uses_powershell: true,
        }
    }

    fn obstacle(&self, queries: &Queries<'_>, installed: &Installed<'_>) -> Option<Error> {
        let files = installed.files(&[
            ".github/copilot/settings.local.json",
            ".github/copilot/settings.json",
            ".claude/settings.local.json",
            ".claude/settings.json",
        ]);
        let (path, is_off) = flag(queries, &files, &[SWITCH])?;
        is_off.then(|| switched_off(path, SWITCH))
    }
}
