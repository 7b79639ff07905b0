//! OpenCode, which runs no hook commands. It loads `plugin.js`, which sends its events in Claude
//! Code's spelling, with OpenCode's own tools, and carries out the answers.

use super::{Adapter, FolderVariable, Installation, Installed, Protocol, StartFolder, answers};
use crate::agents::payload::{first, object, required};
use crate::agents::tool_call::{Call, Search, Tool, ToolKind};
use crate::base::error::Error;
use crate::commands::pattern::base_name;
use crate::commands::verdict::Use;
use crate::io::queries::Queries;
use crate::json::{Keyword, Node};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::Platform;

const TOOLS: [(&str, ToolKind); 8] = [
    ("bash", ToolKind::Shell),
    ("write", ToolKind::File(Use::Write)),
    ("edit", ToolKind::File(Use::Write)),
    ("multiedit", ToolKind::File(Use::Write)),
    ("apply_patch", ToolKind::Patch),
    ("patch", ToolKind::Patch),
    ("read", ToolKind::File(Use::Read)),
    ("grep", ToolKind::Search),
];
/// Its `bash` tool runs the user's shell. In place of fish and nu, or of none, it takes bash.
const BASH_LIKE: [&str; 8] = ["", "bash", "sh", "dash", "ksh", "zsh", "fish", "nu"];

pub struct OpenCode;

impl Protocol for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn start_folder(&self) -> StartFolder {
        StartFolder::OfTheHook
    }

    /// The plugin sees keys that a tool would ignore, so only the tool's own may say where it works.
    fn read_call(&self, payload: Node<'_>, platform: Platform) -> Option<Option<Call>> {
        let Some(tool) = Tool::read(payload, &TOOLS, platform)? else { return Some(None) };
        let input = object(tool.input)?;
        let text = |key: &str| first(input, &[key]).os_string().filter(|text| !text.is_empty());
        Some(Some(match tool.kind {
            ToolKind::Shell => {
                let shell = base_name(first(payload, &["shell"]).text().unwrap_or_default());
                let has_bash = tool.has_bash && BASH_LIKE.contains(&shell);
                Tool { has_bash, ..tool }.call(input)??.in_folder(text("workdir"))
            }
            ToolKind::File(access) => {
                Call::Files(access, vec![required(input, &["filePath"]).os_string()?])
            }
            ToolKind::Patch => Call::of_patch(required(input, &["patchText"]).text()?),
            ToolKind::Search => {
                let start = text("path").unwrap_or_else(|| ".".to_owned());
                let search = Search::ripgrep(vec![start], text("include").as_deref(), None, true);
                Call::Search(Search { takes_a_files_folder: true, ..search })
            }
        }))
    }

    /// A plugin cannot start a prompt.
    fn can_ask(&self, _event_name: &str) -> bool {
        false
    }

    fn answer_tool(&self, decision: Decision, reason: &str) -> String {
        match decision {
            Decision::Allow => String::new(),
            _ => answers::decision(decision.word(), reason),
        }
    }
}

impl Adapter for OpenCode {
    fn installation(&self) -> Installation {
        Installation {
            folder: ".config/opencode",
            moved_by: FolderVariable::Parent("XDG_CONFIG_HOME"),
            file: "plugins/holdshort.js",
            // The rest is about entries in a settings file.
            takes_comments: true,
            matcher: "",
            timeout_units: 1,
            takes_on_failure: false,
            uses_powershell: false,
        }
    }

    fn plugin(&self) -> Option<&'static str> {
        Some(include_str!("plugin.js"))
    }

    fn obstacle(&self, queries: &Queries<'_>, _installed: &Installed<'_>) -> Option<Error> {
        const SWITCH: &str = "OPENCODE_PURE";
        let value = queries.variable(SWITCH).ok()??;
        (value == "1" || value.eq_ignore_ascii_case("true"))
            .then(|| Error::new(SWITCH, "it makes OpenCode skip every plugin", "unset it"))
    }
}
