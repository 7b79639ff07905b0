//! Builtins that look like programs, but can evaluate an argument.
//!
//! Arithmetic on `a[$(command)]` runs the command, and so does a variable of that name.

use super::Follower;
use super::state::{State, is_number};
use crate::commands::shell::arithmetic::Integer;
use crate::commands::shell::expand::Place;
use crate::commands::shell::syntax::Term;
use crate::commands::shell::{Kind, Part, Span};
use crate::commands::word::Word;

const TEST: &str =
    "this test may evaluate an argument as a variable or as arithmetic: quote unknown words";
const PRINTF: &str = "this `printf` may set a variable, or evaluate an argument as arithmetic";

pub fn check(name: &str, arguments: &[Word<'_>], in_zsh: bool) -> Result<(), &'static str> {
    let option = arguments.first().map(Word::text);
    match name {
        "test" | "[" if !is_plain_test(arguments) => Err(TEST),
        "printf" if !is_plain_printf(arguments, in_zsh) => Err(PRINTF),
        "command" if matches!(option, None | Some(Some("-v" | "-V"))) => Ok(()),
        "jobs" if arguments.iter().all(|word| matches!(word.text(), Some("-l" | "-p"))) => Ok(()),
        "command" | "builtin" | "jobs" => Err("this option of a shell builtin is not followed"),
        _ => Ok(()),
    }
}

/// Whether nothing but a number or an operator can follow `-v`, `-R` or `-t`.
fn is_plain_test(arguments: &[Word<'_>]) -> bool {
    let mut after_option = false;
    for word in arguments {
        // A number may be no word at all, so it does not end the watch.
        if is_number(word) {
            after_option &= !word.is_single();
            continue;
        }
        let is_operator = matches!(
            word.text(),
            Some(
                "]" | "="
                    | "=="
                    | "!="
                    | "-eq"
                    | "-ne"
                    | "-lt"
                    | "-le"
                    | "-gt"
                    | "-ge"
                    | "-nt"
                    | "-ot"
                    | "-ef"
            )
        );
        if (after_option && !is_operator) || (!word.is_single() && word.may_be_option()) {
            return false;
        }
        after_option = word
            .text()
            .map_or_else(|| word.may_be_option(), |text| matches!(text, "-v" | "-R" | "-t"));
    }
    true
}

/// Whether there is no `-v` and no `%n`, and in zsh, only numbers meet a numeric conversion.
fn is_plain_printf(arguments: &[Word<'_>], in_zsh: bool) -> bool {
    let (format, values) = match arguments {
        [] => return true,
        [dashes, format, values @ ..] if dashes.text() == Some("--") => (format, values),
        [format, ..]
            if format.text().map_or_else(
                || format.may_be_option(),
                |text| text == "-" || text.starts_with("-v"),
            ) =>
        {
            return false;
        }
        [format, values @ ..] => (format, values),
    };
    let Some(format) = format.text() else { return format.is_single() && values.is_empty() };
    let Some(numeric) = conversions(format) else { return values.is_empty() };
    if !in_zsh || !numeric.contains(&true) {
        return true;
    }
    let is_numeral = |word: &Word<'_>| {
        is_number(word)
            || word.text().is_some_and(|text| {
                text.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte))
            })
    };
    let in_step = values.iter().all(Word::is_single);
    values
        .iter()
        .zip(numeric.iter().cycle())
        .all(|(value, numeric)| is_numeral(value) || (in_step && !numeric))
}

/// For each conversion, whether it takes a number. None if one is not a plain one.
fn conversions(format: &str) -> Option<Vec<bool>> {
    // zsh reads the escapes first, and these can make or hide a `%`.
    if ["\\u", "\\U", "\\%", "\\x25", "\\45", "\\045"].iter().any(|escape| format.contains(escape))
    {
        return None;
    }
    let (mut numeric, mut rest) = (Vec::new(), format);
    while let Some((_, conversion)) = rest.split_once('%') {
        let letters = conversion
            .trim_start_matches(|letter: char| letter.is_ascii_digit() || "-+ #.".contains(letter));
        let (letter, after) = letters.split_at_checked(1)?;
        match letter {
            "%" if letters == conversion => {}
            "s" | "b" | "q" | "c" => numeric.push(false),
            "d" | "i" | "o" | "u" | "x" | "X" | "e" | "f" | "g" => numeric.push(true),
            _ => return None,
        }
        rest = after;
    }
    Some(numeric)
}

impl<'a> Follower<'a, '_> {
    /// Adds one test of `[[ … ]]`, as the `test` that does the same.
    pub(super) fn term(&mut self, span: Span, term: &Term<'a>, state: &State<'a>) {
        let left = term.left.as_ref().map(|left| self.word(span, left, Place::Text, state));
        let right = self.word(span, &term.right, Place::Text, state);
        let is_arithmetic =
            matches!(term.operator, "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge" | "-t");
        let is_integer = |word: &Word<'_>| is_number(word) || Integer::of(word).is_some();
        let evaluates = is_arithmetic && !left.iter().chain([&right]).all(is_integer);
        let operator = match term.operator {
            "" => "-n",
            "==" | "=~" => "=",
            operator => operator,
        };
        let words =
            [Word::from("test")].into_iter().chain(left).chain([operator.into(), right]).collect();
        let kind = if evaluates { Kind::Opaque(TEST) } else { Kind::Program };
        self.spend(super::COMMAND_COST);
        self.add(Part { words, ..Part::new(span, kind, state.directories()) });
    }
}
