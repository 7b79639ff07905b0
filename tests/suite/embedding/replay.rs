//! Captures that are damaged, too large, or made by another evaluator.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Scratch, check_policy};

const REPLAY: [&str; 2] = ["replay", "saved"];

fn captured_plan() -> (Scratch, Value) {
    let scratch = Scratch::new();
    scratch.write("src/a", "a").write_json(".agentic/checks.json", &check_policy(2, &["src"]));
    let capture = scratch.run(&["capture", "checks", "plan"]).json();
    (scratch, capture)
}

/// A JSON pointer to every value at or below `value`.
fn pointers(value: &Value, at: String) -> Vec<String> {
    let below: Vec<_> = match value {
        Value::Object(members) => members.iter().map(|(key, it)| (key.clone(), it)).collect(),
        Value::Array(items) => (0..).map(|index: usize| index.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let mut found: Vec<_> =
        below.into_iter().flat_map(|(key, it)| pointers(it, format!("{at}/{key}"))).collect();
    found.push(at);
    found
}

#[track_caller]
fn assert_damaged(text: &[u8]) {
    let report = holdshort::replay(text);
    let refused = report.stderr.contains(r#""code":"invalid-input","message":"capture: "#);
    let shown = String::from_utf8_lossy(text);
    assert!(refused && report.stdout.is_empty() && report.status == 2, "{shown}\n{report:?}");
}

#[test]
fn a_capture_cut_anywhere_is_refused() {
    let text = captured_plan().1.to_string();
    for length in 0..text.len() {
        assert_damaged(&text.as_bytes()[..length]);
    }
}

#[test]
fn a_wrong_type_a_missing_key_or_an_extra_key_is_refused_anywhere() {
    let (scratch, plan) = captured_plan();
    let route = scratch.run(&["capture", "route-check", "direct", "src/a", "gone"]).json();
    let catalog = scratch.run(&["capture", "catalog-check", "mcp-stdio", "src/a"]).json();
    for capture in [plan, route, catalog] {
        for pointer in pointers(&capture, String::new()) {
            let mut damages = vec![json!(-1)];
            if let Some(members) = capture.pointer(&pointer).unwrap().as_object() {
                for key in members.keys().map(String::as_str).chain(["extra"]) {
                    let mut changed = members.clone();
                    if changed.remove(key).is_none() {
                        changed.insert(key.to_owned(), json!(1));
                    }
                    damages.push(changed.into());
                }
            }
            for damage in damages {
                let mut damaged = capture.clone();
                *damaged.pointer_mut(&pointer).unwrap() = damage;
                assert_damaged(damaged.to_string().as_bytes());
            }
        }
    }
}

#[test]
fn a_file_that_is_missing_oversized_or_no_capture_is_refused() {
    let (scratch, _) = captured_plan();
    scratch.run(&REPLAY).assert_refused("capture: not found");
    scratch.run(&["replay", "src"]).assert_refused("a directory");
    scratch.run(&["replay", ".agentic/checks.json"]).assert_refused("holdshort capture");
    File::create(scratch.path("saved")).unwrap().set_len((128 << 20) + 1).unwrap();
    scratch.run(&REPLAY).assert_refused("more than 134217728 bytes");
}

#[test]
fn another_evaluators_capture_is_judged_with_a_note() {
    let (scratch, mut capture) = captured_plan();
    let ours = capture["evaluator"]["digest"].as_str().unwrap().to_owned();
    let theirs = format!("sha256:{}", "0".repeat(64));
    capture["evaluator"] = json!({"version": "0.0.1", "digest": theirs});
    let mut expected = scratch.run(&["checks", "plan"]);
    expected.stderr = format!(
        "note: another evaluator version made this capture: 0.0.1 ({theirs}); this is {} ({ours})\n",
        env!("CARGO_PKG_VERSION"),
    );
    assert_eq!(scratch.write_json("saved", &capture).run(&REPLAY), expected);
}
