//! Telling a document of a later release from a faulty one.

use super::kind::Kind;
use super::recognise::kind_of;
use crate::json::{self, Keyword, Limits, Node, Rejection, Value};
use crate::wit::types::Document;

/// A later version may nest more deeply than any of today's.
const DEPTH: u32 = 64;

pub struct Version {
    pub key: &'static str,
    pub latest: u64,
}

impl Kind {
    pub const fn version(self) -> Version {
        let (key, latest) = match self {
            Self::Policy => ("schemaVersion", 2),
            Self::Request | Self::Catalog | Self::Endpoint => ("schemaVersion", 1),
            Self::CheckPolicy | Self::Plan => ("format_version", 3),
            Self::Settings | Self::Review | Self::Run => ("format_version", 2),
            Self::Manifest | Self::Governance => ("format_version", 2),
            Self::Capture | Self::Rules => ("format_version", 1),
        };
        Version { key, latest }
    }

    fn is_outdated_by(self, root: &Value<'_>) -> bool {
        let Version { key, latest } = self.version();
        // Action documents compare versions as numbers, so `3.0` is 3.
        let is_later = |number: f64| number >= latest as f64 + 1.0;
        matches!(root.get(key), Some(Value { kind: json::Kind::Number(text), .. }) if text.parse().is_ok_and(is_later))
    }
}

/// The one fault of a later version in place of `rejection`, whose faults then mean nothing.
/// `expected` is the kind that the document should be, if that is known.
#[cold]
pub fn or_later(
    rejection: Rejection,
    expected: Option<Kind>,
    document: &Document,
    limits: Limits,
) -> Rejection {
    let mut is_later = false;
    let again = json::read(document, Limits { depth: DEPTH, ..limits }, |root: Node<'_>| {
        let value = root.value()?;
        let found = kind_of(value);
        let kind = expected.or(found).or_else(|| newest(value))?;
        // A policy in a request's place has a higher version, and is only the wrong file.
        let is_another = found.is_some_and(|it| {
            it != kind && value.get(it.version().key).is_some() && !it.is_outdated_by(value)
        });
        is_later = kind.is_outdated_by(value) && !is_another;
        let Version { key, latest } = kind.version();
        let version = root.get(key).only_if(is_later);
        // An action report shows only the cause, so there the cause holds the advice.
        let cause = match (key, latest) {
            ("schemaVersion", 1) => {
                "expected schemaVersion 1; upgrade Holdshort to read a later one"
            }
            ("schemaVersion", _) => {
                "expected schemaVersion 2; upgrade Holdshort to read a later one"
            }
            _ => return version.version(latest),
        };
        let fix = "if the number is a slip, correct it; AEGIS's policy schemas 1, 3 and 4 are not supported";
        version.refuse(cause, fix)
    });
    match again {
        Err(mut later) if is_later => {
            later.stage = rejection.stage;
            later
        }
        _ => rejection,
    }
}

/// Of the kinds whose version key `root` has, the one with the highest version.
fn newest(root: &Value<'_>) -> Option<Kind> {
    let kinds = Kind::ALL.iter().copied().filter(|kind| root.get(kind.version().key).is_some());
    kinds.max_by_key(|kind| kind.version().latest)
}
