//! Reading the members of the JSON that an agent sends to a hook.

use crate::json::{self, Cause, Kind, Limits, Node};
use crate::wit::types::Document;

/// An event holds the whole of a file that is to be written.
pub const EVENT_LIMITS: Limits = Limits { bytes: 16 << 20, depth: 64, values: 1 << 18 };

pub fn object(node: Node<'_>) -> Option<Node<'_>> {
    node.map(0..=usize::MAX, |_, _| Some(())).map(|_| node)
}

/// `null` counts as absent.
pub fn has(node: Node<'_>, key: &str) -> bool {
    node.get(key).value().is_some_and(|value| !matches!(value.kind, Kind::Null))
}

/// The first of these members that is there, or an absent node.
pub fn first<'a>(node: Node<'a>, keys: &[&str]) -> Node<'a> {
    keys.iter().find(|key| has(node, key)).map_or(node.only_if(false), |key| node.get(key))
}

/// As [`first`], where none is a fault.
pub fn required<'a>(node: Node<'a>, keys: &[&'static str]) -> Node<'a> {
    let found = first(node, keys);
    if let (None, Some(key)) = (found.value(), keys.first()) {
        node.refuse::<()>(
            Cause::MissingKey(key),
            "the agent's hook must send it; upgrade Holdshort",
        );
    }
    found
}

/// The JSON text of the payload's member `key`, with another value for the `command` in it.
pub fn input_with_command(payload: &Document, key: &str, command: &str) -> Option<String> {
    let text = json::decode(payload, EVENT_LIMITS).ok()?;
    let root = json::parse(&text, EVENT_LIMITS).ok()?;
    let (input, old) = (root.get(key)?.span, root.get(key)?.get("command")?.span);
    let (before, after) = (text.get(input.start..old.start)?, text.get(old.end..input.end)?);
    Some([before, &json::compact(&command), after].concat())
}
