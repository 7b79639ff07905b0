//! Telling the kinds of document apart.

use super::kind::Kind;
use super::limits::ANY_DOCUMENT;
use super::version::or_later;
use crate::json::{self, Keyword, Limits, Node, Rejection, Value, nearest};
use crate::wit::types::Document;

/// The kind that a document is meant to be, though it may be faulty.
pub fn recognise(document: &Document) -> Result<Kind, Rejection> {
    json::read(document, ANY_DOCUMENT, |root| {
        let value = root.value()?;
        if let Some(kind) = by_declaration(value) {
            return Some(kind);
        }
        if is_report(value) {
            return root.refuse(
                "a report, which Holdshort writes and never reads",
                "`holdshort schema` has its JSON Schema",
            );
        }
        by_keys(value).or_else(|| unrecognised(root))
    })
    .map_err(|rejection| or_later(rejection, None, document, ANY_DOCUMENT))
}

pub(super) fn kind_of(root: &Value<'_>) -> Option<Kind> {
    by_declaration(root).or_else(|| by_keys(root))
}

/// As [`recognise`], where the kind only improves a message. A large file is not parsed for that.
pub fn recognise_small(document: &Document) -> Option<Kind> {
    const SMALL: Limits = Limits { bytes: 65_536, ..ANY_DOCUMENT };
    json::decode(document, SMALL).and_then(|_| recognise(document)).ok()
}

fn kinds() -> impl DoubleEndedIterator<Item = Kind> {
    Kind::ALL.iter().copied()
}

fn by_declaration(root: &Value<'_>) -> Option<Kind> {
    let declared = root.get("kind")?.as_str().filter(|tag| !tag.is_empty())?;
    kinds().find(|kind| kind.tag() == declared)
}

fn is_report(root: &Value<'_>) -> bool {
    let text = |key| root.get(key).and_then(Value::as_str);
    text("mode").is_some_and(|mode| mode.starts_with("action-"))
        || text("error").is_some_and(|error| error.starts_with("expected-action-"))
        || matches!(
            text("kind"),
            Some(
                "check-completion"
                    | "check-diff"
                    | "check-status"
                    | "command-decision"
                    | "diagnostic"
                    | "validation"
            )
        )
}

fn by_keys(root: &Value<'_>) -> Option<Kind> {
    /// More than any of our documents has, so that a huge object costs no more.
    const KEYS_TO_TRY: usize = 32;
    let json::Kind::Object(members) = &root.kind else { return None };
    let typical_keys = || kinds().flat_map(Kind::typical_keys).copied();
    let meant: Vec<_> = members
        .iter()
        .take(KEYS_TO_TRY)
        .filter_map(|it| nearest(&it.key, typical_keys()))
        .collect();
    let score = |kind: &Kind| meant.iter().filter(|key| kind.typical_keys().contains(key)).count();
    kinds().rev().max_by_key(score).filter(|kind| score(kind) > 0)
}

fn unrecognised(root: Node<'_>) -> Option<Kind> {
    root.refuse(
        "not a Holdshort document",
        "expected an object with \"rules\" (a policy), \"action\" (a request), \"actions\" \
         (a catalog) or a \"kind\" such as \"check-policy\"",
    )
}
