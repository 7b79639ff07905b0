//! Plain arithmetic in `$((…))`: whole numbers, variables, `+ - * / %` and parentheses.
//!
//! A shell evaluates a variable's text as arithmetic in turn, and `a[$(command)]` then runs the
//! command. So every variable must be known to hold a number. An expression that could fail is left
//! out too, because bash then abandons the rest of the line and goes on with the next.

use super::MAX_DEPTH;
use super::syntax::name_length;
use crate::commands::word::{Source, Unknown, Word};

pub const NOT_PLAIN: &str =
    "this arithmetic could fail, or run a command that is hidden in a variable";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integer {
    Known(i64),
    Unknown { may_be_negative: bool },
}

const ANY: Integer = Integer::Unknown { may_be_negative: true };

impl Integer {
    /// Nothing unless every shell reads the word as one decimal number.
    pub fn of(word: &Word<'_>) -> Option<Self> {
        match word {
            Word::Known(text) => canonical(text).map(Self::Known),
            Word::Unknown(Unknown { prefix, source, .. }) if prefix.is_empty() => match source {
                Source::Number => Some(Self::Unknown { may_be_negative: false }),
                Source::Integer => Some(ANY),
                Source::Output | Source::Inherited => None,
            },
            _ => None,
        }
    }

    pub fn word(self) -> Word<'static> {
        match self {
            Self::Known(value) => Word::Known(value.to_string().into()),
            Self::Unknown { .. } => Word::unknown(Source::Integer, false),
        }
    }

    fn may_be_negative(self) -> bool {
        match self {
            Self::Known(value) => value < 0,
            Self::Unknown { may_be_negative } => may_be_negative,
        }
    }
}

/// A leading zero would make it octal in some shells.
fn canonical(text: &str) -> Option<i64> {
    text.parse().ok().filter(|value: &i64| *value != i64::MIN && value.to_string() == text)
}

/// The value of `expression`, if it is plain and `variable` has a number for each of its names.
pub fn evaluate(expression: &str, variable: &dyn Fn(&str) -> Option<Integer>) -> Option<Integer> {
    if ["--", "++", "**"].iter().any(|operator| expression.contains(operator)) {
        return None;
    }
    let mut evaluator = Evaluator { rest: expression, variable, depth: 0 };
    let value = evaluator.sum()?;
    evaluator.rest.trim_start_matches(' ').is_empty().then_some(value)
}

/// Whether it is made of nothing that starts a substitution, and so need not be parsed for one.
pub fn is_well_formed(expression: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_ +-*/%()${}".contains(&byte);
    expression.bytes().all(is_plain) && !expression.contains("$(")
}

struct Evaluator<'a> {
    rest: &'a str,
    variable: &'a dyn Fn(&str) -> Option<Integer>,
    depth: usize,
}

impl<'a> Evaluator<'a> {
    fn sum(&mut self) -> Option<Integer> {
        let mut total = self.product(false)?;
        while let Some(operator) = self.operator("+-") {
            total = apply(operator, total, self.product(operator == '-')?)?;
        }
        Some(total)
    }

    fn product(&mut self, follows_minus: bool) -> Option<Integer> {
        let mut total = self.operand(follows_minus)?;
        while let Some(operator) = self.operator("*/%") {
            total = apply(operator, total, self.operand(false)?)?;
        }
        Some(total)
    }

    fn operand(&mut self, follows_minus: bool) -> Option<Integer> {
        // The shell pastes the value of `$name` in first, so `a-$b` can become `a--1`.
        let pasted_after_minus = follows_minus && self.rest.starts_with('$');
        let value = match self.operator("(-$") {
            Some('(') => {
                let value = self.nested(Self::sum)?;
                self.operator(")").map(|_| value)?
            }
            Some('-') => apply('-', Integer::Known(0), self.nested(|inner| inner.operand(true))?)?,
            Some(_) => {
                let braced = self.take(usize::from(self.rest.starts_with('{'))) == "{";
                let value = self.name()?;
                (!braced || self.take(1) == "}").then_some(value)?
            }
            None => match self.rest.bytes().take_while(u8::is_ascii_digit).count() {
                0 => self.name()?,
                digits => Integer::Known(canonical(self.take(digits))?),
            },
        };
        (!pasted_after_minus || !value.may_be_negative()).then_some(value)
    }

    fn name(&mut self) -> Option<Integer> {
        let name = self.take(name_length(self.rest));
        if name.is_empty() { None } else { (self.variable)(name) }
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Option<Integer>) -> Option<Integer> {
        self.depth += 1;
        let value = if self.depth > MAX_DEPTH { None } else { read(self) };
        self.depth -= 1;
        value
    }

    /// Skips spaces, and takes the next character if it is one of `choices`.
    fn operator(&mut self, choices: &str) -> Option<char> {
        self.rest = self.rest.trim_start_matches(' ');
        let operator = self.rest.chars().next().filter(|next| choices.contains(*next))?;
        self.take(1);
        Some(operator)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or(("", self.rest));
        self.rest = rest;
        taken
    }
}

fn apply(operator: char, left: Integer, right: Integer) -> Option<Integer> {
    if matches!(operator, '/' | '%') && !matches!(right, Integer::Known(1..)) {
        return None;
    }
    let (Integer::Known(left), Integer::Known(right)) = (left, right) else { return Some(ANY) };
    let value = match operator {
        '+' => left.checked_add(right),
        '-' => left.checked_sub(right),
        '*' => left.checked_mul(right),
        '/' => left.checked_div(right),
        _ => left.checked_rem(right),
    };
    value.map(Integer::Known)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(expression: &str) -> Option<Integer> {
        evaluate(expression, &|name| match name {
            "five" => Some(Integer::Known(5)),
            "debt" => Some(Integer::Known(-3)),
            "count" => Some(ANY),
            _ => None,
        })
    }

    #[test]
    fn known_operands_give_the_exact_value() {
        for (expression, expected) in [
            ("6*7", 42),
            (" (five + 1) * -2 ", -12),
            ("${five}-$five-1", -1),
            ("2+7/2%2", 3),
            ("1 - $debt", 4),
        ] {
            assert_eq!(value(expression), Some(Integer::Known(expected)), "{expression}");
        }
        assert_eq!(value("count / 2 + 1"), Some(ANY));
    }

    #[test]
    fn what_could_assign_fail_or_run_something_has_no_value() {
        let expressions = [
            "",
            "other",
            "five=1",
            "five++",
            "five-$debt",
            "1/0",
            "1/count",
            "010",
            "0x1",
            "five[0]",
            "$five$five",
            "(1",
            "2**8",
            "9223372036854775807+1",
        ];
        for expression in expressions {
            assert_eq!(value(expression), None, "{expression}");
        }
    }
}
