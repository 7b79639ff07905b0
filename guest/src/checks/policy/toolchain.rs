//! The schema of format 3's commands and variables.

use std::collections::BTreeMap;

use crate::checks::fields::{self, MAX_ID_BYTES, MAX_ITEMS};
use crate::document::variables::Letters;
use crate::json::Node;

const NAME_FIX: &str = "use 1 to 128 letters, digits and `_`, with no digit first";

/// A tool, by its name or its path, and any arguments that a program can receive.
pub fn command(node: Node<'_>) -> Option<Vec<String>> {
    let mut first = true;
    node.list(
        1..=MAX_ITEMS,
        |node| {
            if std::mem::take(&mut first) { tool(node) } else { node.os_string() }
        },
    )
}

fn tool(node: Node<'_>) -> Option<String> {
    let tool = fields::text(node)?;
    let is_path = tool.contains(['/', '\\']);
    let is_name = !tool.starts_with('-') && !tool.contains(char::is_whitespace);
    let names_a_file = !matches!(tool.rsplit('/').next(), Some("" | "." | ".."));
    if names_a_file && (is_path || is_name) {
        return Some(tool);
    }
    let help = "write a name such as \"node\" or a path such as \"./test.sh\", \
                with each argument as an item of its own";
    node.refuse("expected a tool's name or path", help)
}

pub fn env(node: Node<'_>) -> Option<BTreeMap<String, String>> {
    let variables = node.map(0..=MAX_ITEMS, |member, node| {
        let value = node.os_string();
        if !is_name(&member.key) {
            return node.refuse_at(member.key_span, "invalid variable name", NAME_FIX);
        }
        Some((member.key.to_string(), value?))
    });
    variables.map(BTreeMap::from_iter)
}

pub fn pass_env(node: Node<'_>, env: Node<'_>) -> Option<Vec<String>> {
    let name = |node: Node<'_>| match node.text()? {
        name if !is_name(name) => node.refuse("invalid variable name", NAME_FIX),
        name if env.get(name).value().is_some() => {
            node.refuse("a passed variable is also in \"env\"", "keep only one of the two")
        }
        name => Some(name.to_owned()),
    };
    node.distinct(0..=MAX_ITEMS, name, |name| name, "duplicate variable")
}

fn is_name(name: &str) -> bool {
    name.len() <= MAX_ID_BYTES && Letters::AnyCase.admit(name)
}
