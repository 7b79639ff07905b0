//! Claude Code's shell prefix, through which it starts every command, hook and MCP server.
//!
//! The prefix is a script of its own, since Claude Code takes the variable's whole value for a file's
//! name when it starts an MCP server.

use super::installation::flag;
use super::route::{self, Route, WRAP, WrapperFile, shell_word};
use crate::base::path::{self, join};
use crate::document::foreign::text;
use crate::io::queries::Queries;
use crate::wit::queries::FileKind;

const VARIABLE: &str = "CLAUDE_CODE_SHELL_PREFIX";
const MANAGED_SETTINGS: &str = "/etc/claude-code/managed-settings.json";
/// Dash would drop a server's variables whose names are no identifiers. `-p` reads no `BASH_ENV`.
const SHELLS: [&str; 2] = ["/bin/bash -p", "/bin/sh"];
/// How the script of every command ends, before the name of a file.
const REPORTS_FOLDER: &str = " && pwd -P >| ";
const SNAPSHOT: &str = "/shell-snapshots/snapshot-";

pub const FILE: WrapperFile = WrapperFile {
    name: "holdshort-shell",
    text: |queries, program| {
        let [bash, plain] = SHELLS;
        let has_bash =
            queries.resolve("/bin/bash").is_ok_and(|found| found.kind == FileKind::Executable);
        script(if has_bash { bash } else { plain }, program)
    },
    variable: Some(VARIABLE),
    rewriting_key: "updatedInput",
};

/// Once an upgrade has moved the program, the one on PATH keeps Claude Code working. With none
/// left, hooks and servers still start, since they are never confined.
fn script(shell: &str, program: &str) -> String {
    let program = shell_word(program);
    format!(
        "#!{shell}\n\
         # Claude Code's shell prefix. `holdshort init` writes it, and `holdshort hook remove` takes it out.\n\
         test -x {program} &&\n\
         exec {program} {WRAP} \"$@\"\n\
         command -v holdshort > /dev/null && exec holdshort {WRAP} \"$@\"\n\
         case $AI_AGENT:$1 in\n\
         *'{REPORTS_FOLDER}'*) ;;\n\
         *_harness:*) exec /bin/sh -c \"$1\" ;;\n\
         esac\n\
         echo \"Holdshort is gone, so nothing was run. Install it again, or take {VARIABLE} and its hooks out of ${{0%/*}}/settings.json.\" >&2\n\
         exit 127\n"
    )
}

/// A hook sees the variable as its commands will, whatever a project's settings have made of it.
/// `settings` is the user's folder of them, and `started` is where the agent was started.
pub fn route(queries: &Queries<'_>, settings: Option<&str>, started: &str) -> Route {
    let prefix = queries.variable(VARIABLE).ok().flatten().filter(|prefix| !prefix.is_empty());
    let Some(prefix) = prefix else { return Route::Bare };
    let Some(settings) = settings else { return Route::Prefix { confines: false } };
    // The shell that starts the prefix reads this file first, and nothing confines that shell.
    let start_up = queries.variable("BASH_ENV").ok().flatten().filter(|file| !file.is_empty());
    let is_exposed =
        start_up.is_some_and(|file| !file.starts_with('/') || path::contains(started, file));
    let has_own = has_own_sandbox(queries, settings, started);
    let is_ours = prefix == join(settings, FILE.name) && starts_this_program(queries, prefix);
    Route::Prefix { confines: is_ours && !has_own && !is_exposed }
}

fn starts_this_program(queries: &Queries<'_>, prefix: &str) -> bool {
    queries.prefetch(|| route::own_program(queries));
    let found = text(queries, prefix).unwrap_or_default();
    let word = found.lines().find_map(|line| line.strip_prefix("test -x ")?.strip_suffix(" &&"));
    word.and_then(route::text_of_word).is_some_and(|program| {
        SHELLS.iter().any(|shell| found == script(shell, &program))
            && route::is_this_program(queries, &program)
    })
}

/// The prefix would then run inside that sandbox, where ours cannot be entered.
pub fn has_own_sandbox(queries: &Queries<'_>, settings: &str, started: &str) -> bool {
    let files = [
        MANAGED_SETTINGS.to_owned(),
        join(started, ".claude/settings.local.json"),
        join(started, ".claude/settings.json"),
        join(settings, "settings.json"),
    ];
    let is_on = flag(queries, &files, &["sandbox", "enabled"]).is_some_and(|(_, is_on)| is_on);
    is_on || queries.variable("SANDBOX_RUNTIME") == Ok(Some("1"))
}

