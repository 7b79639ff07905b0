//! Changing one item of a document's list, and leaving every other byte as its owner saved it.

use super::diagnostic::text_of;
use super::kind::Kind;
use crate::base::error::Error;
use crate::base::escape::visible;
use crate::json::{self, Node, Value, edit};
use crate::wit::authoring::{Edit, Source};
use crate::wit::types::{Document, Output, ReadFailure};

/// A JSON string.
pub fn string(text: &str) -> String {
    json::line(&text).trim_end().to_owned()
}

/// The file, or `empty` in place of one that does not exist yet.
pub fn or_new(source: &Source, empty: &str) -> Source {
    let mut source = source.clone();
    if source.document == Document::Failed(ReadFailure::NotFound) {
        source.document = Document::Text(empty.into());
    }
    source
}

/// A document that has been read without fault, and the list in it to change.
pub struct Draft<'a> {
    source: &'a Source,
    kind: Kind,
    text: String,
    list: &'static str,
}

impl<'a> Draft<'a> {
    pub fn new(source: &'a Source, kind: Kind, list: &'static str) -> Self {
        Self { source, kind, text: text_of(&source.document).into_owned(), list }
    }

    /// `item` is indented by two spaces a level, and is made to fit its neighbours.
    pub fn append(&mut self, item: &str) {
        self.change(|text, list, _| Some(edit::append_line(text, list, item)));
    }

    /// Sets a member of the item at `index` to a string.
    pub fn set(&mut self, index: usize, key: &str, value: &str) {
        self.set_json(index, key, &string(value));
    }

    pub fn set_json(&mut self, index: usize, key: &str, json: &str) {
        self.change(|text, _, items| Some(edit::replace(text, items.get(index)?.get(key)?, json)));
    }

    /// As [`Self::set`], for a member that may be missing. That is added after the member `after`.
    pub fn set_or_add(&mut self, index: usize, key: &str, value: &str, after: &str) {
        self.set_or_add_json(index, key, &string(value), after);
    }

    pub fn set_or_add_json(&mut self, index: usize, key: &str, value: &str, after: &str) {
        self.change(|text, _, items| {
            let item = items.get(index)?;
            let last = item.get(after)?.span;
            Some(match item.get(key) {
                Some(old) => edit::replace(text, old, value),
                None => edit::insert(text, last.end, &format!(", {}: {value}", string(key))),
            })
        });
    }

    /// As [`Self::append`], to another list. A missing one is made, after the list to change or last.
    pub fn append_to(&mut self, other: &'static str, item: &str) {
        let root = json::parse(&self.text, self.kind.limits()).ok();
        if let Some(root) = root.filter(|root| root.get(other).is_none())
            && let json::Kind::Object(members) = &root.kind
            && let Some(before) = members.iter().find(|it| it.key == self.list).or(members.last())
        {
            let (end, indent) =
                (before.value.span.end, edit::indentation(&self.text, before.key_span.start));
            let member = format!(",{}{indent}\"{other}\": []", edit::newline(&self.text));
            self.text.insert_str(end, &member);
        }
        let own = std::mem::replace(&mut self.list, other);
        self.append(item);
        self.list = own;
    }

    /// Adds a string to the list that `keys` lead to, unless it is there. What is missing on the way is made.
    pub fn include(&mut self, keys: &[&str], value: &str) {
        let Ok(root) = json::parse(&self.text, self.kind.limits()) else { return };
        let (container, missing) = deepest(&root, keys);
        let item = string(value);
        self.text = match (&container.kind, missing.split_last()) {
            (_, Some((list, outer))) => {
                let member = format!("{}: [{item}]", string(list));
                let nest = |inner, key: &&str| format!("{}: {{{inner}}}", string(key));
                edit::append(&self.text, container, &outer.iter().rfold(member, nest))
            }
            _ if item_of(container, value).is_some() => return,
            (json::Kind::Array(items), None) if items.is_empty() => {
                edit::replace(&self.text, container, &format!("[{item}]"))
            }
            _ => edit::append(&self.text, container, &item),
        };
    }

    /// Takes a string out of the list that `keys` lead to, as often as it is there.
    pub fn exclude(&mut self, keys: &[&str], value: &str) {
        let without_one = |text: &str| {
            let root = json::parse(text, self.kind.limits()).ok()?;
            let (list, _) = deepest(&root, keys);
            Some(edit::remove(text, list, item_of(list, value)?))
        };
        while let Some(shorter) = without_one(&self.text) {
            self.text = shorter;
        }
    }

    pub fn remove(&mut self, index: usize) {
        self.change(|text, list, items| Some(edit::remove(text, list, items.get(index)?)));
    }

    /// `change` gets the text, the list and its items, and gives the new text.
    #[expect(clippy::expect_used, reason = "callers have read the list, and a trap writes nothing")]
    fn change(&mut self, change: impl FnOnce(&str, &Value<'_>, &[Value<'_>]) -> Option<String>) {
        let changed = json::parse(&self.text, self.kind.limits()).ok().and_then(|root| {
            let list = root.get(self.list)?;
            let json::Kind::Array(items) = &list.kind else { return None };
            change(&self.text, list, items)
        });
        self.text = changed.expect("the item is there");
    }

    /// The edit, if `schema` accepts the result.
    pub fn finish<T>(
        self,
        schema: impl FnOnce(Node<'_>) -> Option<T>,
        done: &str,
    ) -> Result<Edit, Error> {
        let content = encode_like(self.source.document.bytes().unwrap_or_default(), &self.text);
        self.kind
            .read(&Document::Bytes(content.clone()), schema)
            .map_err(|rejection| Error::would_be_invalid(&self.source.path, &rejection))?;
        Ok(Edit { content: Some(content), ..unchanged(self.source, done) })
    }
}

/// The last value that is there on the way down `keys`, and the keys that are left.
fn deepest<'v, 't, 'k>(
    value: &'v Value<'t>,
    keys: &'k [&'k str],
) -> (&'v Value<'t>, &'k [&'k str]) {
    let below = keys.split_first().and_then(|(key, rest)| Some(deepest(value.get(key)?, rest)));
    below.unwrap_or((value, keys))
}

fn item_of<'v, 't>(list: &'v Value<'t>, text: &str) -> Option<&'v Value<'t>> {
    let json::Kind::Array(items) = &list.kind else { return None };
    items.iter().find(|item| item.as_str() == Some(text))
}

pub fn unchanged(source: &Source, why: &str) -> Edit {
    Edit { content: None, output: Output::success(format!("{}: {why}\n", visible(&source.path))) }
}

impl From<Error> for Edit {
    fn from(error: Error) -> Self {
        Self { content: None, output: error.in_text() }
    }
}

/// `text` in the encoding of `original`, with its byte-order mark.
pub(crate) fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match original {
        [0xff, 0xfe, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf, ..] => marked.into_bytes(),
        _ => text.into(),
    }
}
