//! What `rule` and `catalog` do to a file.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Scratch, action, policy, request};

pub fn numbered(number: usize) -> Value {
    let mut action = action("/tool", Path::new("/"), &[&number.to_string()]);
    action["env"] = json!({"TOKEN": "s3cret"});
    action
}

/// A folder with the requests `0.json`, `1.json` and so on.
pub fn with_requests(count: usize) -> Scratch {
    let scratch = Scratch::new();
    for number in 0..count {
        scratch.write_json(&format!("{number}.json"), &request(&numbered(number)));
    }
    scratch
}

pub fn saved(scratch: &Scratch, name: &str) -> Value {
    serde_json::from_slice(&fs::read(scratch.path(name)).unwrap()).unwrap()
}

#[track_caller]
fn done(scratch: &Scratch, line: &str) -> String {
    let ran = scratch.run(&Vec::from_iter(line.split(' ')));
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    ran.stdout
}

#[track_caller]
fn refused(scratch: &Scratch, line: &str, words: &str) {
    let arguments = Vec::from_iter(line.split(' '));
    let before = fs::read(scratch.path(arguments[2])).ok();
    let ran = scratch.run(&arguments);
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
    assert!(ran.stderr.contains(words), "{ran:?}");
    assert_eq!(fs::read(scratch.path(arguments[2])).ok(), before);
}

#[test]
fn rules_are_added_changed_listed_and_removed() {
    let scratch = with_requests(3);
    let steps = [
        "rule add p.json 0.json --decision allow",
        "rule add p.json 1.json --decision allow",
        "rule add p.json 2.json --decision deny",
        "rule add p.json 1.json --decision ask",
        "rule add p.json 1.json --decision ask",
        "rule remove p.json 0.json",
        "rule list p.json",
        "rule remove p.json --number 2",
        "rule list p.json --show-env",
    ];
    let transcript = steps.map(|line| format!("$ {line}\n{}", done(&scratch, line))).concat();
    insta::assert_snapshot!(transcript);
    assert_eq!(saved(&scratch, "p.json"), policy(&numbered(1), "ask"));
    done(&scratch, "rule remove p.json 1.json");
    assert_eq!(saved(&scratch, "p.json")["rules"], json!([]));
}

#[test]
fn the_owners_layout_and_encoding_are_kept() {
    let scratch = with_requests(2);
    let pretty = format!("{:#}\n", policy(&numbered(0), "ask"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{pretty}").encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    for original in [
        policy(&numbered(0), "ask").to_string().into_bytes(),
        pretty.replace("  ", "\t").replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{pretty}").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        scratch.write("p.json", &original);
        done(&scratch, "rule add p.json 1.json --decision allow");
        assert!(done(&scratch, "route-check direct p.json 1.json").contains("policy-allow"));
        if original.contains(&b'\r') {
            let text = fs::read_to_string(scratch.path("p.json")).unwrap();
            assert!(!text.replace("\r\n", "").contains('\n') && !text.contains("  "), "{text}");
        }
        done(&scratch, "rule remove p.json 1.json");
        assert_eq!(fs::read(scratch.path("p.json")).unwrap(), original);
    }
}

#[test]
fn a_refusal_leaves_the_file_alone() {
    let scratch = with_requests(33);
    let rules: Vec<_> =
        (0..32).map(|it| json!({"action": numbered(it), "decision": "ask"})).collect();
    let full = json!({"schemaVersion": 2, "defaultDecision": "deny", "rules": rules});
    let mut large = numbered(0);
    large["args"] = json!(["x".repeat(40_000)]);
    scratch.write_json("full.json", &full).write_json("large.json", &policy(&large, "ask"));
    large["args"] = json!(["y".repeat(40_000)]);
    scratch.write_json("long.json", &request(&large));
    scratch.write("broken.json", "{\"rules\": [],}").write("empty.json", "");
    for (files, words) in [
        ("full.json 32.json", "would be invalid: expected 0 to 32 items"),
        ("large.json long.json", "would be invalid: more than 65536 bytes"),
        ("broken.json 0.json", "broken.json:1:13: trailing comma"),
        ("empty.json 0.json", "empty file"),
        ("0.json full.json", "swapped"),
        ("0.json 1.json", "expected policy, found request"),
        ("new.json missing.json", "missing.json: not found"),
        ("nowhere/new.json 0.json", "folder could not be opened"),
    ] {
        refused(&scratch, &format!("rule add {files} --decision allow"), words);
    }
    refused(&scratch, "rule remove full.json 32.json", "has no rule that equals 32.json");
    refused(&scratch, "rule remove full.json --number 0", "has no rule 0");
    refused(&scratch, "rule remove full.json --number 33", "has no rule 33");
    refused(&scratch, "rule remove new.json 0.json", "not found");
}

#[test]
fn entries_are_added_and_changed() {
    let scratch = with_requests(2);
    scratch.write_json("p.json", &policy(&numbered(0), "allow"));
    refused(&scratch, "catalog add c.json Bad p.json 0.json", "invalid id");
    refused(&scratch, "catalog add c.json a 0.json p.json", "swapped");
    refused(&scratch, "catalog add p.json a p.json 0.json", "expected catalog, found policy");
    for id in 'a'..='h' {
        let said = done(&scratch, &format!("catalog add c.json {id} p.json 0.json"));
        assert_eq!(said, format!("c.json: added {id}\n"));
    }
    refused(&scratch, "catalog add c.json i p.json 0.json", "1 to 8 items");
    assert_eq!(done(&scratch, "catalog add c.json b ./p.json 1.json"), "c.json: changed b\n");
    assert!(done(&scratch, "catalog add c.json b p.json 1.json").contains("already"));
    let report = scratch.run(&["catalog-check", "mcp-stdio", "c.json"]).json();
    assert_eq!(report["actions"][0]["policyDecision"], "allow");
    assert_eq!(report["actions"][1]["policyDecision"], "deny");
}

#[test]
fn a_catalog_entry_is_removed_even_if_its_files_are_gone() {
    let scratch = with_requests(2);
    done(&scratch, "rule add p.json 0.json --decision allow");
    done(&scratch, "catalog add c.json a p.json 0.json");
    let before = fs::read(scratch.path("c.json")).unwrap();
    done(&scratch, "catalog add c.json b p.json 1.json");
    fs::remove_file(scratch.path("1.json")).unwrap();
    refused(&scratch, "catalog remove c.json z", "its entries are a, b");
    assert_eq!(done(&scratch, "catalog remove c.json b"), "c.json: removed b\n");
    assert_eq!(fs::read(scratch.path("c.json")).unwrap(), before);
    refused(&scratch, "catalog remove c.json a", "the only entry");
    refused(&scratch, "catalog remove missing.json a", "not found");
}
