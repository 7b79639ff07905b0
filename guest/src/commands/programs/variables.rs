//! Which leading variables are inert.

use super::table::Program;
use super::values::{is_chosen, is_digits};
use crate::commands::word::Word;

/// These change only how output looks. Some are inert only with the values in parentheses: in a
/// locale such as Shift JIS, a script is split into other characters than we see. A `␣` is a space.
const INERT: &str = "CI CLICOLOR CLICOLOR_FORCE COLORTERM FORCE_COLOR NO_COLOR TZ PAGER=(cat|) \
    TERM=(dumb|xterm|xterm-256color) LANG=(C|C.*|POSIX|en_*) LC_ALL=(C|C.*|POSIX|en_*) \
    LC_CTYPE=(C|C.*|POSIX|en_*) LC_COLLATE LC_MESSAGES LC_NUMERIC LC_TIME";

/// Whether setting `variable` to `value` cannot change what the program `name` starts or touches.
/// With no name, whether that holds for every program.
pub fn is_inert(name: Option<&str>, variable: &str, value: &Word<'_>) -> bool {
    // zsh evaluates these as arithmetic.
    if matches!(variable, "COLUMNS" | "LINES") {
        return is_digits(value);
    }
    let own = name.and_then(Program::named).map_or("", |program| program.inert.get());
    let allows = |entry: &str| match entry.split_once("=(") {
        Some((name, choices)) => {
            name == variable && is_chosen(&choices.trim_end_matches(')').replace('␣', " "), value)
        }
        None => entry == variable,
    };
    // A locale or a time zone can be the path of a file to load.
    let is_no_path =
        |text: &str| !text.starts_with(['/', ':']) && !text.contains("..") || text == ":";
    value.text().is_some_and(is_no_path)
        && INERT.split_ascii_whitespace().chain(own.split_ascii_whitespace()).any(allows)
}
