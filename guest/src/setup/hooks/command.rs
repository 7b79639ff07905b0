//! The shell string that a hook runs.

use crate::agents::adapters::Agent;
use crate::commands::pattern::base_name;
use crate::commands::shell::{self, Context, Kind};
use crate::setup::installed::PROGRAM;
use crate::wit::types::Platform;

/// Runs its first argument, or else the `holdshort` on PATH. It is given to `sh`, since an agent
/// may start hooks with the user's own shell.
const FALLBACK: &str = r#"test -x "$0" && exec "$0" "$@"; exec holdshort "$@""#;
const SHELL: &str = "/bin/sh";

/// For Unix.
pub fn write_with_fallback(agent: Agent, program: &str) -> String {
    format!("{SHELL} -c '{FALLBACK}' {}", write(Platform::Linux, agent, program))
}

pub fn write(platform: Platform, agent: Agent, program: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-./:".contains(letter);
    let word = match platform {
        _ if program.chars().all(is_plain) => program.to_owned(),
        Platform::Windows if agent.installation().uses_powershell => format!("& \"{program}\""),
        // For cmd and Git Bash.
        Platform::Windows => format!("\"{program}\""),
        _ => quoted(program),
    };
    format!("{word} hook {}", agent.name())
}

/// Inside quotes, fish still reads a backslash, csh a `!`, and Gemini's settings a `$NAME`.
fn quoted(path: &str) -> String {
    let escape = |letter: char| {
        if "'\\!$".contains(letter) { format!("'\\{letter}'") } else { letter.into() }
    };
    format!("'{}'", String::from_iter(path.chars().map(escape)))
}

/// The program that `command` starts, if it does no more than call a hook of Holdshort's.
pub fn program(command: &str, agent: Agent) -> Option<String> {
    let command = command.strip_prefix(&format!("{SHELL} -c '{FALLBACK}' ")).unwrap_or(command);
    let parts = shell::read(command.trim_start_matches("& "), &Context::new(Some("/~"), "/"));
    let [part] = parts.as_slice() else { return None };
    let [program, hook, name] = part.words.as_slice() else { return None };
    let program = program.text()?;
    let is_alone =
        part.kind == Kind::Program && part.assignments.is_empty() && part.redirections.is_empty();
    let is_ours = base_name(program).starts_with(PROGRAM);
    let is_call = hook.text() == Some("hook") && name.text() == Some(agent.name());
    (is_alone && is_ours && is_call).then(|| program.to_owned())
}