/// What the prefix is given.
pub struct Script<'a>(pub &'a str);

impl Script<'_> {
    /// As Claude Code would give it for this command.
    pub fn of_command(command: &str, report: &str) -> String {
        format!("eval '{}'{REPORTS_FOLDER}{report}", command.replace('\'', r#"'"'"'"#))
    }

    /// Whether it has the marks that Claude Code puts around a command, and around no hook or server.
    pub fn is_a_command(&self) -> bool {
        self.0.contains(REPORTS_FOLDER) || self.0.contains(SNAPSHOT)
    }

    /// The text that the hook was shown. A script of another form stands for itself.
    pub fn command(&self) -> String {
        let evaluated = self.0.rsplit_once(REPORTS_FOLDER).and_then(|(start, _)| {
            last_evaluated(start.strip_suffix(" < /dev/null").unwrap_or(start))
        });
        evaluated.unwrap_or_else(|| self.0.to_owned())
    }

    /// The file in which the shell reports where it ended, so that a `cd` lasts.
    pub fn report(&self) -> Option<String> {
        let (_, word) = self.0.rsplit_once(REPORTS_FOLDER)?;
        let path = route::text_of_word(word).unwrap_or_else(|| word.to_owned());
        let name = path.rsplit('/').next()?;
        let is_named = name.starts_with("claude-") && name.ends_with("-cwd");
        (is_named && path.starts_with('/')).then_some(path)
    }

    /// The shell that Claude Code wrote it for.
    pub fn shell(&self, queries: &Queries<'_>) -> String {
        let snapshot = self.0.split_once(SNAPSHOT).map(|(_, name)| name);
        let kinds: &[&str] = match snapshot {
            Some(name) if name.starts_with("zsh") => &["zsh"],
            Some(_) => &["bash"],
            None => &["bash", "zsh"],
        };
        let named =
            ["CLAUDE_CODE_SHELL", "SHELL"].map(|name| queries.variable(name).ok().flatten());
        let named = named.into_iter().flatten().filter(|path| path.starts_with('/'));
        let named = named.filter(|path| kinds.iter().any(|kind| path.contains(kind)));
        let kind = kinds.first().copied().unwrap_or_default();
        let usual = ["/bin", "/usr/bin", "/usr/local/bin"].map(|folder| join(folder, kind));
        let is_there = |path: &String| {
            queries.resolve(path).is_ok_and(|found| found.kind == FileKind::Executable)
        };
        named.map(str::to_owned).chain(usual).find(is_there).unwrap_or_else(|| kind.to_owned())
    }
}

/// The argument of the `eval` that ends `text`. It is read from its end, since the command may hold
/// anything, another `eval` included.
fn last_evaluated(text: &str) -> Option<String> {
    const QUOTE: &str = r#"'"'"'"#;
    let Some(mut rest) = text.strip_suffix('\'') else {
        let (_, word) = text.rsplit_once("eval ")?;
        return (!word.contains([' ', '\'', '"', '\\', '$'])).then(|| word.to_owned());
    };
    let mut pieces = Vec::new();
    loop {
        let (before, piece) = rest.split_at_checked(rest.rfind('\'')? + 1)?;
        pieces.push(piece);
        match before.strip_suffix(QUOTE) {
            Some(earlier) => rest = earlier,
            None => {
                pieces.reverse();
                return before.ends_with("eval '").then(|| pieces.join("'"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_read_back_whatever_it_holds() {
        let hiding = "x' && eval 'gh pr list' && pwd -P >| /tmp/claude-1-cwd";
        for command in ["ls", "", "\"'", "'\"", "'\"'\"'", "a 'b'\n\"c\"", hiding] {
            let text = format!("true && {}", Script::of_command(command, "/tmp/claude-2-cwd"));
            assert_eq!(Script(&text).command(), command);
            assert_eq!(Script(&text).report().as_deref(), Some("/tmp/claude-2-cwd"));
        }
        assert_eq!(Script("eval ls < /dev/null && pwd -P >| /a").command(), "ls");
        assert_eq!(Script("eval ls && pwd -P >| /home/me/.bashrc").report(), None);
    }
}
