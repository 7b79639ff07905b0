//! Working inside coding agents: their hooks, their settings, and the project's MCP server.

mod active_rules;
pub mod hook;
pub mod log;
pub mod mcp;

use crate::base::error::Error;
use crate::json::{self, Keyword, words};

words!(
    /// The agents that `init` sets up, as `holdshort hook` names them.
    pub enum Agent {
        Claude = "claude",
        Codex = "codex",
        Gemini = "gemini",
    }
);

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

impl Agent {
    pub fn named(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|agent| agent.word() == name).ok_or_else(|| {
            let fix = match json::nearest(name, Self::WORDS.iter().copied()) {
                Some(word) => format!("did you mean {word}?"),
                None => format!("name one of {}", Self::WORDS.join(", ")),
            };
            Error::new(name, "not an agent that Holdshort knows", fix)
        })
    }

    /// As its settings and its payloads spell it.
    pub fn event(self, point: HookPoint) -> &'static str {
        match (self, point) {
            (Self::Claude | Self::Codex, HookPoint::BeforeTool) => "PreToolUse",
            (Self::Claude | Self::Codex, HookPoint::TurnBegins) => "UserPromptSubmit",
            (Self::Claude | Self::Codex, HookPoint::Stop) => "Stop",
            (Self::Gemini, HookPoint::BeforeTool) => "BeforeTool",
            (Self::Gemini, HookPoint::TurnBegins) => "BeforeAgent",
            (Self::Gemini, HookPoint::Stop) => "AfterAgent",
        }
    }

    /// The tools whose calls the hook judges.
    pub fn matcher(self) -> &'static str {
        match self {
            Self::Claude => "Bash|PowerShell|Monitor|Edit|MultiEdit|NotebookEdit|Write|Read|Grep",
            Self::Codex => "Bash|Edit|Write",
            Self::Gemini => {
                "run_shell_command|write_file|replace|read_file|read_many_files|grep_search"
            }
        }
    }
}
