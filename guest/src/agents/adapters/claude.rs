//! Claude Code.

use super::copilot::Copilot;
use super::cursor::Cursor;
use super::installation::{flag, switched_off};
use super::{
    Adapter, Caller, FolderVariable, Installation, Installed, Protocol, Route, Source, StartFolder,
    WrapperFile, answers, claude_prefix, claude_rules,
};
use crate::agents::tool_call::{Call, Tool};
use crate::base::error::Error;
use crate::io::queries::Queries;
use crate::json::Node;
use crate::project::Project;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::Platform;

pub struct Claude;

impl Protocol for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn start_folder(&self) -> StartFolder {
        StartFolder::Variable("CLAUDE_PROJECT_DIR")
    }

    fn read_call(&self, payload: Node<'_>, platform: Platform) -> Option<Option<Call>> {
        let Some(tool) = Tool::read(payload, &[], platform)? else { return Some(None) };
        // Its `Bash` is bash on Windows too.
        Tool { has_bash: true, ..tool }.call(tool.input)
    }

    fn can_ask(&self, _event_name: &str) -> bool {
        true
    }

    fn answer_tool(&self, decision: Decision, reason: &str) -> String {
        answers::pre_tool_use(decision, reason)
    }

    fn route(
        &self,
        queries: &Queries<'_>,
        platform: Platform,
        started: &str,
        _command: &str,
    ) -> Route {
        let settings = self.installation().folder(queries, platform).ok().flatten();
        claude_prefix::route(
            queries,
            settings.filter(|_| platform == Platform::Linux).as_deref(),
            started,
        )
    }
}

impl Adapter for Claude {
    fn installation(&self) -> Installation {
        Installation {
            folder: ".claude",
            moved_by: FolderVariable::Folder("CLAUDE_CONFIG_DIR"),
            file: "settings.json",
            takes_comments: false,
            matcher: "Bash|PowerShell|Monitor|Edit|MultiEdit|NotebookEdit|Write|Read|Grep",
            timeout_units: 1,
            takes_on_failure: true,
            uses_powershell: false,
        }
    }

    fn obstacle(&self, queries: &Queries<'_>, installed: &Installed<'_>) -> Option<Error> {
        let files = installed.files(&[".claude/settings.local.json", ".claude/settings.json"]);
        let (path, is_off) = flag(queries, &files, &["disableAllHooks"])?;
        is_off.then(|| switched_off(path, "disableAllHooks"))
    }

    fn own_rules(&self, queries: &Queries<'_>, project: &Project) -> Vec<Source> {
        claude_rules::sources(queries, project)
    }

    fn wrapper_file(&self) -> Option<WrapperFile> {
        Some(claude_prefix::FILE)
    }

    fn has_own_sandbox(&self, queries: &Queries<'_>, platform: Platform, started: &str) -> bool {
        let settings = self.installation().folder(queries, platform).ok().flatten();
        settings.is_some_and(|settings| claude_prefix::has_own_sandbox(queries, &settings, started))
    }

    fn other_caller(&self, payload: Node<'_>) -> Option<Caller> {
        if Cursor::sent(payload) {
            Some(&Cursor)
        } else if Copilot::sent(payload) {
            Some(&Copilot)
        } else {
            None
        }
    }
}
