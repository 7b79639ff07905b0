//! The kinds of value that the check documents share.

use super::format::Format;
use super::paths;
use crate::base::digest::Digest;
use crate::json::Node;

const MAX_TEXT_CHARACTERS: usize = 4_096;
pub const MAX_ID_BYTES: usize = 128;
/// The most items in any list of a policy, settings or a manifest.
pub const MAX_ITEMS: usize = 64;

/// 1 to 4,096 characters, none a control.
pub fn text(node: Node<'_>) -> Option<String> {
    text_from(node, 1)
}

pub fn text_or_empty(node: Node<'_>) -> Option<String> {
    text_from(node, 0)
}

fn text_from(node: Node<'_>, shortest: usize) -> Option<String> {
    let text = node.text()?;
    node.count(text.chars().count(), shortest..=MAX_TEXT_CHARACTERS, " characters")?;
    if text.contains(char::is_control) {
        return node.refuse(
            "control character in a string",
            "remove it, or double a backslash that is meant",
        );
    }
    Some(text.to_owned())
}

/// Whether [`text`] would accept it.
pub fn is_text(text: &str) -> bool {
    (1..=MAX_TEXT_CHARACTERS).contains(&text.chars().count()) && !text.contains(char::is_control)
}

pub fn id(node: Node<'_>) -> Option<String> {
    let id = node.text()?;
    if is_id(id, b"_.:-") {
        return Some(id.to_owned());
    }
    node.refuse("invalid id", "use 1 to 128 of A-Z, a-z, 0-9, `_`, `.`, `:` and `-`")
}

pub fn is_tool_name(name: &str) -> bool {
    is_id(name, b"_.-") && !name.starts_with(['.', '-'])
}

fn is_id(id: &str, punctuation: &[u8]) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(&byte))
}

/// A time or a duration that every JSON reader holds exactly.
pub fn milliseconds(node: Node<'_>) -> Option<u64> {
    node.unsigned(0..=(1 << 53) - 1)
}

pub fn digest(node: Node<'_>) -> Option<Digest> {
    Digest::parse(node.text()?)
        .or_else(|| node.refuse("expected a digest", "write `sha256:` and 64 lowercase hex digits"))
}

/// A path below the target.
pub fn path(node: Node<'_>, format: Format) -> Option<String> {
    let path = node.text()?;
    match paths::check(format, path) {
        Ok(()) => Some(path.to_owned()),
        Err(fault) => node.refuse(fault.cause, fault.fix),
    }
}

/// A path below the target, or `.`.
pub fn path_or_root(node: Node<'_>, format: Format) -> Option<String> {
    if node.text()? == paths::ROOT { Some(paths::ROOT.to_owned()) } else { path(node, format) }
}

pub fn input(node: Node<'_>, format: Format) -> Option<String> {
    if format.features().root_input { path_or_root(node, format) } else { path(node, format) }
}
