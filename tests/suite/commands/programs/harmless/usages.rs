//! The programs and subcommands that `read` covers, with their options and examples.

use toml::de::DeValue;

use super::help::Help;
use super::installed::{CANARY, Installed};
use crate::commands::programs::{Description, descriptions, parse, source};

/// One installed program, or one of its subcommands.
pub struct Usage {
    pub program: String,
    /// For each word of the subcommand, its aliases.
    pub subcommand: Vec<Vec<String>>,
    /// Covered or not.
    pub options: Vec<Flag>,
    /// The examples that `read` covers, and those that it does not.
    pub covered: Vec<Example>,
    pub refused: Vec<Example>,
    pub help: Help,
}

pub struct Flag {
    pub names: Vec<String>,
    /// How many values it can take.
    pub values: usize,
    /// The only values that are covered, if there are such.
    pub choices: Vec<String>,
}

/// Words as the shell gets them, with their quotes.
#[derive(Clone, Default)]
pub struct Example {
    /// What comes before the program, such as `cd src &&`.
    pub before: Vec<String>,
    /// What follows the subcommand.
    pub arguments: Vec<String>,
}

impl Usage {
    pub fn title(&self) -> String {
        let words = self.subcommand.iter().map(|aliases| &aliases[0]);
        words.fold(self.program.clone(), |title, word| title + " " + word)
    }

    fn is_entered_by(&self, arguments: &[String]) -> bool {
        arguments.len() >= self.subcommand.len()
            && self.subcommand.iter().zip(arguments).all(|(aliases, word)| aliases.contains(word))
    }
}

pub fn of(installed: &Installed) -> Vec<Usage> {
    let mut usages = Vec::new();
    for description in descriptions() {
        if description.covered.iter().any(|(_, preset)| preset == "read") {
            let programs = description.names.iter().filter(|name| installed.path(name).is_some());
            usages.extend(programs.flat_map(|program| of_program(program, &description)));
        }
    }
    usages
}

fn of_program(program: &str, description: &Description) -> Vec<Usage> {
    let source = source(&description.file);
    let top = parse(&source);
    let subcommands = get(&top, "commands").and_then(DeValue::as_table).into_iter().flatten();
    let subcommands = subcommands.map(|(name, table)| (&**name.get_ref(), table.get_ref()));
    let tables = Vec::from_iter([("", &top)].into_iter().chain(subcommands));
    let mut usages = Vec::from_iter(tables.iter().map(|(name, table)| Usage {
        program: program.to_owned(),
        subcommand: name.split_whitespace().map(|word| owned(word.split('|'))).collect(),
        options: options(table, &top),
        covered: Vec::new(),
        refused: Vec::new(),
        help: Help::default(),
    }));

    let covered = description.covered.iter().map(|(text, preset)| (text, preset == "read"));
    for (text, is_read) in covered.chain(description.not_covered.iter().map(|text| (text, false))) {
        let text = text.replace("/etc/x", CANARY);
        let words = words(&text);
        let Some(at) = words.iter().position(|word| description.names.contains(word)) else {
            continue;
        };
        let entered = usages.iter_mut().filter(|usage| usage.is_entered_by(&words[at + 1..]));
        let usage = entered.max_by_key(|usage| usage.subcommand.len()).unwrap();
        let arguments = words[at + 1 + usage.subcommand.len()..].to_vec();
        let example = Example { before: words[..at].to_vec(), arguments };
        if is_read {
            usage.covered.push(example);
        } else if stays_in_scratch(&text) {
            usage.refused.push(example);
        }
    }
    let usages = usages.into_iter().zip(tables);
    let read = usages.filter(|(usage, (_, table))| !usage.covered.is_empty() || can_be_read(table));
    read.map(|(usage, _)| usage).collect()
}

/// A refused example is run if a variation of it is allowed, so it may name nothing real.
fn stays_in_scratch(example: &str) -> bool {
    let example = example.replace("../elsewhere", "").replace("~/", "").replace("~ ", "");
    let outside = [" /", "=/", "'/", "\"/", "/etc", "..", "host:"];
    !outside.iter().any(|mark| example.contains(mark))
        && !example.trim_end_matches('~').contains('~')
}

fn can_be_read(table: &DeValue<'_>) -> bool {
    let mut whens = get(table, "when").and_then(DeValue::as_array).into_iter().flatten();
    text(table, "preset") == "read" || whens.any(|when| can_be_read(when.get_ref()))
}

fn options(table: &DeValue<'_>, top: &DeValue<'_>) -> Vec<Flag> {
    let lists = ["options", "uncovered", "launches"].map(|key| text(table, key));
    let own = lists.into_iter().flat_map(str::split_whitespace).map(flag);
    let shared =
        text(table, "use").split_whitespace().flat_map(|name| match name.split_once('.') {
            Some((file, name)) => set(&parse(&source(file)), name),
            None => set(top, name),
        });
    own.chain(shared).collect()
}

fn set(top: &DeValue<'_>, name: &str) -> Vec<Flag> {
    options(get(top, "sets").and_then(|sets| get(sets, name)).expect(name), top)
}

fn flag(notation: &str) -> Flag {
    let (names, role) = notation.split_once('=').unzip();
    let names = names.unwrap_or(notation).trim_end_matches(['[', '*']).replace('#', "2");
    let (roles, choices) = role.and_then(|role| role.split_once('(')).unzip();
    let choices = choices.map(|choices| choices.trim_end_matches(')').split(['|', ',']));
    Flag {
        names: owned(names.split(',')),
        values: roles.or(role).map_or(0, |roles| roles.split(',').count()),
        choices: choices.map(owned).unwrap_or_default(),
    }
}

/// Splits at the spaces that are outside quotes and parentheses.
fn words(command: &str) -> Vec<String> {
    let (mut quote, mut depth, mut is_escaped) = (None, 0, false);
    owned(command.split(|letter| {
        match letter {
            _ if is_escaped => is_escaped = false,
            _ if quote == Some(letter) => quote = None,
            '\\' if quote != Some('\'') => is_escaped = true,
            _ if quote.is_some() => {}
            '\'' | '"' => quote = Some(letter),
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => return letter == ' ' && depth == 0,
        }
        false
    }))
}

fn get<'v, 's>(table: &'v DeValue<'s>, key: &str) -> Option<&'v DeValue<'s>> {
    table.get(key).map(|value| value.get_ref())
}

fn text<'v>(table: &'v DeValue<'_>, key: &str) -> &'v str {
    get(table, key).and_then(DeValue::as_str).unwrap_or_default()
}

fn owned<'t>(words: impl Iterator<Item = &'t str>) -> Vec<String> {
    words.map(str::to_owned).collect()
}
