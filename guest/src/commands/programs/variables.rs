//! Which leading variables are inert.

use super::table::Program;
use super::values::is_chosen;
use crate::commands::word::Word;

/// These change only how output looks. Some are inert only with the values in parentheses.
const INERT: &str = "CI CLICOLOR CLICOLOR_FORCE COLORTERM COLUMNS FORCE_COLOR LINES NO_COLOR \
    LANG=(C|C.*|POSIX|en_*) LC_ALL=(C|C.*|POSIX|en_*) LC_COLLATE=(C|C.*|POSIX|en_*) \
    LC_CTYPE=(C|C.*|POSIX|en_*) LC_NUMERIC=(C|C.*|POSIX|en_*) LC_TIME=(C|C.*|POSIX|en_*) \
    PAGER=(cat|) TERM=(dumb|xterm|xterm-256color) TZ";

/// Whether setting `variable` to `value` cannot change what the program `name` starts or touches.
/// With no name, whether that holds for every program.
pub fn is_inert(name: Option<&str>, variable: &str, value: &Word<'_>) -> bool {
    let own = name.and_then(Program::named).map_or("", |program| program.inert.get());
    let allows = |entry: &str| match entry.strip_prefix(variable) {
        Some("") => true,
        Some(rest) => rest
            .strip_prefix("=(")
            .and_then(|it| it.strip_suffix(')'))
            .is_some_and(|it| is_chosen(it, value)),
        None => false,
    };
    // zsh evaluates `COLUMNS` and `LINES` as arithmetic, and a locale or a zone can be a path.
    let is_plain = |text: &str| {
        !text.starts_with('/')
            && !text.contains("..")
            && !text.contains(['[', '$', '`', '(', ';', '|', '&', '<', '>', '\n'])
    };
    !variable.is_empty()
        && value.text().is_some_and(is_plain)
        && INERT.split(' ').chain(own.split(' ')).any(allows)
}
