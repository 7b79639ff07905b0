//! Small files that only Holdshort writes. A damaged one reads as absent.
//!
//! The first line is a digest of the file's name and of the JSON after it. That catches accidents,
//! and lets the JSON be read without the strict reader. It stops no forger.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::digest::Digest;
use crate::io::queries::Queries;
use crate::json;
use crate::wit::effects::{Effect, StoredFile};

const MAX_BYTES: u32 = 1 << 20;

fn seal(path: &str, body: &str) -> Digest {
    let name = path.rsplit('/').next().unwrap_or_default();
    Digest::frame("holdshort-state-record-v1", [name.as_bytes(), body.as_bytes()])
}

pub fn write(path: &str, record: &impl Serialize) -> Effect {
    let body = json::line(record);
    let content = format!("{}\n{body}", seal(path, &body)).into_bytes();
    Effect::Store(StoredFile { path: path.to_owned(), content })
}

pub fn read<T: DeserializeOwned>(queries: &Queries<'_>, path: &str) -> Option<T> {
    let bytes = queries.read(path, MAX_BYTES).ok()?.bytes().ok()?;
    let (first, body) = str::from_utf8(bytes).ok()?.split_once('\n')?;
    (first == seal(path, body).as_str()).then(|| serde_json::from_str(body).ok())?
}
