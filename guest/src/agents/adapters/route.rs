//! How an agent's commands get into the sandbox.

use crate::io::queries::Queries;

/// The first argument of the wrapper that a rewritten command calls.
pub const CONFINE: &str = "--confine";
/// The same for a shell prefix.
pub const WRAP: &str = "--wrap";
pub const READ_ONLY: &str = "--read-only";

/// For one command, in the session that a hook was called from.
pub enum Route {
    /// Nothing would confine it.
    Bare,
    /// Its hook grants nothing, so the agent's own sandbox and permissions decide.
    Own,
    /// Every command passes through a shell prefix, which needs a ticket for each. It `confines` if
    /// it is this very program's, and no other sandbox lies around it.
    Prefix { confines: bool },
    /// The hook replaces the command with one that starts with these words.
    Rewrite { wrapper: String },
}

/// The file that `init` puts beside an agent's settings, so that its commands can be confined.
pub struct WrapperFile {
    /// From the folder of its settings.
    pub name: &'static str,
    /// Makes its text, for the program at this path.
    pub text: fn(&Queries<'_>, &str) -> String,
    /// If it is a shell prefix: the variable that names it, in the `env` of the settings.
    pub variable: Option<&'static str>,
    /// A hook that rewrites a command has this key in its answer.
    pub rewriting_key: &'static str,
}

/// The real path of the running program. Only Linux has a sandbox, so only Linux needs it.
pub fn own_program<'a>(queries: &Queries<'a>) -> Option<&'a str> {
    Some(&queries.resolve("/proc/self/exe").ok()?.path)
}

pub(super) fn is_this_program(queries: &Queries<'_>, path: &str) -> bool {
    let (own, found) = (own_program(queries), queries.resolve(path));
    path.starts_with('/') && found.is_ok_and(|found| own == Some(&found.path))
}

/// As one word of a POSIX shell.
pub fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The reverse of [`shell_word`].
pub(super) fn text_of_word(word: &str) -> Option<String> {
    Some(word.strip_prefix('\'')?.strip_suffix('\'')?.replace(r"'\''", "'"))
}
