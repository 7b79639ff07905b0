//! Applying a schema to parsed JSON, collecting every fault.
//!
//! A schema is a function from a [`Node`] to an `Option`. It reads all of an object's parts first
//! and combines them with `?` last, so that one fault does not hide the next.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::words::nearest;
use super::{Cause, Fault, Keyword, Kind, Member, Rejection, Span, Value};

/// More would not help a reader.
const MAX_FAULTS: usize = 100;

pub fn apply<T>(
    text: &str,
    root: &Value<'_>,
    schema: impl FnOnce(Node<'_>) -> Option<T>,
) -> Result<T, Rejection> {
    let log = Log { root, faults: RefCell::default() };
    let read = schema(Node { value: Some(root), log: &log });
    let faults = log.faults.into_inner();
    read.filter(|_| faults.is_empty()).ok_or_else(|| Rejection::invalid(text, faults))
}

struct Log<'a> {
    root: &'a Value<'a>,
    faults: RefCell<Vec<(Span, Fault)>>,
}

/// A value under a schema. An absent node, whose fault is already logged, reads as nothing.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    value: Option<&'a Value<'a>>,
    log: &'a Log<'a>,
}

impl<'a> Node<'a> {
    pub fn value(self) -> Option<&'a Value<'a>> {
        self.value
    }

    /// Logs a fault on this value.
    pub fn refuse<T>(self, cause: impl Into<Cause>, help: impl Into<String>) -> Option<T> {
        self.refuse_at(self.value?.span, cause, help)
    }

    #[cold]
    pub fn refuse_at<T>(
        self,
        span: Span,
        cause: impl Into<Cause>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.log(span, Fault::whole(cause, help));
        None
    }

    /// Logs a fault on each item whose `key` equals an earlier item's.
    pub fn refuse_repeats<T, K: Ord + ?Sized>(
        items: &[(Self, T)],
        key: impl Fn(&T) -> &K,
        cause: &'static str,
    ) {
        let mut firsts = BTreeMap::new();
        for (index, (node, item)) in items.iter().enumerate() {
            let (first, earlier) = *firsts.entry(key(item)).or_insert((index, node));
            if let Some(value) = node.value.filter(|_| first != index) {
                let earlier = earlier.value.map(|value| value.span);
                node.log(
                    value.span,
                    Fault { earlier, ..Fault::whole(cause, "keep only one of the two") },
                );
            }
        }
    }

    fn log(self, span: Span, fault: Fault) {
        let mut faults = self.log.faults.borrow_mut();
        if faults.len() < MAX_FAULTS {
            faults.push((span, Fault { key: self.log.root.key_at(span), ..fault }));
        }
    }

    fn child(self, value: Option<&'a Value<'a>>) -> Self {
        Self { value, log: self.log }
    }

    /// One member of an object, with no demand on the others.
    pub fn get(self, key: &str) -> Self {
        self.child(self.value.and_then(|value| value.get(key)))
    }

    /// This node, or an absent one.
    #[must_use]
    pub fn only_if(self, present: bool) -> Self {
        self.child(self.value.filter(|_| present))
    }

