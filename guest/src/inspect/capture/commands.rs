//! A capture of `decide`, both ways.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::observations;
use super::read::{ANY, document, string};
use super::words::Command;
use super::write::{envelope, object, saved_as};
use crate::commands;
use crate::commands::judge::Sandboxing;
use crate::json::Node;
use crate::wit::commands::{
    CommandFacts, CommandInput, CommandString, CommandVerdict, RulesSource,
};
use crate::wit::types::Output;

pub fn decide(facts: &CommandFacts) -> String {
    envelope(Command::Decide, facts)
}

pub fn decide_sandboxed(facts: &CommandFacts) -> String {
    envelope(Command::DecideSandboxed, facts)
}

saved_as!(CommandFacts, |it, out| object!(out;
    "style": it.style,
    "platform": it.platform,
    "directory": it.directory,
    "project": it.project,
    "rules": it.rules,
    "inputs": it.inputs,
    "observations": it.observations,
));
saved_as!(RulesSource, |it, out| match it {
    RulesSource::Usual => out.serialize_none(),
    RulesSource::File(path) => path.serialize(out),
    RulesSource::Given(document) => document.serialize(out),
});
saved_as!(CommandInput, |it, out| match it {
    CommandInput::Command(string) => object!(out; "command": string.text, "cwd": string.cwd),
    CommandInput::Line(line) => object!(out; "line": line),
});

pub fn facts(node: Node<'_>) -> Option<CommandFacts> {
    let [style, platform, directory, project, rules, inputs, observed] = node.fields([
        "style",
        "platform",
        "directory",
        "project",
        "rules",
        "inputs",
        "observations",
    ]);
    let source = |node: Node<'_>| match node.value()?.as_str() {
        Some(path) => Some(RulesSource::File(path.to_owned())),
        None => document(node).map(RulesSource::Given),
    };
    Some(CommandFacts {
        style: style.word()?,
        platform: platform.word()?,
        directory: string(directory)?,
        project: project.nullable(string)?,
        rules: rules.nullable(source)?.unwrap_or(RulesSource::Usual),
        inputs: inputs.list(1..=*ANY.end(), input)?,
        observations: observations(observed)?,
    })
}

fn input(node: Node<'_>) -> Option<CommandInput> {
    if node.get("line").value().is_some() {
        return document(node.fields(["line"])[0]).map(CommandInput::Line);
    }
    let [text, cwd] = node.fields(["command", "cwd"]);
    Some(CommandInput::Command(CommandString { text: string(text)?, cwd: cwd.nullable(string)? }))
}

/// The status is the gravest of the strings'.
pub fn replay(facts: &CommandFacts, sandboxing: Sandboxing) -> Output {
    let mut facts = facts.clone();
    for _ in 0..observations::MAX_ROUNDS {
        let step = match commands::decide(&facts, sandboxing) {
            Ok(step) => step,
            Err(error) => return error.output,
        };
        if let Some(verdicts) = step.verdicts.into_iter().collect() {
            return joined(verdicts);
        }
        facts.observations.extend(step.queries.into_iter().map(observations::lacking));
    }
    super::incomplete()
}

fn joined(verdicts: Vec<CommandVerdict>) -> Output {
    verdicts.into_iter().fold(Output::success(String::new()), |all, one| Output {
        out: all.out + &one.output.out,
        err: one.output.err,
        status: all.status.max(one.output.status),
    })
}
