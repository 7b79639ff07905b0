//! What the state folder holds: a damaged record spoils no other, and shows nothing raw.

use holdshort_evaluator::agents::log;
use holdshort_evaluator::checks::listing;
use holdshort_evaluator::checks::verify::findings::Findings;
use holdshort_evaluator::io::memory_host::{HOME, MemoryHost};
use holdshort_evaluator::json;

use super::{assert_inert, assert_well_formed};

const ENTRY: &[u8] = br#"
{"at_ms":0,"agent":"claude","project":"/a","cwd":"/a","tool":"shell","subject":"the last","decision":"allow","reason":""}"#;

pub fn check(bytes: &[u8]) -> bool {
    as_the_log(bytes) | as_findings(bytes) | as_a_listing(bytes)
}

fn as_the_log(bytes: &[u8]) -> bool {
    let mut host = MemoryHost::with(&[]);
    let path = format!("{HOME}/.local/state/holdshort/v1/log/latest.jsonl");
    host.files.insert(path, [bytes, ENTRY].concat());
    let shown = host.run(async |session| log::show(session, 100, true).await);
    assert_well_formed(&shown);
    assert!(shown.out.ends_with("the last\n"), "{shown:?}");
    shown.out.lines().count() > 2
}

fn as_findings(bytes: &[u8]) -> bool {
    let found = Findings::parse(bytes);
    let findings = found.clone().unwrap_or_else(Findings::unknown);
    assert_inert(&findings.excerpt(&String::from_utf8_lossy(bytes)));
    let Some(stored) = found.as_ref().map(json::compact) else { return false };
    assert_eq!(Findings::parse(stored.as_bytes()).as_ref().map(json::compact), Some(stored));
    true
}

/// A listing that is cut short loses items and changes none, and one without a path keeps the others.
fn as_a_listing(bytes: &[u8]) -> bool {
    let paths = |bytes| Vec::from_iter(listing::items(bytes).map(|item| item.path));
    let all = paths(bytes);
    assert!(all.starts_with(&paths(&bytes[..bytes.len() / 2])));
    let mut pairs = listing::paired(bytes, bytes);
    assert!(pairs.all(|(_, before, after)| before.unwrap().same_bytes(&after.unwrap())));
    let Some(&first) = all.first() else { return false };
    let shorter = listing::without(bytes, Some(first));
    let kept = Vec::from_iter(listing::items(&shorter).map(|item| item.path));
    assert!(all.iter().all(|path| kept.contains(path) == (*path != first)));
    true
}
