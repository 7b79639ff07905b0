//! Comparing today's output with a release's.

use serde_json::{Value, json};

/// The evaluator's identity, the executable's, and the digests that are made from them.
const OF_THE_BUILD: &[&str] = &[
    ".planner_digest",
    ".review_digest",
    ".approval_digest",
    ".executor_sha256",
    ".generator.version",
    ".generator.sources.evaluator",
    ".generator.sources.wit",
];

/// Where and when the command ran.
const OF_THE_MACHINE: &[&str] = &[
    ".target",
    ".host.arch",
    ".sh.canonical_path",
    ".sh.mode",
    ".sh.sha256",
    ".sh.size_bytes",
    "_at_ms",
    ".duration_ms",
];

/// The places where `current` no longer says what `released` said. A new key is none.
pub fn differences(released: &Value, current: &Value) -> Vec<String> {
    below("", released, Some(current))
}

fn below(at: &str, released: &Value, current: Option<&Value>) -> Vec<String> {
    let may_differ = OF_THE_BUILD.iter().chain(OF_THE_MACHINE).any(|key| at.ends_with(key));
    match (released, current) {
        (_, None) => vec![format!("{at} is gone")],
        (Value::Object(released), Some(Value::Object(current))) => released
            .iter()
            .flat_map(|(key, value)| below(&format!("{at}.{key}"), value, current.get(key)))
            .collect(),
        (Value::Array(released), Some(Value::Array(current)))
            if released.len() == current.len() =>
        {
            let items = released.iter().zip(current).enumerate();
            items.flat_map(|(n, (old, new))| below(&format!("{at}[{n}]"), old, Some(new))).collect()
        }
        (Value::String(_), Some(Value::String(_))) | (Value::Number(_), Some(Value::Number(_)))
            if may_differ =>
        {
            Vec::new()
        }
        (_, Some(current)) if released == current => Vec::new(),
        (_, Some(current)) => vec![format!("{at} was {released}, and is {current}")],
    }
}

#[test]
fn only_new_keys_and_another_build_pass() {
    let released = json!({"a": [{"b": null}], "source_digest": "1", "planner_digest": "1"});
    let later = json!({"a": [{"b": null, "c": 1}], "source_digest": "1", "planner_digest": "2"});
    assert_eq!(differences(&released, &later), [""; 0]);
    let broken = json!({"a": [{}], "source_digest": "2", "planner_digest": null});
    let mut found = differences(&released, &broken);
    found.sort();
    assert_eq!(
        found,
        [
            ".a[0].b is gone",
            r#".planner_digest was "1", and is null"#,
            r#".source_digest was "1", and is "2""#
        ]
    );
}
