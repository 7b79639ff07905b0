//! Parsed JSON that remembers where each part was written.

use std::borrow::Cow;
use std::fmt::Write;

/// A range of bytes in the decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

#[derive(Clone)]
pub struct Value<'a> {
    pub span: Span,
    pub kind: Kind<'a>,
}

#[derive(Clone)]
pub enum Kind<'a> {
    Null,
    Bool(bool),
    /// As written, since some formats care about the spelling.
    Number(&'a str),
    String(Cow<'a, str>),
    Array(Vec<Value<'a>>),
    /// In written order, with distinct keys.
    Object(Vec<Member<'a>>),
}

#[derive(Clone)]
pub struct Member<'a> {
    pub key: Cow<'a, str>,
    pub key_span: Span,
    pub value: Value<'a>,
}

impl<'a> Value<'a> {
    pub fn get(&self, key: &str) -> Option<&Value<'a>> {
        let Kind::Object(members) = &self.kind else { return None };
        members.iter().find(|member| member.key == key).map(|member| &member.value)
    }

    pub fn as_str(&self) -> Option<&str> {
        let Kind::String(text) = &self.kind else { return None };
        Some(text)
    }

    /// The way down to the first part that `other` does not have alike. Key order does not count.
    pub fn first_difference(&self, other: &Value<'_>, ignored: Option<&Self>) -> Option<String> {
        self.differing(other, ignored.map(|part| part.span)).map(|span| self.key_at(span))
    }

    fn differing(&self, other: &Value<'_>, ignored: Option<Span>) -> Option<Span> {
        match (&self.kind, &other.kind) {
            _ if ignored == Some(self.span) => None,
            (Kind::Null, Kind::Null) => None,
            (Kind::Bool(ours), Kind::Bool(theirs)) if ours == theirs => None,
            (Kind::Number(ours), Kind::Number(theirs)) if ours == theirs => None,
            (Kind::String(ours), Kind::String(theirs)) if ours == theirs => None,
            (Kind::Array(ours), Kind::Array(theirs)) if ours.len() == theirs.len() => {
                ours.iter().zip(theirs).find_map(|(ours, theirs)| ours.differing(theirs, ignored))
            }
            (Kind::Object(ours), Kind::Object(theirs)) if ours.len() == theirs.len() => {
                ours.iter().find_map(|member| {
                    other.get(&member.key).map_or(Some(member.key_span), |theirs| {
                        member.value.differing(theirs, ignored)
                    })
                })
            }
            _ => Some(self.span),
        }
    }

    /// The way down to `span`, such as `checks[0].argv`.
    pub(super) fn key_at(&self, span: Span) -> String {
        let mut key = String::new();
        let mut value = self;
        while value.span != span {
            value = match &value.kind {
                Kind::Array(items) => {
                    let index = items.partition_point(|item| item.span.end <= span.start);
                    let Some(item) = items.get(index) else { break };
                    let _ = write!(key, "[{index}]");
                    item
                }
                Kind::Object(members) => {
                    let index =
                        members.partition_point(|member| member.value.span.end <= span.start);
                    let Some(member) = members.get(index) else { break };
                    if !key.is_empty() {
                        key.push('.');
                    }
                    key.extend(member.key.chars().take(128));
                    if member.key_span == span {
                        break;
                    }
                    &member.value
                }
                _ => break,
            };
        }
        key
    }
}
