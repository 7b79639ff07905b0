//! The schema of a check policy.

use serde::Serialize;

use super::exclude::{self, Matcher, TooCostly};
use super::fields::{self, MAX_ITEMS};
use super::format::{self, Format, with};
use super::scope::Scope;
use crate::json::{Node, Rejection, words};
use crate::source::kind::Kind;
use crate::wit::types::Document;

pub const KIND: &str = Kind::CheckPolicy.tag();

words!(
    pub enum Capability {
        Declared = "declared",
        Delivered = "delivered",
        Checked = "checked",
        Enforced = "enforced",
    }
);

#[derive(Serialize, PartialEq, Eq)]
pub struct Policy {
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    #[serde(rename = "format_version")]
    pub format: Format,
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub inputs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<Vec<String>>,
    pub checks: Vec<Check>,
    pub required_controls: Vec<Control>,
    pub max_age_ms: u64,
}

#[derive(Serialize, PartialEq, Eq)]
pub struct Check {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub argv: Vec<String>,
    pub cwd: String,
    pub required: bool,
    pub timeout_ms: u64,
    pub max_output_bytes: u64,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Control {
    pub rule_id: String,
    pub capability: Capability,
}

impl Check {
    pub fn tool(&self) -> &str {
        self.argv.first().map_or("", String::as_str)
    }
}

impl Policy {
    pub fn scope(&self) -> Scope {
        Scope::new(self.format, &self.inputs, self.exclude.clone().unwrap_or_default())
    }
}

pub fn read(document: &Document) -> Result<Policy, Rejection> {
    format::read(Kind::CheckPolicy, document, policy)
}

pub fn policy(root: Node<'_>, format: Format) -> Option<Policy> {
    let features = format.features();
    let optional = [
        with(features.annotations, &["$schema", "description"]),
        with(features.exclude, &["exclude"]),
    ]
    .concat();
    let [version, kind, inputs, checks, controls, max_age_ms] = root.fields_and(
        ["format_version", "kind", "inputs", "checks", "required_controls", "max_age_ms"],
        &optional,
    );
    Format::read(version);
    kind.one_of(&[KIND]);
    let added = |key: &str| root.get(key).only_if(optional.contains(&key));
    let exclude = added("exclude").list(0..=exclude::MAX_PATTERNS, pattern);
    let matcher = Matcher::new(exclude.as_deref().unwrap_or_default());
    let mut work = 0;
    let inputs = inputs.distinct(
        1..=MAX_ITEMS,
        |node| input(node, format, &matcher, &mut work),
        |input| input,
        "duplicate input",
    );
    let checks = all_checks(checks, format);
    let controls =
        controls.distinct(0..=MAX_ITEMS, control, |control| control, "duplicate control");
    let max_age_ms = max_age_ms.unsigned(1..=format.bounds().age_ms);
    Some(Policy {
        schema: fields::text(added("$schema")),
        format,
        kind: KIND,
        description: fields::text_or_empty(added("description")),
        inputs: inputs?,
        exclude,
        checks: checks?,
        required_controls: controls?,
        max_age_ms: max_age_ms?,
    })
}

fn pattern(node: Node<'_>) -> Option<String> {
    let pattern = fields::text(node)?;
    node.count(pattern.len(), 1..=exclude::MAX_PATTERN_BYTES, " bytes")?;
    match exclude::check(&pattern) {
        Ok(()) => Some(pattern),
        Err((cause, fix)) => node.refuse(cause, fix),
    }
}

fn input(node: Node<'_>, format: Format, matcher: &Matcher<'_>, work: &mut u64) -> Option<String> {
    let input = fields::input(node, format)?;
    match matcher.covering(&input, work) {
        Ok(None) => Some(input),
        Ok(Some(pattern)) => node.refuse(
            "a declared input is excluded",
            format!("remove the input \"{input}\", or the pattern \"{pattern}\""),
        ),
        Err(TooCostly) => node.refuse(exclude::TOO_COSTLY, exclude::TOO_COSTLY_FIX),
    }
}

fn all_checks(node: Node<'_>, format: Format) -> Option<Vec<Check>> {
    let checks = node.distinct(
        1..=MAX_ITEMS,
        |node| check(node, format),
        |check| &check.id,
        "duplicate check id",
    )?;
    if checks.iter().any(|check| check.required) {
        return Some(checks);
    }
    node.refuse("no check is required", "set \"required\": true on at least one")
}

fn check(node: Node<'_>, format: Format) -> Option<Check> {
    let annotations = format.features().annotations;
    let [id, arguments, cwd, required, timeout_ms, max_output_bytes] = node.fields_and(
        ["id", "argv", "cwd", "required", "timeout_ms", "max_output_bytes"],
        with(annotations, &["description"]),
    );
    let (id, argv, required) = (fields::id(id), argv(arguments), required.boolean());
    let cwd = fields::path_or_root(cwd, format);
    let timeout_ms = timeout_ms.unsigned(1..=format.bounds().timeout_ms);
    let max_output_bytes = max_output_bytes.unsigned(1..=format.bounds().output_bytes);
    Some(Check {
        description: fields::text_or_empty(node.get("description").only_if(annotations)),
        id: id?,
        argv: argv?,
        cwd: cwd?,
        required: required?,
        timeout_ms: timeout_ms?,
        max_output_bytes: max_output_bytes?,
    })
}

pub fn argv(node: Node<'_>) -> Option<Vec<String>> {
    let mut first = true;
    node.list(1..=MAX_ITEMS, |node| {
        let is_tool = std::mem::take(&mut first);
        let argument = fields::text(node)?;
        if is_tool && !fields::is_tool_name(&argument) {
            let help = "write a bare name such as \"node\", with each argument as an item of its own, \
                        and give the name's path in the settings";
            return node.refuse("expected a tool name", help);
        }
        Some(argument)
    })
}

fn control(node: Node<'_>) -> Option<Control> {
    let [rule_id, capability] = node.fields(["rule_id", "capability"]);
    let (rule_id, capability) = (fields::id(rule_id), capability.word());
    Some(Control { rule_id: rule_id?, capability: capability? })
}
