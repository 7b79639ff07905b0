//! Reading the files of other programs: manifests, and the agents' settings.

use std::borrow::Cow;

use toml::de::{DeTable, DeValue};

use super::diagnostic::text_of;
use crate::io::queries::Queries;
use crate::json::{self, Limits, Value};

pub const LIMITS: Limits = Limits { bytes: 4 << 20, depth: 64, values: 1 << 20 };

pub fn text<'a>(queries: &Queries<'a>, path: &str) -> Option<Cow<'a, str>> {
    queries.read(path, LIMITS.bytes).ok().map(text_of)
}

pub fn toml(text: &str) -> Option<DeValue<'_>> {
    DeTable::parse(text).ok().map(|table| DeValue::Table(table.into_inner()))
}

pub fn in_toml<'v, 'a>(root: &'v DeValue<'a>, keys: &[&str]) -> Option<&'v DeValue<'a>> {
    keys.iter().try_fold(root, |value, key| Some(value.get(*key)?.get_ref()))
}

/// Empty for anything but a list.
pub fn items<'v, 'a>(value: Option<&'v Value<'a>>) -> &'v [Value<'a>] {
    match value.map(|value| &value.kind) {
        Some(json::Kind::Array(items)) => items,
        _ => &[],
    }
}
