//! The text of `holdshort programs`.

use super::table::{Command, Cover, Kind, Program, Slot, Value};
use super::vocabulary::{Role, Standing, Takes};
use super::{Preset, Presets};
use crate::base::error::Error;
use crate::json::{self, Keyword as _};

const WIDTH: usize = 100;

/// Every described program, with the presets that cover some use of it.
pub fn overview() -> String {
    let mut text = String::new();
    for program in Program::all() {
        let presets: Vec<&str> =
            program.command().map(presets).unwrap_or_default().iter().map(Preset::word).collect();
        let cover = match program.command().map(|command| command.cover) {
            _ if !presets.is_empty() => presets.join(", "),
            Some(Cover::Wrapper) => "(wrapper)".to_owned(),
            _ => "(no preset)".to_owned(),
        };
        text += &format!("{:<20} {cover:<13} {}\n", program.name.get(), program.about.get());
    }
    text
}

/// All that is known of one program.
pub fn manual(name: &str) -> Result<String, Error> {
    let found = Program::named(name).and_then(|program| Some((program, program.command()?)));
    let (program, command) = found.ok_or_else(|| undescribed(name))?;
    let mut text = format!("{name}: {}\n", program.about.get());
    list(&mut text, "Alone, under read", program.info.get().split_ascii_whitespace());
    list(&mut text, "Inert variables", program.inert.get().split_ascii_whitespace());
    section(&mut text, name, command);
    Ok(text)
}

fn undescribed(name: &str) -> Error {
    let fix = match json::nearest(name, Program::all().iter().map(|program| program.name.get())) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "`holdshort programs` lists them".to_owned(),
    };
    Error::new(name, "not a described program", fix)
}

fn presets(command: &Command) -> Presets {
    let covers = command.whens.get().iter().filter_map(|when| when.cover).chain([command.cover]);
    let own =
        covers.filter_map(|cover| if let Cover::By(preset) = cover { Some(preset) } else { None });
    own.chain(command.subcommands.get().iter().flat_map(|subcommand| presets(subcommand).iter()))
        .collect()
}

fn section(text: &mut String, title: &str, command: &Command) {
    let is_heading = command.cover == Cover::Outside
        && command.outside.get().is_empty()
        && command.options("").next().is_none();
    if !is_heading {
        *text += &format!("\n{title}{}\n", operands(command.slots.get()));
        *text += &format!("  {}\n", covering(command.cover, command.outside.get()));
    }
    for when in command.whens.get() {
        let changes = [
            when.cover.map(|cover| covering(cover, when.outside.get()).to_lowercase()),
            when.slots.as_ref().map(|slots| format!("takes{}", operands(slots.get()))),
            when.recursive.then(|| "recursive".to_owned()),
            when.skip_first.then(|| "no first operand".to_owned()),
        ];
        let changes: Vec<String> = changes.into_iter().flatten().collect();
        let with = Some(when.any.get()).filter(|any| !any.is_empty()).unwrap_or("no operand");
        *text += &format!("  With {with}: {}\n", changes.join("; "));
    }
    let lists = [
        (Standing::Covered, "Options"),
        (Standing::Uncovered, "Not covered"),
        (Standing::Launches, "Launching"),
    ];
    for (standing, heading) in lists {
        let options = command.options("").filter(|(_, kind)| kind.standing == standing);
        list(text, heading, options.map(|(name, kind)| option(name, kind)));
    }
    for subcommand in command.subcommands.get() {
        section(text, &format!("{title} {}", subcommand.names.get()), subcommand);
    }
}

fn covering(cover: Cover, why: &str) -> String {
    match cover {
        Cover::By(preset) => format!("Preset: {}", preset.word()),
        Cover::Wrapper => "Needs no rule of its own".to_owned(),
        Cover::Outside if why.is_empty() => "No preset".to_owned(),
        Cover::Outside => format!("No preset: {why}"),
        Cover::Launching => format!("Only a pattern that spells it: {why}"),
        Cover::Asks => format!("Always asks: {why}"),
        Cover::Denied => format!("Always denied: {why}"),
    }
}

fn operands(slots: &[Slot]) -> String {
    slots.iter().map(|slot| format!(" {}{}", value(slot.value, ""), slot.count.name())).collect()
}

fn option(name: &str, kind: &Kind) -> String {
    if kind.takes == Takes::Nothing {
        return name.to_owned();
    }
    let but = if kind.standing == Standing::Launches { "!" } else { "" };
    let second =
        kind.second.map(|role| format!(",{}", role.name().to_uppercase())).unwrap_or_default();
    format!("{name}{}{}{second}", kind.takes.name(), value(kind.value, but))
}

fn value(value: Value, but: &str) -> String {
    match (value.choices.get(), value.role) {
        ("", Role::AnyText) => "TEXT".to_owned(),
        ("", role) => role.name().to_uppercase(),
        (choices, _) => format!("{but}({choices})"),
    }
}

/// Adds a heading and its items, wrapped, if there are any.
fn list(text: &mut String, heading: &str, items: impl Iterator<Item = impl AsRef<str>>) {
    let mut line = format!("  {heading}:");
    let mut is_empty = true;
    for item in items {
        if !is_empty && line.len() + item.as_ref().len() >= WIDTH {
            *text += &(std::mem::replace(&mut line, "   ".to_owned()) + "\n");
        }
        line = line + " " + item.as_ref();
        is_empty = false;
    }
    if !is_empty {
        *text += &(line + "\n");
    }
}
