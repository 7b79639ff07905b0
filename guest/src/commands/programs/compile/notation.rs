//! The notation for options (`-o,--output=write`) and operands (`text read*`).

use super::Checked;
use super::vocabulary::{Count, Role, Standing, Takes};

/// One option, under all its names.
#[derive(Clone)]
pub struct Flag {
    pub names: Vec<String>,
    pub standing: Standing,
    pub takes: Takes,
    pub value: Value,
    /// The role of a second value, as in jq's `--arg NAME VALUE`.
    pub second: Option<Role>,
}

/// A role, and the only values that are covered if any are given.
#[derive(Clone)]
pub struct Value {
    pub role: Role,
    pub choices: String,
}

pub fn flag(text: &str, standing: Standing) -> Checked<Flag> {
    let (names, takes, values) = match text.split_once('=') {
        None => (text, Takes::Nothing, ""),
        Some((names, values)) => match (names.strip_suffix('['), names.strip_suffix('*')) {
            (Some(names), _) => {
                let values = values.strip_prefix(']').ok_or(format!("`{text}` lacks a `]`"))?;
                (names, Takes::Optional, values)
            }
            (_, Some(names)) => (names, Takes::Suffix, values),
            _ => (names, Takes::Value, values),
        },
    };
    let names: Vec<String> = names.split(',').map(str::to_owned).collect();
    let is_name = |name: &String| name.len() > 1 && name.starts_with('-') && name != "--";
    if !names.iter().all(is_name) {
        return Err(format!("`{text}` is not an option"));
    }
    // Choices may hold a comma; two roles have no choices.
    let (first, second) = match values.split_once(',') {
        Some((first, second)) if !values.contains('(') => (first, Some(role(second)?)),
        _ => (values, None),
    };
    let value = value(first)?;
    if value.role.takes_the_rest() {
        return Err(format!("`{text}` has a role that only an operand can have"));
    }
    // In `launches`, choices are the values that do not launch, and a `!` says so.
    if !value.choices.is_empty() && first.contains("!(") != (standing == Standing::Launches) {
        return Err(format!("`{text}`: write `!(…)` in `launches`, and `(…)` elsewhere"));
    }
    Ok(Flag { names, standing, takes, value, second })
}

pub fn operands(text: &str) -> Checked<Vec<(Value, Count)>> {
    let slot = |word: &str| {
        let name = word.trim_end_matches(['?', '*', '+']);
        let count = word.strip_prefix(name).and_then(Count::named);
        Ok((value(name)?, count.ok_or(format!("`{word}` has two counts"))?))
    };
    let slots: Vec<(Value, Count)> = text.split_whitespace().map(slot).collect::<Checked<_>>()?;
    if slots.iter().filter(|(_, count)| count.repeats()).count() > 1 {
        return Err(format!("in `{text}`, more than one operand repeats"));
    }
    if slots.iter().rev().skip(1).any(|(value, _)| value.role.takes_the_rest()) {
        return Err(format!("in `{text}`, an operand follows one that takes the rest"));
    }
    Ok(slots)
}

fn value(text: &str) -> Checked<Value> {
    let Some((name, choices)) = text.split_once('(') else {
        return Ok(Value { role: role(text)?, choices: String::new() });
    };
    let choices = choices.strip_suffix(')').ok_or(format!("`{text}` lacks a `)`"))?;
    Ok(Value { role: role(name.trim_end_matches('!'))?, choices: choices.to_owned() })
}

pub fn role(name: &str) -> Checked<Role> {
    let role = if name.is_empty() { Some(Role::Text) } else { Role::named(name) };
    role.ok_or(format!("`{name}` is not a role"))
}
