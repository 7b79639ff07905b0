//! OpenCode, which runs no hook commands. It loads `plugin.js`, which sends its events in Claude
//! Code's spelling, with OpenCode's own tools, and carries out the answers.
//!
//! OpenCode holds every command that it finds in a string against its own rules. So a command for the
//! sandbox becomes a line that replaces the shell with the wrapper, and then the original text, which
//! no shell reaches. Those rules then see it as they did before, and none of them is applied here.

use super::{
    Adapter, CONFINE, FolderVariable, Installation, Installed, Protocol, Route, StartFolder,
    answers, own_program, shell_word,
};
use crate::agents::payload::{EVENT_LIMITS, first, object, required};
use crate::agents::tool_call::permissions::{Permissions, matches};
use crate::agents::tool_call::{Call, Search, Tool, ToolKind};
use crate::base::error::Error;
use crate::commands::pattern::base_name;
use crate::commands::verdict::Use;
use crate::document::foreign::items;
use crate::io::queries::Queries;
use crate::json::{self, Keyword, Kind, Node, Value};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::{Document, Platform};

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
                let mut call = Tool { has_bash, ..tool }.call(input)??.in_folder(text("workdir"));
                if let Call::Shell(shell) = &mut call {
                    shell.permissions = Some(permissions(first(payload, &["permissions"]).value()));
                }
                call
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

    fn route(
        &self,
        queries: &Queries<'_>,
        platform: Platform,
        _started: &str,
        _command: &str,
    ) -> Route {
        let program = (platform == Platform::Linux).then(|| own_program(queries)).flatten();
        program.map_or(Route::Bare, |program| Route::Rewrite {
            wrapper: format!("exec {} {CONFINE}", shell_word(program)),
        })
    }

    fn answer_rewritten(&self, payload: &Document, command: &str) -> Option<String> {
        let original = json::read(payload, EVENT_LIMITS, |root| {
            root.get("tool_input").get("command").text().map(str::to_owned)
        });
        let command = format!("{command}; exit\n{}", original.ok()?);
        Some(json::line(&serde_json::json!({ "command": command })))
    }
}

/// The rules for its shell, from the `permission` of its settings and then that of the agent at work.
/// Each maps a pattern for tools to an action, or to an action for each pattern of commands.
fn permissions(settings: Option<&Value<'_>>) -> Permissions {
    fn entries<'v, 'a>(value: &'v Value<'a>) -> Vec<(&'v str, &'v Value<'a>)> {
        match &value.kind {
            Kind::Object(members) => {
                members.iter().map(|member| (&*member.key, &member.value)).collect()
            }
            _ => vec![("*", value)],
        }
    }
    let tools = items(settings).iter().flat_map(entries).filter(|(tool, _)| matches(tool, "bash"));
    let rules = tools.flat_map(|(_, rules)| entries(rules));
    let rules = rules
        .filter_map(|(pattern, action)| Some((pattern.to_owned(), action.as_str()? == "allow")));
    Permissions(rules.collect())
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
