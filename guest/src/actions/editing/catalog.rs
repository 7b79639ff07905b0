//! `catalog add` and `catalog remove`.

use super::read::read_pair;
use crate::actions::catalog::catalog;
use crate::base::error::Error;
use crate::document::draft::{Draft, or_new, string, unchanged};
use crate::document::kind::Kind;
use crate::document::read;
use crate::wit::authoring::{ActionSources, Edit, Source};
use crate::wit::types::{Document, Platform, ReadFailure};

/// It is not valid until it has an entry.
const NEW_CATALOG: &str = "{\n  \"schemaVersion\": 1,\n  \"actions\": []\n}\n";

pub fn add_entry(platform: Platform, source: &Source, id: &str, files: &ActionSources) -> Edit {
    try_add(platform, source, id, files).unwrap_or_else(Edit::from)
}

fn try_add(
    platform: Platform,
    source: &Source,
    id: &str,
    files: &ActionSources,
) -> Result<Edit, Error> {
    let entries = match source.document {
        Document::Failed(ReadFailure::NotFound) => Vec::new(),
        _ => read(source, Kind::Catalog, |root| catalog(root, platform))?,
    };
    read_pair(platform, files)?;
    let (policy, request) = (&files.policy.path, &files.request.path);
    let source = or_new(source, NEW_CATALOG);
    let mut draft = Draft::new(&source, Kind::Catalog, "actions");
    let done = match entries.iter().enumerate().find(|(_, entry)| entry.id == id) {
        Some((_, entry)) if (&entry.policy_path, &entry.request_path) == (policy, request) => {
            return Ok(unchanged(&source, &format!("{id} already names these files")));
        }
        Some((index, _)) => {
            draft.set(index, "policyPath", policy);
            draft.set(index, "requestPath", request);
            format!("changed {id}")
        }
        None => {
            draft.append(&format!(
                "{{\n  \"id\": {},\n  \"policyPath\": {},\n  \"requestPath\": {}\n}}",
                string(id),
                string(policy),
                string(request),
            ));
            format!("added {id}")
        }
    };
    draft.finish(|root| catalog(root, platform), &done)
}

pub fn remove_entry(platform: Platform, source: &Source, id: &str) -> Edit {
    try_remove(platform, source, id).unwrap_or_else(Edit::from)
}

/// The entry's own files are not read: they may be why it goes.
fn try_remove(platform: Platform, source: &Source, id: &str) -> Result<Edit, Error> {
    let entries = read(source, Kind::Catalog, |root| catalog(root, platform))?;
    let ids = Vec::from_iter(entries.iter().map(|entry| entry.id.as_str()));
    let Some(index) = ids.iter().position(|known| *known == id) else {
        return Err(Error::saying(
            format_args!("{} has no entry {id}", source.path),
            format_args!("its entries are {}", ids.join(", ")),
        ));
    };
    if ids.len() == 1 {
        return Err(Error::saying(
            format_args!("{id} is the only entry of {}, and a catalog needs one", source.path),
            "add another first, or delete the file",
        ));
    }
    let mut draft = Draft::new(source, Kind::Catalog, "actions");
    draft.remove(index);
    draft.finish(|root| catalog(root, platform), &format!("removed {id}"))
}
