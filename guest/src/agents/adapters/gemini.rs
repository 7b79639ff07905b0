//! Gemini CLI.

use percent_encoding::percent_decode_str;

use super::installation::{flag, switched_off};
use super::{
    Adapter, FolderVariable, HookPoint, Installation, Installed, InstalledHook, Protocol, Route,
    StartFolder, WrapperFile, answers, gemini_policy,
};
use crate::agents::payload::{input_with_command, object};
use crate::agents::tool_call::{Call, Search, Tool, ToolKind, file_path};
use crate::base::error::Error;
use crate::base::path::{self, join};
use crate::commands::verdict::Use;
use crate::document::foreign::{LIMITS, items, text};
use crate::io::queries::Queries;
use crate::json::{self, Keyword, Kind, Node};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::{Document, Platform};

const TOOLS: [(&str, ToolKind); 6] = [
    ("run_shell_command", ToolKind::Shell),
    ("write_file", ToolKind::File(Use::Write)),
    ("replace", ToolKind::File(Use::Write)),
    ("read_file", ToolKind::File(Use::Read)),
    ("read_many_files", ToolKind::Search),
    ("grep_search", ToolKind::Search),
];

pub struct Gemini;

impl Protocol for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn start_folder(&self) -> StartFolder {
        StartFolder::Variable("GEMINI_PROJECT_DIR")
    }

    fn event_name(&self, point: HookPoint) -> &'static str {
        match point {
            HookPoint::BeforeTool => "BeforeTool",
            HookPoint::TurnBegins => "BeforeAgent",
            HookPoint::Stop => "AfterAgent",
        }
    }

    fn read_call(&self, payload: Node<'_>, platform: Platform) -> Option<Option<Call>> {
        let Some(tool) = Tool::read(payload, &TOOLS, platform)? else { return Some(None) };
        let input = object(tool.input)?;
        let call = match tool.name {
            // With nothing to replace, it creates the file as `write_file` does.
            "replace" if input.get("old_string").text() != Some("") => {
                Some(Call::Replace(vec![file_path(input)?]))
            }
            "read_many_files" => Some(Call::Search(Search::of_files(input))),
            _ => tool.call(input)?,
        };
        Some(call.map(with_readings))
    }

    /// It would end a headless run without a word.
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
        started: &str,
        command: &str,
    ) -> Route {
        let settings = self.installation().folder(queries, platform).ok().flatten();
        let settings = settings.filter(|_| platform == Platform::Linux);
        settings
            .and_then(|settings| gemini_policy::route(queries, &settings, started, command))
            .unwrap_or(Route::Bare)
    }

    /// It replaces the whole input, so every other member is repeated.
    fn answer_rewritten(&self, payload: &Document, command: &str) -> Option<String> {
        let input = input_with_command(payload, "tool_input", command)?;
        Some(format!("{{\"hookSpecificOutput\":{{\"tool_input\":{input}}}}}\n"))
    }

    /// It does as soon as a tool is called.
    fn forgets_blocks(&self) -> bool {
        true
    }
}

impl Adapter for Gemini {
    fn installation(&self) -> Installation {
        Installation {
            folder: ".gemini",
            moved_by: FolderVariable::Home("GEMINI_CLI_HOME"),
            file: "settings.json",
            takes_comments: true,
            matcher: "run_shell_command|write_file|replace|read_file|read_many_files|grep_search",
            timeout_units: 1_000,
            takes_on_failure: false,
            uses_powershell: true,
        }
    }

    fn wrapper_file(&self) -> Option<WrapperFile> {
        Some(gemini_policy::FILE)
    }

    fn obstacle(&self, queries: &Queries<'_>, installed: &Installed<'_>) -> Option<Error> {
        let files = installed.files(&[".gemini/settings.json"]);
        let switch = flag(queries, &files, &["hooksConfig", "enabled"]);
        let switch = switch.filter(|(_, is_on)| !is_on);
        distrusted(queries, installed)
            .or(switch.map(|(path, _)| switched_off(path, "hooksConfig.enabled")))
            .or_else(|| {
                files.iter().find_map(|path| disabled_by_name(queries, path, installed.hooks))
            })
    }
}