    /// An object with exactly these keys. [`record!`](super::record) gives them by name.
    pub fn fields<const N: usize>(self, keys: [&'static str; N]) -> [Self; N] {
        self.fields_and(keys, &[])
    }

    /// An object with all of `keys` and any of `optional`, which are read with [`Self::get`].
    pub fn fields_and<const N: usize>(
        self,
        keys: [&'static str; N],
        optional: &[&'static str],
    ) -> [Self; N] {
        let Some(members) = self.object() else { return [self.child(None); N] };
        let found = keys.map(|key| self.get(key));
        if members.len() != N || found.iter().any(|node| node.value.is_none()) {
            self.refuse_odd_keys(members, &keys, optional);
        }
        found
    }

    /// A misspelt key is one fault, not an unknown key and a missing one.
    fn refuse_odd_keys(
        self,
        members: &[Member<'_>],
        keys: &[&'static str],
        optional: &[&'static str],
    ) {
        let known = || keys.iter().chain(optional).copied();
        let absent = |key: &&str| self.get(key).value.is_none();
        let mut meant = Vec::new();
        let unknown = members.iter().filter(|member| known().all(|key| key != member.key));
        for member in unknown.take(MAX_FAULTS) {
            let near = nearest(&member.key, known().filter(absent));
            let help = match near {
                Some(key) => format!("did you mean \"{key}\"?"),
                None => {
                    format!("remove it; the keys here are {}", Vec::from_iter(known()).join(", "))
                }
            };
            meant.extend(near);
            self.log(member.key_span, Fault::whole("unknown key", help));
        }
        for key in keys.iter().copied().filter(|key| absent(key) && !meant.contains(key)) {
            self.refuse::<()>(Cause::MissingKey(key), format!("add \"{key}\" to this object"));
        }
    }

    fn object(self) -> Option<&'a [Member<'a>]> {
        match &self.value?.kind {
            Kind::Object(members) => Some(members),
            _ => self.refuse("expected an object", "write it as {\"key\": value}"),
        }
    }

    /// An object with any keys, each member read by `read`.
    pub fn map<T>(
        self,
        count: RangeInclusive<usize>,
        mut read: impl FnMut(&'a Member<'a>, Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let members = self.object()?;
        self.count(members.len(), count, " keys")?;
        all(members.iter().map(|member| read(member, self.child(Some(&member.value)))))
    }

    /// An array, each item read by `read`.
    pub fn list<T>(
        self,
        count: RangeInclusive<usize>,
        read: impl FnMut(Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        all(self.items(count)?.map(read))
    }

    /// As [`Self::list`], where no two items may have the same `key`.
    pub fn distinct<T, K: Ord + ?Sized>(
        self,
        count: RangeInclusive<usize>,
        mut read: impl FnMut(Self) -> Option<T>,
        key: impl Fn(&T) -> &K,
        repeated: &'static str,
    ) -> Option<Vec<T>> {
        let nodes = self.items(count)?;
        let expected = nodes.len();
        let items: Vec<_> = nodes.filter_map(|node| Some((node, read(node)?))).collect();
        Self::refuse_repeats(&items, key, repeated);
        (items.len() == expected).then(|| items.into_iter().map(|(_, item)| item).collect())
    }

    fn items(self, count: RangeInclusive<usize>) -> Option<impl ExactSizeIterator<Item = Self>> {
        let Kind::Array(items) = &self.value?.kind else {
            return self.refuse("expected an array", "write it as [item, item]");
        };
        self.count(items.len(), count, " items")?;
        Some(items.iter().map(move |item| self.child(Some(item))))
    }

    /// Refuses a length outside `range`.
    pub fn count(
        self,
        found: usize,
        range: RangeInclusive<usize>,
        unit: &'static str,
    ) -> Option<()> {
        if range.contains(&found) {
            return Some(());
        }
        let cause = Cause::Outside(*range.start() as u64, *range.end() as u64, unit);
        let change = if found < *range.start() { "add" } else { "remove" };
        self.refuse(cause, format!("it has {found}, so {change} some"))
    }

    pub fn text(self) -> Option<&'a str> {
        self.value?
            .as_str()
            .or_else(|| self.refuse("expected a string", "write it in double quotes"))
    }

    /// A string that can be handed to the operating system.
    pub fn os_string(self) -> Option<String> {
        let text = self.text()?;
        if text.as_bytes().contains(&0) {
            return self.refuse("NUL in a string", "remove it; no program can receive one");
        }
        Some(text.to_owned())
    }

    pub fn boolean(self) -> Option<bool> {
        match self.value?.kind {
            Kind::Bool(value) => Some(value),
            _ => self.refuse("expected true or false", "write it without quotes"),
        }
    }

    /// A boolean that has one right value.
    pub fn exactly(self, expected: bool) -> Option<()> {
        if self.boolean()? == expected {
            return Some(());
        }
        self.refuse(
            if expected { "expected true" } else { "expected false" },
            "restore the file as it was written",
        )
    }

    /// A number written as plain digits, perhaps after a minus.
    pub fn signed(self) -> Option<i32> {
        let number =
            if let Kind::Number(text) = self.value?.kind { text.parse().ok() } else { None };
        number.or_else(|| self.refuse("expected a 32-bit integer", "write plain digits"))
    }

    /// A number written as plain digits.
    pub fn unsigned(self, range: RangeInclusive<u64>) -> Option<u64> {
        match self.value?.kind {
            Kind::Number(text) if text.bytes().all(|byte| byte.is_ascii_digit()) => {
                text.parse().ok().filter(|number| range.contains(number)).or_else(|| {
                    let cause = Cause::Outside(*range.start(), *range.end(), "");
                    self.refuse(cause, "choose a number in that range")
                })
            }
            _ => self.refuse(
                "expected an unsigned integer",
                "write plain digits, with no quotes, sign, point or exponent",
            ),
        }
    }

    /// A format's version, from 1 to the latest that this release reads.
    pub fn version(self, latest: u64) -> Option<u64> {
        let version = self.unsigned(0..=u64::MAX)?;
        if (1..=latest).contains(&version) {
            return Some(version);
        }
        let upgrade = if version > latest { ", so upgrade Holdshort" } else { "" };
        let earlier = Vec::from_iter((1..latest).map(|version| version.to_string())).join(", ");
        let known = if latest > 1 { format!("{earlier} and {latest}") } else { latest.to_string() };
        self.refuse("unknown version", format!("this release reads {known}{upgrade}"))
    }

    /// One of `words`, as its index.
    pub fn one_of(self, words: &'static [&'static str]) -> Option<usize> {
        self.one_of_or(words, "write it exactly so")
    }

    /// As [`Self::one_of`], with the help for a word that is no misspelling.
    pub fn one_of_or(self, words: &'static [&'static str], otherwise: &str) -> Option<usize> {
        let text = self.text()?;
        words.iter().position(|word| *word == text).or_else(|| {
            let help = match nearest(text, words.iter().copied()) {
                Some(word) => format!("did you mean \"{word}\"?"),
                None => otherwise.to_owned(),
            };
            self.refuse(Cause::OneOf(words), help)
        })
    }

    pub fn word<W: Keyword>(self) -> Option<W> {
        W::ALL.get(self.one_of(W::WORDS)?).copied()
    }

    /// `null`, or what `read` accepts.
    pub fn nullable<T>(self, read: impl FnOnce(Self) -> Option<T>) -> Option<Option<T>> {
        match self.value?.kind {
            Kind::Null => Some(None),
            _ => read(self).map(Some),
        }
    }
}

/// Collects like `Option<Vec<T>>`, but reads on after a failure.
fn all<T>(items: impl ExactSizeIterator<Item = Option<T>>) -> Option<Vec<T>> {
    let expected = items.len();
    let mut read = Vec::with_capacity(expected);
    read.extend(items.flatten());
    (read.len() == expected).then_some(read)
}
