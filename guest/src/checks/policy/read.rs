//! The schema of a check policy.
//!
//! A faulty value reads as an absent one here. Its fault is logged, which rejects the document.

use super::{Check, Control, KIND, Policy, Source, toolchain};
use crate::checks::confine::confine;
use crate::checks::exclude::{self, Matcher, TooCostly};
use crate::checks::fields::{self, MAX_ITEMS};
use crate::checks::format::{self, Format, with};
use crate::checks::paths::{self, ROOT};
use crate::document::kind::Kind;
use crate::json::{Node, Rejection};
use crate::wit::types::Document;

/// What scope `files` leaves out of a format 3 policy that has no `exclude`.
const HISTORY: &str = "**/.git";

pub fn read(document: &Document) -> Result<Policy, Rejection> {
    format::read(Kind::CheckPolicy, document, policy)
}

pub fn policy(root: Node<'_>, format: Format) -> Option<Policy> {
    let (features, default) = (format.features(), Policy::empty(format));
    let optional = [
        with(features.annotations, &["$schema", "description"]),
        with(features.exclude, &["exclude"]),
        with(features.self_contained, &["scope", "inputs", "watch", "versions", "env"]),
        with(features.self_contained, &["pass_env", "confine", "required_controls", "max_age_ms"]),
    ]
    .concat();
    if features.self_contained {
        root.fields_and(["format_version", "kind", "checks"], &optional);
    } else {
        root.fields_and(
            ["format_version", "kind", "inputs", "checks", "required_controls", "max_age_ms"],
            &optional,
        );
    }
    Format::read(Kind::CheckPolicy, root.get("format_version"));
    root.get("kind").one_of(&[KIND]);
    let added = |key: &str| root.get(key).only_if(optional.contains(&key));
    let source = added("scope").word().unwrap_or(default.source);
    let exclude = added("exclude").list(0..=exclude::MAX_PATTERNS, pattern).or_else(|| {
        (features.self_contained && source == Source::Files).then(|| vec![HISTORY.to_owned()])
    });
    let matcher = Matcher::new(exclude.as_deref().unwrap_or_default());
    let mut reader = Inputs { format, source, matcher, work: 0 };
    let inputs = reader.list(root.get("inputs"));
    let checks = all_checks(root.get("checks"), format, &mut reader);
    let controls = root.get("required_controls").distinct(
        0..=MAX_ITEMS,
        control,
        |control| control,
        "duplicate control",
    );
    Some(Policy {
        max_age_ms: root.get("max_age_ms").unsigned(1..=format.bounds().age_ms),
        schema: fields::text(added("$schema")),
        format,
        description: fields::text_or_empty(added("description")),
        source,
        inputs: inputs.unwrap_or(default.inputs),
        exclude,
        watch: added("watch").list(0..=MAX_ITEMS, pattern),
        versions: added("versions").list(0..=MAX_ITEMS, toolchain::command).unwrap_or_default(),
        env: toolchain::env(added("env")).unwrap_or_default(),
        pass_env: toolchain::pass_env(added("pass_env"), added("env")).unwrap_or_default(),
        confine: confine(added("confine"), format),
        required_controls: controls.unwrap_or_default(),
        checks: checks?,
        ..default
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

/// Reads the policy's inputs and its checks'.
struct Inputs<'a> {
    format: Format,
    source: Source,
    matcher: Matcher<'a>,
    work: u64,
}

impl Inputs<'_> {
    fn list(&mut self, node: Node<'_>) -> Option<Vec<String>> {
        let input = |node: Node<'_>| match self.source {
            Source::Files => self.walked(node),
            Source::Git => self.listed(node),
        };
        node.distinct(1..=MAX_ITEMS, input, |input| input, "duplicate input")
    }

    fn walked(&mut self, node: Node<'_>) -> Option<String> {
        let input = fields::input(node, self.format)?;
        match self.matcher.covering(&input, &mut self.work) {
            Ok(None) => Some(input),
            Ok(Some(pattern)) => node.refuse(
                "a declared input is excluded",
                format!("remove the input \"{input}\", or the pattern \"{pattern}\""),
            ),
            Err(TooCostly) => node.refuse(exclude::TOO_COSTLY, exclude::TOO_COSTLY_FIX),
        }
    }

    /// Git may track it, whatever its name and `exclude` say.
    fn listed(&self, node: Node<'_>) -> Option<String> {
        let input = node.text()?;
        match paths::check_tracked(self.format, input) {
            Err(fault) if input != ROOT => node.refuse(fault.cause, fault.fix),
            _ => Some(input.to_owned()),
        }
    }
}

fn all_checks(node: Node<'_>, format: Format, inputs: &mut Inputs<'_>) -> Option<Vec<Check>> {
    let checks = node.distinct(
        1..=MAX_ITEMS,
        |node| check(node, format, inputs),
        |check| &check.id,
        "duplicate check id",
    )?;
    if checks.iter().any(|check| check.required) {
        return Some(checks);
    }
    node.refuse("no check is required", "set \"required\": true on at least one")
}

fn check(node: Node<'_>, format: Format, inputs: &mut Inputs<'_>) -> Option<Check> {
    let (features, bounds) = (format.features(), format.bounds());
    let argv = if features.self_contained {
        let optional = [
            "description",
            "cwd",
            "inputs",
            "required",
            "unconfined",
            "timeout_ms",
            "max_output_bytes",
        ];
        let [_, command] = node.fields_and(["id", "argv"], &optional);
        toolchain::command(command)
    } else {
        let [_, command, ..] = node.fields_and(
            ["id", "argv", "cwd", "required", "timeout_ms", "max_output_bytes"],
            with(features.annotations, &["description"]),
        );
        argv(command)
    };
    let id = fields::id(node.get("id"));
    let required = node.get("required").boolean();
    let unconfined = node.get("unconfined").only_if(features.self_contained).boolean();
    let cwd = fields::path_or_root(node.get("cwd"), format);
    let inputs = inputs.list(node.get("inputs").only_if(features.self_contained));
    let timeout_ms = node.get("timeout_ms").unsigned(1..=bounds.timeout_ms);
    let max_output_bytes = node.get("max_output_bytes").unsigned(1..=bounds.output_bytes);
    let description = fields::text_or_empty(node.get("description").only_if(features.annotations));
    let default = Check::new(id?, argv?);
    // Without defaults, a faulty check is left out of the rules over all checks.
    let is_whole =
        cwd.is_some() && required.is_some() && timeout_ms.and(max_output_bytes).is_some();
    (features.self_contained || is_whole).then(|| Check {
        description,
        cwd: cwd.unwrap_or(default.cwd),
        inputs,
        required: required.unwrap_or(default.required),
        unconfined: unconfined.unwrap_or(default.unconfined),
        timeout_ms: timeout_ms.unwrap_or(default.timeout_ms),
        max_output_bytes: max_output_bytes.unwrap_or(default.max_output_bytes),
        ..default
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
