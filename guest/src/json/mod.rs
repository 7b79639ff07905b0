//! The one way of reading JSON: decode, parse strictly with positions, then apply a schema.
//!
//! serde_json only writes. As a reader it keeps no positions and lets a duplicate key win.

mod decode;
pub mod edit;
mod fault;
mod parse;
mod position;
mod record;
mod schema;
mod value;
mod words;

use serde::Serialize;

pub use decode::decode;
pub use fault::{Cause, Fault, Rejection, Stage};
pub use parse::{parse, parse_with_comments};
pub use position::{Position, Positions};
pub(crate) use record::record;
pub use schema::{Node, apply};
pub use value::{Kind, Member, Span, Value};
pub(crate) use words::words;
pub use words::{Keyword, nearest};

use crate::base::escape;
use crate::wit::types::Document;

/// Inclusive bounds on one kind of document.
#[derive(Clone, Copy)]
pub struct Limits {
    pub bytes: u32,
    /// The root is at depth 0.
    pub depth: u32,
    /// Containers count, keys do not.
    pub values: u32,
}

/// Reads a document. `schema` records faults on the nodes, and any fault rejects the document.
pub fn read<T>(
    document: &Document,
    limits: Limits,
    schema: impl FnOnce(Node<'_>) -> Option<T>,
) -> Result<T, Rejection> {
    let text = decode(document, limits)?;
    apply(&text, &parse(&text, limits)?, schema)
}

/// One line of JSON that is safe to show.
pub fn line(value: &impl Serialize) -> String {
    shown(compact(value))
}

/// Indented JSON that is safe to show.
pub fn pretty(value: &impl Serialize) -> String {
    shown(written(serde_json::to_string_pretty(value)))
}

/// JSON with no space and no escape beyond those it needs, for digests and comparisons.
pub fn compact(value: &impl Serialize) -> String {
    written(serde_json::to_string(value))
}

#[expect(clippy::expect_used, reason = "our types always serialise, and a trap fails closed")]
fn written(json: serde_json::Result<String>) -> String {
    json.expect("serialisable")
}

fn shown(json: String) -> String {
    escape::in_json(json + "\n", escape::is_hidden)
}
