//! The text of a plugin, for an agent that runs no hook commands. Its file is wholly Holdshort's.

use super::Wanted;
use crate::base::error::{Error, Result};
use crate::checks::editing::list;
use crate::setup::installed::PROGRAM;

/// Starts the one line of a plugin's source that differs between machines.
const PROGRAMS: &str = "const PROGRAMS = ";
/// Starts every release's plugin.
const HEADING: &str = "// Holdshort's plugin";

pub fn is_ours(text: &str) -> bool {
    text.starts_with(HEADING)
}

/// What the plugin runs.
pub fn program(text: &str) -> Option<String> {
    let list = text.lines().find_map(|line| line.strip_prefix(PROGRAMS))?.trim_end_matches(';');
    serde_json::from_str::<Vec<String>>(list).ok()?.into_iter().next()
}

/// What the file at `path` should hold in place of `present`, unless it does.
pub fn update(
    source: &str,
    wanted: &Wanted,
    path: &str,
    present: Option<&str>,
) -> Result<Option<String>> {
    if present.is_some_and(|text| !is_ours(text)) {
        return Err(Error::new(
            path,
            "it is not Holdshort's plugin",
            "give that file another name",
        ));
    }
    let programs: Vec<&str> =
        [&*wanted.program].into_iter().chain(wanted.searches_path.then_some(PROGRAM)).collect();
    let line = |line: &str| match line.starts_with(PROGRAMS) {
        true => format!("{PROGRAMS}{};\n", list(&programs)),
        false => format!("{line}\n"),
    };
    let text: String = source.lines().map(line).collect();
    // Git may have given a copy among the user's dotfiles other line endings.
    Ok((!present.is_some_and(|present| present.lines().eq(text.lines()))).then_some(text))
}
