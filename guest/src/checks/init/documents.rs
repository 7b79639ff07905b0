//! The policy and settings that `init` proposes for one command.

use crate::checks::fields::{is_text, is_tool_name};
use crate::checks::format::Format;
use crate::checks::gate::settings::{self, Environment, Settings};
use crate::checks::policy::{Check, Policy};
use crate::checks::tools::{Probes, Unresolved};
use crate::platform::{is_absolute, path_separator};
use crate::refusal::Refusal;
use crate::variables::PATH;
use crate::wit::onboarding::InitFacts;
use crate::wit::types::Platform;

pub const FORMAT: Format = Format::Two;
const MINUTE_MS: u64 = 60_000;
/// What common tools need to find themselves. None of these holds a secret.
const KEPT_VARIABLES: [&str; 13] = [
    "CARGO_HOME",
    "GOPATH",
    "GOROOT",
    "HOME",
    "JAVA_HOME",
    "LANG",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "SYSTEMROOT",
    "TMPDIR",
    "VIRTUAL_ENV",
];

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
    probes: &Probes<'_>,
) -> Result<(Vec<String>, Settings), Unresolved> {
    let Some((program, arguments)) = facts.command.split_first() else {
        return Err(Refusal::new("COMMAND", "missing", "give it after `--`").into());
    };
    let environment = environment(facts);
    let windows = facts.platform == Platform::Windows;
    let file_name =
        program.rsplit(|it| it == '/' || windows && it == '\\').next().unwrap_or_default();
    let suffix = if windows && !file_name.contains('.') { ".exe" } else { "" };
    let path = if file_name == program {
        probes.search(
            environment.get(PATH).map_or("", String::as_str),
            &format!("{program}{suffix}"),
        )?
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
    let path = path.ok_or_else(|| Refusal::new(program, "not found on PATH", fix))?;
    let name = tool_name(file_name);
    let settings = Settings {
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
    file_name.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
}

fn environment(facts: &InitFacts) -> Environment {
    let value = |name: &str| {
        let same = |given: &str| {
            given == name || facts.platform == Platform::Windows && given.eq_ignore_ascii_case(name)
        };
        facts.variables.iter().find(|it| same(&it.name))?.value.as_deref()
    };
    let separator = path_separator(facts.platform);
    let mut folders = Vec::new();
    for folder in value(PATH).unwrap_or_default().split(separator) {
        if is_absolute(facts.platform, folder) && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    let kept = KEPT_VARIABLES.iter().filter_map(|name| {
        Some(((*name).to_owned(), value(name).filter(|it| is_text(it))?.to_owned()))
    });
    kept.chain([(PATH.to_owned(), folders.join(&separator.to_string()))]).collect()
}
