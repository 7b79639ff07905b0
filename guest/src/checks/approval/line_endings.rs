//! Files that differ only in their line endings, as after a checkout on another platform.

use std::collections::BTreeMap;

use super::saved;
use crate::base::digest::Digest;
use crate::checks::plan::snapshot::{Input, InputKind};
use crate::wit::changes::Side;
use crate::wit::checks::WantedFile;
use crate::wit::tree::{Content, File, Node};
use crate::wit::types::Document;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_TOTAL_BYTES: u64 = 64 << 20;

pub fn changed_files(before: &Document, after: &Side) -> Vec<WantedFile> {
    let Ok(before) = saved::read(before) else { return Vec::new() };
    let mut total = 0;
    let wanted = files(&before.plan.inputs, after).filter(|(_, old, file)| {
        let is_same = matches!(&file.content, Content::Digest(hex) if hex == old.hex());
        let is_wanted = !is_same && file.size <= MAX_FILE_BYTES;
        total += if is_wanted { file.size } else { 0 };
        is_wanted && total <= MAX_TOTAL_BYTES
    });
    wanted
        .map(|(path, _, file)| WantedFile { path: path.to_owned(), max_bytes: file.size as u32 })
        .collect()
}

/// Those of `changed` that had their saved digest with the other line endings.
pub fn among<'a>(changed: &[&'a str], before: &[Input<'_>], after: &Side) -> Vec<&'a str> {
    let converted = files(before, after).filter(|(_, old, file)| {
        let Content::Bytes(bytes) = &file.content else { return false };
        let has = |ending: &[u8]| Digest::of(&with_endings(bytes, ending)) == *old;
        Digest::of(bytes) != *old && (has(b"\n") || has(b"\r\n"))
    });
    let mut found = Vec::from_iter(
        converted.filter_map(|(path, ..)| changed.get(changed.binary_search(&path).ok()?).copied()),
    );
    found.sort_unstable();
    found
}

/// Each file of the project that `before` has too, with its digest there.
fn files<'a>(
    before: &'a [Input<'_>],
    after: &'a Side,
) -> impl Iterator<Item = (&'a str, Digest, &'a File)> {
    let entries: &[_] = match after {
        Side::Saved(_) => &[],
        Side::Plan(plan) => &plan.snapshot.entries,
        Side::Review(review) => &review.plan.snapshot.entries,
    };
    let was_file =
        before.iter().filter(|input| matches!(input.kind, InputKind::File | InputKind::Executable));
    let digests: BTreeMap<&str, _> = was_file.map(|input| (&*input.path, input.digest)).collect();
    entries.iter().filter_map(move |entry| {
        let Node::File(file) = &entry.node else { return None };
        Some((entry.path.as_str(), (*digests.get(entry.path.as_str())?)?, file))
    })
}

fn with_endings(bytes: &[u8], ending: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        let text = line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n"));
        converted.extend_from_slice(text.unwrap_or(line));
        converted.extend_from_slice(text.map_or(&[], |_| ending));
    }
    converted
}