/// With every file that Gemini may take each path for.
fn with_readings(mut call: Call) -> Call {
    if let Call::Search(Search { folders, .. }) = &mut call {
        let each = folders.iter().flat_map(|(path, selection)| {
            readings(path).into_iter().map(|reading| (reading, selection.clone()))
        });
        *folders = each.collect();
    }
    if let Call::Files(_, paths)
    | Call::Replace(paths)
    | Call::Search(Search { named: paths, .. }) = &mut call
    {
        *paths = paths.iter().flat_map(|path| readings(path)).collect();
    }
    call
}

/// Gemini drops a leading `@` and the slashes after it, takes a `file://` URL, and decodes `%XX`.
/// Which it does depends on the tool and on what exists, so each reading counts.
fn readings(path: &str) -> Vec<String> {
    let mut plain = vec![path];
    if let Some(rest) = path.strip_prefix('@') {
        plain.extend([rest, rest.trim_start_matches(['/', '\\'])]);
    }
    let from_url = plain.iter().find_map(|path| path.strip_prefix("file://"));
    plain.extend(from_url.map(|path| path.trim_start_matches("localhost")));
    let decode = |path: &str| percent_decode_str(path).decode_utf8_lossy().into_owned();
    let mut readings = Vec::new();
    for path in plain {
        // A path can pass through its decoder twice.
        for reading in [path.to_owned(), decode(path), decode(&decode(path))] {
            if !readings.contains(&reading) && !reading.contains('\0') {
                readings.push(reading);
            }
        }
    }
    readings
}

/// Gemini joins the lists of all its settings files.
fn disabled_by_name(
    queries: &Queries<'_>,
    path: &str,
    entries: &[InstalledHook<'_, '_>],
) -> Option<Error> {
    let text = text(queries, path)?;
    let root = json::parse_with_comments(&text, LIMITS).ok()?;
    let disabled = items(root.get("hooksConfig")?.get("disabled"));
    let mut names = entries.iter().flat_map(|entry| {
        ["name", "command"].into_iter().filter_map(|key| entry.handler.get(key)?.as_str())
    });
    let is_listed = names.any(|name| disabled.iter().any(|item| item.as_str() == Some(name)));
    let fix = "take Holdshort's command out of that list";
    is_listed.then(|| Error::new(path, "hooksConfig.disabled switches the hooks off", fix))
}

/// Gemini loads no hook in a folder that its user distrusts. The longest rule that fits counts.
/// About a folder with no rule it asks, or refuses to start.
fn distrusted(queries: &Queries<'_>, installed: &Installed<'_>) -> Option<Error> {
    let own = &installed.files(&[]);
    let is_asked =
        flag(queries, own, &["security", "folderTrust", "enabled"]).is_none_or(|(_, is_on)| is_on);
    if !is_asked || queries.variable("GEMINI_CLI_TRUST_WORKSPACE") == Ok(Some("true")) {
        return None;
    }
    let path = match queries.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").ok()? {
        Some(moved) if !moved.is_empty() => moved.to_owned(),
        _ => join(path::parent(installed.path)?, "trustedFolders.json"),
    };
    let text = text(queries, &path)?;
    let Kind::Object(rules) = json::parse_with_comments(&text, LIMITS).ok()?.kind else {
        return None;
    };
    let fitting = rules.iter().filter_map(|rule| {
        let level = rule.value.as_str()?;
        let named = &queries.resolve(&rule.key.replace('\\', "/")).ok()?.path;
        let folder = if level == "TRUST_PARENT" { path::parent(named)? } else { named };
        path::contains(folder, &installed.project.root)
            .then_some((named.len(), level == "DO_NOT_TRUST"))
    });
    let (_, is_distrusted) = fitting.max()?;
    let cause = "Gemini CLI does not trust this folder, and runs no hook in it";
    is_distrusted.then(|| Error::new(&path, cause, "start Gemini CLI here, and type /permissions"))
}
