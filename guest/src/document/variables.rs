//! The names of environment variables.

use crate::json::{Member, Node};

pub const PATH: &str = "PATH";

/// Which letters a name may hold, besides digits and `_`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Letters {
    UpperCase,
    AnyCase,
}

impl Letters {
    pub fn admit(self, name: &str) -> bool {
        let is_letter = |byte: u8| {
            byte.is_ascii_uppercase() || self == Self::AnyCase && byte.is_ascii_lowercase()
        };
        name.bytes().next().is_some_and(|first| !first.is_ascii_digit())
            && name.bytes().all(|byte| is_letter(byte) || matches!(byte, b'0'..=b'9' | b'_'))
    }

    pub fn fix(self) -> &'static str {
        match self {
            Self::UpperCase => "use A-Z, 0-9 and `_`, with no digit first",
            Self::AnyCase => "use A-Z, a-z, 0-9 and `_`, with no digit first",
        }
    }
}

/// The member's key, if it is a name.
pub fn name(member: &Member<'_>, node: Node<'_>, letters: Letters) -> Option<String> {
    if letters.admit(&member.key) {
        return Some(member.key.to_string());
    }
    node.refuse_at(member.key_span, "invalid variable name", letters.fix())
}
