//! A listing: the files of a snapshot in path order, packed into one string of bytes.
//!
//! Bytes cross the component's boundary far faster than records do, and the store keeps them as they
//! are. Each item is its kind's first letter, its digest in hex, its size and two times as 64-bit
//! numbers, and its path after a 16-bit length. Numbers are little-endian. Stored listings must stay
//! readable, so this layout belongs to the state folder's version.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::base::digest::Digest;
use crate::checks::plan::snapshot::{Input, InputKind};
use crate::checks::policy::Policy;
use crate::json::Keyword;
use crate::wit::snapshots::InputSnapshot;

const HEX_DIGITS: usize = 64;
/// An item's kind, digest, stamp, and the length of its path.
const FIXED_BYTES: usize = 1 + HEX_DIGITS + 3 * 8 + 2;
const NO_DIGEST: &[u8; HEX_DIGITS] = &[b'0'; HEX_DIGITS];

/// A file's metadata when it was read. It is all zero for anything else, and in a commit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    /// Nanoseconds since 1970.
    pub modified: i64,
    /// When its inode last changed, which no program can set back.
    pub changed: i64,
}

/// One input of a listing.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub path: &'a str,
    /// Its kind and its digest.
    pub content: &'a [u8; 1 + HEX_DIGITS],
    pub stamp: Stamp,
}

pub fn take(
    policy: &Policy,
    inputs: &[Input<'_>],
    stamps: impl Iterator<Item = Stamp>,
) -> InputSnapshot {
    let listing = encode(inputs, stamps);
    InputSnapshot {
        digests: digests(policy, &listing),
        listing,
        ignored: Vec::new(),
        lacking: Vec::new(),
        crowded: None,
    }
}

/// `inputs` are in path order, and `stamps` in theirs.
pub fn encode(inputs: &[Input<'_>], stamps: impl Iterator<Item = Stamp>) -> Vec<u8> {
    let mut listing = Vec::new();
    for (input, stamp) in inputs.iter().zip(stamps) {
        listing.push(letter(input.kind));
        listing.extend_from_slice(hex(input));
        listing.extend_from_slice(&stamp.size.to_le_bytes());
        listing.extend_from_slice(&stamp.modified.to_le_bytes());
        listing.extend_from_slice(&stamp.changed.to_le_bytes());
        listing.extend_from_slice(&(input.path.len() as u16).to_le_bytes());
        listing.extend_from_slice(input.path.as_bytes());
    }
    listing
}

/// Of each check's inputs.
pub fn digests(policy: &Policy, listing: &[u8]) -> Vec<String> {
    // Most checks share their inputs.
    let (items, mut known) = (Vec::from_iter(items(listing)), BTreeMap::new());
    let digests = policy.checks.iter().map(|check| {
        let covers = check.coverage();
        let digest = || manifest_digest(items.iter().copied().filter(|item| covers(item.path)));
        known.entry(check.roots()).or_insert_with(digest).to_string()
    });
    digests.collect()
}

/// Of all inputs.
pub fn source_digest(listing: &[u8]) -> Digest {
    manifest_digest(items(listing))
}

/// The manifest has a line for each input: its digest, its kind and its path.
pub fn manifest_digest<'a>(items: impl Iterator<Item = Item<'a>>) -> Digest {
    let mut text = Vec::new();
    for Item { path, content: [initial, hex @ ..], .. } in items {
        let kind = InputKind::ALL.iter().find(|kind| letter(**kind) == *initial);
        let kind = kind.map_or("", |kind| kind.word()).as_bytes();
        for part in [hex, &b" "[..], kind, b" ", path.as_bytes(), b"\n"] {
            text.extend_from_slice(part);
        }
    }
    Digest::of(&text)
}

/// The listing as if there were nothing at `path`.
pub fn without<'a>(listing: &'a [u8], path: Option<&'a str>) -> Vec<u8> {
    patched(listing, path.map(|path| (path, None)).into_iter().collect())
}

