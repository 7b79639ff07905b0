//! The schema of a catalog.

use super::documents::version;
use crate::document::kind::Kind;
use crate::document::platform::absolute_path;
use crate::json::{Node, Rejection};
use crate::wit::actions::CatalogEntry;
use crate::wit::types::{Document, Platform};

const MAX_ENTRIES: usize = 8;
const MAX_ID_BYTES: usize = 32;

/// The files to read for a catalog, or none if it is not admitted.
pub fn catalog_entries(platform: Platform, manifest: &Document) -> Vec<CatalogEntry> {
    admit(platform, manifest).unwrap_or_default()
}

pub fn admit(platform: Platform, manifest: &Document) -> Result<Vec<CatalogEntry>, Rejection> {
    Kind::Catalog.read(manifest, |root| catalog(root, platform))
}

pub fn catalog(root: Node<'_>, platform: Platform) -> Option<Vec<CatalogEntry>> {
    let [schema_version, actions] = root.fields(["schemaVersion", "actions"]);
    version(schema_version, 1.0, "expected schemaVersion 1");
    actions.distinct(
        1..=MAX_ENTRIES,
        |node| entry(node, platform),
        |entry| &entry.id,
        "duplicate id",
    )
}

fn entry(node: Node<'_>, platform: Platform) -> Option<CatalogEntry> {
    let [id_node, policy, request] = node.fields(["id", "policyPath", "requestPath"]);
    let (policy_path, request_path) =
        (absolute_path(policy, platform), absolute_path(request, platform));
    let id = id(id_node)?;
    Some(CatalogEntry {
        id: id.to_owned(),
        name: format!("aegis_action_{id}"),
        policy_path: policy_path?,
        request_path: request_path?,
    })
}

fn id(node: Node<'_>) -> Option<&str> {
    let id = node.text()?;
    let valid = id.len() <= MAX_ID_BYTES
        && id.starts_with(|first: char| first.is_ascii_lowercase())
        && id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'));
    if valid {
        return Some(id);
    }
    node.refuse("invalid id", "use up to 32 of a-z, 0-9, `_` and `-`, starting with a letter")
}
