//! The names of environment variables.

use crate::json::{Member, Node};

pub const PATH: &str = "PATH";
pub const NAME_FIX: &str = "use A-Z, 0-9 and `_`, with no digit first";

/// The member's key, if it matches `[A-Z_][A-Z0-9_]*`.
pub fn name(member: &Member<'_>, node: Node<'_>) -> Option<String> {
    if is_name(&member.key) {
        return Some(member.key.to_string());
    }
    node.refuse_at(member.key_span, "invalid variable name", NAME_FIX)
}

/// As [`is_name`], in either case.
pub fn is_any_case_name(name: &str) -> bool {
    is_name(&name.to_ascii_uppercase())
}

pub fn is_name(name: &str) -> bool {
    name.bytes().next().is_some_and(|first| !first.is_ascii_digit())
        && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}