/// The listing with each of these paths as given, or with nothing there.
pub fn patched<'a>(listing: &'a [u8], patches: BTreeMap<&'a str, Option<Input<'a>>>) -> Vec<u8> {
    let mut records = BTreeMap::new();
    let mut rest = listing;
    for item in items(listing) {
        let (record, after) = rest.split_at(FIXED_BYTES + item.path.len());
        records.insert(item.path, Cow::from(record));
        rest = after;
    }
    for (path, input) in patches {
        let record = encode(input.as_slice(), std::iter::repeat(Stamp::default()));
        records.insert(path, record.into());
    }
    Vec::from_iter(records.into_values()).concat()
}

fn hex<'a>(input: &'a Input<'_>) -> &'a [u8] {
    let digits = input.digest.as_ref().and_then(|digest| digest.as_bytes().last_chunk());
    digits.unwrap_or(NO_DIGEST)
}

fn letter(kind: InputKind) -> u8 {
    kind.word().bytes().next().unwrap_or_default()
}

/// A damaged listing ends early.
pub fn items(mut listing: &[u8]) -> impl Iterator<Item = Item<'_>> {
    std::iter::from_fn(move || {
        let (content, rest) = listing.split_first_chunk()?;
        let (size, rest) = rest.split_first_chunk()?;
        let (modified, rest) = rest.split_first_chunk()?;
        let (changed, rest) = rest.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (path, rest) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
        listing = rest;
        let stamp = Stamp {
            size: u64::from_le_bytes(*size),
            modified: i64::from_le_bytes(*modified),
            changed: i64::from_le_bytes(*changed),
        };
        Some(Item { path: str::from_utf8(path).ok()?, content, stamp })
    })
}

impl Item<'_> {
    pub fn is_file(&self) -> bool {
        [InputKind::File, InputKind::Executable].map(letter).contains(&self.content[0])
    }

    /// Whether its bytes are known.
    pub fn is_read(&self) -> bool {
        self.content[1..] != *NO_DIGEST
    }

    pub fn is_link(&self) -> bool {
        self.content[0] == letter(InputKind::Symlink)
    }

    /// Whether both hold the same bytes, whatever their modes.
    pub fn same_bytes(&self, other: &Self) -> bool {
        self.content[1..] == other.content[1..]
    }
}

/// Each path of either listing, with its item before and after.
pub fn paired<'a>(
    before: &'a [u8],
    after: &'a [u8],
) -> impl Iterator<Item = (&'a str, Option<Item<'a>>, Option<Item<'a>>)> {
    let (mut before, mut after) = (items(before).peekable(), items(after).peekable());
    std::iter::from_fn(move || {
        let path = before.peek().into_iter().chain(after.peek()).map(|item| item.path).min()?;
        Some((
            path,
            before.next_if(|item| item.path == path),
            after.next_if(|item| item.path == path),
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(files: &[(&'static str, &str)], stamp: Stamp) -> Vec<u8> {
        let input = |&(path, text): &(&'static str, &str)| Input {
            path: path.into(),
            kind: InputKind::File,
            digest: Some(Digest::of(text.as_bytes())),
        };
        encode(&Vec::from_iter(files.iter().map(input)), std::iter::repeat(stamp))
    }

    #[test]
    fn the_digest_follows_bytes_and_not_times() {
        let touched = Stamp { size: 1, modified: 2, changed: 3 };
        let digest = |text, stamp| source_digest(&listing(&[("a", text)], stamp));
        assert!(digest("1", Stamp::default()) == digest("1", touched));
        assert!(digest("1", touched) != digest("2", touched));
    }

    #[test]
    fn pairing_finds_what_was_removed_and_added() {
        let before = listing(&[("a", ""), ("b", "")], Stamp::default());
        let after = listing(&[("b", ""), ("c", "")], Stamp::default());
        let pairs =
            paired(&before, &after).map(|(path, old, new)| (path, old.is_some(), new.is_some()));
        assert_eq!(
            Vec::from_iter(pairs),
            [("a", true, false), ("b", true, true), ("c", false, true)]
        );
    }

    #[test]
    fn a_listing_that_was_cut_short_ends_at_its_last_whole_item() {
        let mut bytes = listing(&[("a", ""), ("b", "")], Stamp::default());
        bytes.pop();
        assert_eq!(Vec::from_iter(items(&bytes).map(|item| item.path)), ["a"]);
    }
}
