//! The policy and settings that `init` proposes for one command.

use crate::base::error::Error;
use crate::base::escape::visible_bytes;
use crate::base::platform::{is_absolute, path_separator};
use crate::checks::fields::{MAX_ITEMS, is_text, is_tool_name};
use crate::checks::format::Format;
use crate::checks::policy::{Check, Policy};
use crate::checks::settings::{self, Environment, ExecutionSettings};
use crate::checks::tools::{Probes, Unresolved};
use crate::document::variables::{Letters, PATH};
use crate::ecosystems::is_toolchain_variable;
use crate::wit::onboarding::InitFacts;
use crate::wit::types::Platform;

pub const FORMAT: Format = Format::Two;
const MINUTE_MS: u64 = 60_000;
/// In place of an empty PATH, which a shell takes for the working directory.
const SYSTEM_PATH: &str = "/usr/bin:/bin";

/// The caller's PATH, as far as settings can hold it.
pub struct SearchPath {
    /// Its absolute entries, each once.
    text: String,
    /// Says what is left out, if that is not UTF-8.
    gap: Option<String>,
}

impl SearchPath {
    pub fn new(platform: Platform, bytes: &[u8]) -> Self {
        let separator = path_separator(platform);
        let (mut folders, mut gap) = (Vec::new(), None);
        for entry in bytes.split(|byte| char::from(*byte) == separator) {
            match str::from_utf8(entry) {
                Ok(it) if is_absolute(platform, it) && !folders.contains(&it) => folders.push(it),
                Ok(_) => {}
                Err(_) => {
                    gap = Some(format!("the PATH entry {} is not UTF-8", visible_bytes(entry)))
                }
            }
        }
        if folders.is_empty() && platform != Platform::Windows {
            folders.push(SYSTEM_PATH);
        }
        Self { text: folders.join(&separator.to_string()), gap }
    }

    pub fn warning(&self) -> String {
        self.gap
            .iter()
            .map(|gap| format!("warning: {gap}, so the settings leave it out\n"))
            .collect()
    }
}

pub fn policy(argv: Vec<String>, exclude: Vec<String>) -> Policy {
    Policy {
        exclude: Some(exclude),
        checks: vec![Check {
            max_output_bytes: 64 << 20,
            ..Check::new(argv.first().cloned().unwrap_or_default(), argv)
        }],
        max_age_ms: Some(24 * 60 * MINUTE_MS),
        ..Policy::empty(FORMAT)
    }
}

/// The check's `argv`, and settings that give its tool's path.
pub fn resolve(
    facts: &InitFacts,
    search_path: &SearchPath,
    probes: &Probes<'_>,
) -> Result<(Vec<String>, ExecutionSettings), Unresolved> {
    let Some((program, arguments)) = facts.command.split_first() else {
        return Err(Error::new("COMMAND", "missing", "give it after `--`").into());
    };
    let environment = environment(facts, search_path);
    let windows = facts.platform == Platform::Windows;
    let file_name = program
        .rsplit(|letter| letter == '/' || windows && letter == '\\')
        .next()
        .unwrap_or_default();
    let path = if file_name == program {
        probes.search(&search_path.text, program)?
    } else if is_absolute(facts.platform, program) {
        Some(program.clone())
    } else {
        Some(format!(
            "{}/{}",
            facts.target.as_deref().unwrap_or_default(),
            program.trim_start_matches("./")
        ))
    };
    let fix = "give each argument as a word of its own, and install the program or give its path from the target";
    let gap = search_path.gap.as_ref().map(|gap| format!(" ({gap}, and was not searched)"));
    let cause = format!("not found on PATH{}", gap.unwrap_or_default());
    let path = path.ok_or_else(|| Error::new(program, cause, fix))?;
    let name = tool_name(file_name);
    let settings = ExecutionSettings {
        format: FORMAT,
        kind: settings::KIND,
        tools: [(name.clone(), path)].into(),
        environment,
        pass_env: Vec::new(),
        max_total_ms: 60 * MINUTE_MS,
    };
    Ok(([name].into_iter().chain(arguments.iter().cloned()).collect(), settings))
}

/// The name only labels the tool, so `g++` can be `g__`.
fn tool_name(file_name: &str) -> String {
    if is_tool_name(file_name) {
        return file_name.to_owned();
    }
    file_name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

/// Windows takes a name in any letter case.
fn variables(facts: &InitFacts) -> impl Iterator<Item = (String, Option<&str>)> {
    let windows = facts.platform == Platform::Windows;
    facts.variables.iter().map(move |variable| {
        (
            if windows { variable.name.to_ascii_uppercase() } else { variable.name.clone() },
            variable.value.as_deref(),
        )
    })
}

fn environment(facts: &InitFacts, search_path: &SearchPath) -> Environment {
    let kept = variables(facts)
        .filter(|(name, _)| is_toolchain_variable(name) && Letters::AnyCase.admit(name))
        .filter_map(|(name, value)| Some((name, value.filter(|value| is_text(value))?.to_owned())));
    kept.take(MAX_ITEMS - 1).chain([(PATH.to_owned(), search_path.text.clone())]).collect()
}
