//! What a tool is about to do, from each agent's own tools.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::event::{Caller, EVENT_LIMITS, first, has, object, required};
use super::patch;
use super::search::Search;
use crate::agents::log::Tool;
use crate::commands::verdict::Use;
use crate::json::{self, Node};
use crate::wit::types::{Document, Platform};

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
}

impl Call {
    /// The inner nothing is for a tool that is none of our business.
    pub fn read(root: Node<'_>, caller: Caller, platform: Platform) -> Option<Option<Self>> {
        if caller == Caller::Cursor && has(root, "command") {
            return shell(root, root, caller, platform, "Shell").map(Some);
        }
        let tool = required(root, &["tool_name", "toolName"]).text()?;
        let Some(kind) = kind(caller, tool) else { return Some(None) };
        let input = required(root, &["tool_input", "toolArgs"]);
        let read = |input: Node<'_>| {
            let input = object(input)?;
            Some(match kind {
                // Claude Code's Monitor can also watch a socket, with no command.
                Sort::Shell if tool == "Monitor" && !has(input, "command") => None,
                Sort::Shell => Some(shell(root, input, caller, platform, tool)?),
                Sort::Patch => Some(patched(required(input, &["command", "input"]).text()?)),
                // Cursor does not say what its file tools send.
                Sort::File(_)
                    if caller == Caller::Cursor && first(input, &PATH).value().is_none() =>
                {
                    None
                }
                Sort::File(_)
                    if tool == "replace" && input.get("old_string").text() != Some("") =>
                {
                    Some(Self::Replace(vec![required(input, &PATH).os_string()?]))
                }
                Sort::File(access) => {
                    Some(Self::Files(access, vec![required(input, &PATH).os_string()?]))
                }
                Sort::Search if tool == "read_many_files" => {
                    Some(Self::Search(Search::of_files(input)))
                }
                Sort::Search => Some(Self::Search(Search::of_lines(input))),
            })
        };
        match input.value()?.as_str().filter(|_| caller == Caller::Copilot) {
            Some(text) if kind == Sort::Patch => Some(Some(patched(text))),
            Some(text) => json::read(&Document::Text(text.into()), EVENT_LIMITS, read).map_or_else(
                |it| input.refuse(it.first().cause, "send the tool's arguments"),
                Some,
            ),
            None if caller == Caller::Gemini => Some(read(input)?.map(Self::with_gemini_readings)),
            None => read(input),
        }
    }

    /// With every file that Gemini may take each path for.
    fn with_gemini_readings(mut self) -> Self {
        if let Self::Search(Search { folders, .. }) = &mut self {
            let readings = folders.iter().flat_map(|(path, selection)| {
                gemini_readings(path).into_iter().map(|reading| (reading, selection.clone()))
            });
            *folders = readings.collect();
        }
        if let Self::Files(_, paths)
        | Self::Replace(paths)
        | Self::Search(Search { named: paths, .. }) = &mut self
        {
            *paths = paths.iter().flat_map(|path| gemini_readings(path)).collect();
        }
        self
    }

    /// For the log.
    pub fn subject(&self) -> (Tool, Cow<'_, str>) {
        match self {
            Self::Shell(shell) => (Tool::Shell, shell.text.as_str().into()),
            Self::Files(Use::Read, paths) | Self::Search(Search { named: paths, .. }) => {
                (Tool::Read, paths.join(", ").into())
            }
            Self::Files(_, paths) => (Tool::Write, paths.join(", ").into()),
            Self::Replace(paths) => (Tool::Write, paths.join(", ").into()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Shell,
    Patch,
    File(Use),
    Search,
}

fn kind(caller: Caller, tool: &str) -> Option<Sort> {
    Some(match (caller, tool) {
        (Caller::Gemini, "run_shell_command") => Sort::Shell,
        (Caller::Gemini, "write_file" | "replace") => Sort::File(Use::Write),
        (Caller::Gemini, "read_file") => Sort::File(Use::Read),
        (Caller::Gemini, "read_many_files" | "grep_search") => Sort::Search,
        (Caller::Copilot, "bash" | "powershell") | (Caller::Cursor, "Shell") => Sort::Shell,
        (Caller::Copilot, "create" | "edit") | (Caller::Cursor, "Delete") => Sort::File(Use::Write),
        (Caller::Copilot, "view") => Sort::File(Use::Read),
        (_, "Bash" | "PowerShell" | "Monitor") => Sort::Shell,
        (_, "apply_patch") => Sort::Patch,
        (_, "Write" | "Edit" | "MultiEdit" | "NotebookEdit") => Sort::File(Use::Write),
        (_, "Read") => Sort::File(Use::Read),
        (_, "Grep") => Sort::Search,
        _ => return None,
    })
}

fn shell(
    root: Node<'_>,
    input: Node<'_>,
    caller: Caller,
    platform: Platform,
    tool: &str,
) -> Option<Call> {
    // On Windows, only Claude Code's `Bash` is sure to be bash.
    let is_bash = !tool.eq_ignore_ascii_case("powershell")
        && (platform != Platform::Windows || caller == Caller::Claude);
    let leaves_sandbox = first(input, &["dangerouslyDisableSandbox"]).boolean() == Some(true);
    let is_planning = first(root, &["permission_mode"]).text() == Some("plan");
    let doubts = [
        (!is_bash, "the rules read bash, and this is for another shell"),
        (leaves_sandbox, "it asks to leave the agent's sandbox"),
        (is_planning, "the agent is only planning"),
    ];
    Some(Call::Shell(Shell {
        folder: first(input, &["dir_path", "working_directory"]).os_string(),
        doubt: doubts.into_iter().find(|(holds, _)| *holds).map(|(_, doubt)| doubt),
        text: required(input, &["command"]).text()?.to_owned(),
    }))
}

/// Gemini drops a leading `@` and the slashes after it, takes a `file://` URL, and decodes `%XX`.
/// Which it does depends on the tool and on what exists, so each reading counts.
fn gemini_readings(path: &str) -> Vec<String> {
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

fn patched(text: &str) -> Call {
    Call::Files(Use::Write, patch::paths(text).map(str::to_owned).collect())
}
