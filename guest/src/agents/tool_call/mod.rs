//! What a tool is about to do, in terms that are the same for every agent.
//!
//! An adapter finds the [`Tool`] that a payload names, and reads its input into a [`Call`].

pub mod patch;
pub mod permissions;
mod search;

use std::borrow::Cow;

use self::permissions::Permissions;
pub use self::search::Search;
use super::log;
use super::payload::{first, has, object, required};
use crate::commands::verdict::Use;
use crate::json::Node;
use crate::wit::types::Platform;

const PATH: [&str; 4] = ["file_path", "path", "notebook_path", "absolute_path"];

pub enum Call {
    Shell(Shell),
    /// Each may count from the working directory.
    Files(Use, Vec<String>),
    /// Gemini's edit. If a relative path is missing, it edits any file whose path ends so.
    /// The path as it was given comes first, and then its other readings.
    Replace(Vec<String>),
    Search(Search),
}

pub struct Shell {
    pub text: String,
    /// Where it starts, from the working directory.
    pub folder: Option<String>,
    /// Why the rules cannot vouch for it, whatever they make of its text.
    pub doubt: Option<&'static str>,
    /// Another shell than bash would run it, and not through the wrapper.
    pub is_foreign: bool,
    /// The model asks for it to run outside the sandbox.
    pub asks_to_leave: bool,
    /// The agent can go on typing into what this starts, and no hook sees that text.
    pub takes_unseen_input: bool,
    /// For an agent that asks nothing by default: the user's own rules for it.
    pub permissions: Option<Permissions>,
}

impl Call {
    pub fn of_patch(text: &str) -> Self {
        Self::Files(Use::Write, patch::paths(text).map(str::to_owned).collect())
    }

    /// With the folder that a shell command starts in.
    #[must_use]
    pub fn in_folder(mut self, folder: Option<String>) -> Self {
        if let Self::Shell(shell) = &mut self {
            shell.folder = folder;
        }
        self
    }

    /// For the log.
    pub fn subject(&self) -> (log::Tool, Cow<'_, str>) {
        match self {
            Self::Shell(shell) => (log::Tool::Shell, shell.text.as_str().into()),
            Self::Files(Use::Read, paths) | Self::Search(Search { named: paths, .. }) => {
                (log::Tool::Read, paths.join(", ").into())
            }
            Self::Files(_, paths) => (log::Tool::Write, paths.join(", ").into()),
            Self::Replace(paths) => (log::Tool::Write, paths.join(", ").into()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    Shell,
    Patch,
    File(Use),
    Search,
}

impl ToolKind {
    /// Claude Code's tools and Codex's, whose names other agents use too.
    fn of_common(name: &str) -> Option<Self> {
        Some(match name {
            "Bash" | "PowerShell" | "Monitor" => Self::Shell,
            "apply_patch" => Self::Patch,
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Self::File(Use::Write),
            "Read" => Self::File(Use::Read),
            "Grep" => Self::Search,
            _ => return None,
        })
    }
}

/// The tool that a payload names.
#[derive(Clone, Copy)]
pub struct Tool<'a> {
    pub payload: Node<'a>,
    pub name: &'a str,
    pub kind: ToolKind,
    pub input: Node<'a>,
    /// Whether the agent's shell is sure to be bash, which on Windows it mostly is not.
    pub has_bash: bool,
}

impl<'a> Tool<'a> {
    pub fn new(
        payload: Node<'a>,
        name: &'a str,
        kind: ToolKind,
        input: Node<'a>,
        platform: Platform,
    ) -> Self {
        Self { payload, name, kind, input, has_bash: platform != Platform::Windows }
    }

    /// The inner `None` is for a tool that is neither among the agent's `own` nor a common one.
    pub fn read(
        payload: Node<'a>,
        own: &[(&str, ToolKind)],
        platform: Platform,
    ) -> Option<Option<Self>> {
        let name = required(payload, &["tool_name", "toolName"]).text()?;
        let own = own.iter().find(|(known, _)| *known == name).map(|(_, kind)| *kind);
        let Some(kind) = own.or_else(|| ToolKind::of_common(name)) else { return Some(None) };
        let input = required(payload, &["tool_input", "toolArgs"]);
        input.value()?;
        Some(Some(Self::new(payload, name, kind, input, platform)))
    }

    /// What it does when given `input`. The inner `None` is for a call that needs no judging.
    pub fn call(self, input: Node<'_>) -> Option<Option<Call>> {
        let input = object(input)?;
        Some(Some(match self.kind {
            // Monitor can also watch a socket, with no command.
            ToolKind::Shell if self.name == "Monitor" && !has(input, "command") => {
                return Some(None);
            }
            ToolKind::Shell => Call::Shell(self.shell(input)?),
            ToolKind::Patch => Call::of_patch(required(input, &["command", "input"]).text()?),
            ToolKind::File(access) => Call::Files(access, vec![file_path(input)?]),
            ToolKind::Search => Call::Search(Search::of_lines(input)),
        }))
    }

    fn shell(self, input: Node<'_>) -> Option<Shell> {
        let is_bash = self.has_bash && !self.name.eq_ignore_ascii_case("powershell");
        let leaves_sandbox = first(input, &["dangerouslyDisableSandbox"]).boolean() == Some(true);
        let is_planning = first(self.payload, &["permission_mode"]).text() == Some("plan");
        let doubts = [
            (!is_bash, "the rules read bash, and this is for another shell"),
            (leaves_sandbox, "it asks to leave the agent's sandbox"),
            (is_planning, "the agent is only planning"),
        ];
        Some(Shell {
            folder: first(input, &["dir_path", "working_directory"]).os_string(),
            doubt: doubts.into_iter().find(|(holds, _)| *holds).map(|(_, doubt)| doubt),
            is_foreign: !is_bash,
            asks_to_leave: leaves_sandbox,
            takes_unseen_input: false,
            permissions: None,
            text: required(input, &["command"]).text()?.to_owned(),
        })
    }
}

/// The path in a file tool's input. It is a fault to have none.
pub fn file_path(input: Node<'_>) -> Option<String> {
    required(input, &PATH).os_string()
}

pub fn has_file_path(input: Node<'_>) -> bool {
    PATH.iter().any(|key| has(input, key))
}
