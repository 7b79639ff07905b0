//! The editor of JSON with comments: an edit changes one value, and keeps every comment.

use holdshort_evaluator::json::{self, Kind, Limits, Value, edit};
use serde_json::{Value as Theirs, json};

use super::comments;

const LIMITS: Limits = Limits { bytes: u32::MAX, depth: 32, values: u32::MAX };
const NEW: &str = "{\n  \"a\": [1]\n}";
const KEY: &str = "a new key";
/// Of the containers, and of the children of each.
const MAX_EDITED: usize = 4;

pub fn check(bytes: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(bytes) else { return false };
    let Ok(root) = json::parse_with_comments(text, LIMITS) else { return false };
    let mut pending = vec![(String::new(), &root)];
    for _ in 0..MAX_EDITED {
        let Some((pointer, container)) = pending.pop() else { break };
        let Some(children) = children(container) else { continue };
        let edited = Edited { text, container, pointer: &pointer };
        if children.iter().all(|(key, _)| key != KEY) {
            edited.append(edit::append);
            edited.append(edit::append_line);
        }
        for (key, child) in children.into_iter().rev().take(MAX_EDITED) {
            edited.replace_and_remove(&key, child);
            if matches!(child.kind, Kind::Array(_) | Kind::Object(_)) {
                let step = key.replace('~', "~0").replace('/', "~1");
                pending.push((format!("{pointer}/{step}"), child));
            }
        }
    }
    true
}

/// Each with its key or index.
fn children<'v, 'a>(container: &'v Value<'a>) -> Option<Vec<(String, &'v Value<'a>)>> {
    match &container.kind {
        Kind::Array(items) => Some((0..).map(|index: u32| index.to_string()).zip(items).collect()),
        Kind::Object(members) => {
            Some(members.iter().map(|member| (member.key.to_string(), &member.value)).collect())
        }
        _ => None,
    }
}

/// The value that starts at this offset.
fn starting_at<'v, 'a>(value: &'v Value<'a>, offset: usize) -> Option<&'v Value<'a>> {
    if value.span.start == offset {
        return Some(value);
    }
    children(value)?.into_iter().find_map(|(_, child)| starting_at(child, offset))
}

struct Edited<'e> {
    text: &'e str,
    container: &'e Value<'e>,
    pointer: &'e str,
}

impl Edited<'_> {
    fn append(&self, append: fn(&str, &Value<'_>, &str) -> String) {
        let is_a_list = matches!(self.container.kind, Kind::Array(_));
        let child = if is_a_list { NEW.to_owned() } else { format!("\"{KEY}\": {NEW}") };
        let longer = append(self.text, self.container, &child);
        self.expect(&longer, self.text, |container| match container {
            Theirs::Array(items) => items.push(json!({"a": [1]})),
            object => object[KEY] = json!({"a": [1]}),
        });
        // Only the blanks of an empty container are not given back.
        let Ok(root) = json::parse_with_comments(&longer, LIMITS) else { return };
        let span = self.container.span;
        let container = starting_at(&root, span.start).unwrap();
        let (_, appended) = children(container).unwrap().pop().unwrap();
        if !self.text[span.start + 1..span.end - 1].trim().is_empty() {
            assert_eq!(edit::remove(&longer, container, appended), self.text, "{longer:?}");
        }
    }

    fn replace_and_remove(&self, key: &str, child: &Value<'_>) {
        let without =
            |start: usize| [&self.text[..start], " ", &self.text[child.span.end..]].concat();
        let replaced = edit::replace(self.text, child, NEW);
        self.expect(&replaced, &without(child.span.start), |container| match container {
            Theirs::Array(items) => items[key.parse::<usize>().unwrap()] = json!({"a": [1]}),
            object => object[key] = json!({"a": [1]}),
        });
        let start = match &self.container.kind {
            Kind::Object(members) => members.iter().find(|member| member.key == key),
            _ => None,
        };
        let start = start.map_or(child.span.start, |member| member.key_span.start);
        let removed = edit::remove(self.text, self.container, child);
        self.expect(&removed, &without(start), |container| match container {
            Theirs::Array(items) => drop(items.remove(key.parse().unwrap())),
            object => drop(object.as_object_mut().unwrap().remove(key)),
        });
    }

    /// `new` is the text after `change` to the container, and has the comments of `kept`.
    fn expect(&self, new: &str, kept: &str, change: impl FnOnce(&mut Theirs)) {
        let span = self.container.span;
        assert!(new.starts_with(&self.text[..=span.start]), "{new:?}");
        assert!(new.ends_with(&self.text[span.end - 1..]), "{new:?}");
        let (mut expected, _) = comments::read(self.text);
        change(expected.pointer_mut(self.pointer).unwrap());
        assert_eq!(comments::read(new), (expected, comments::take_out(kept).1), "{new:?}");
    }
}
