//! The catalog check's findings.

use serde_json::{Value, json};

use super::sample::{CATALOG, assert_reason, entry, sample, set};

#[test]
fn reports_each_entry_in_manifest_order() {
    let scratch = sample();
    set(&scratch, "catalog.json", "/actions", json!([entry(&scratch, "z"), entry(&scratch, "a")]));
    let ran = scratch.run(CATALOG);
    assert_reason(&ran, "catalog-checked", 0);
    assert_eq!(ran.json()["policyDecision"], "unknown");
    assert_eq!(scratch.run(&["--action-catalog-check-json", "mcp-stdio", "catalog.json"]), ran);

    scratch.write("empty.json", "{}");
    set(&scratch, "catalog.json", "/actions/1/policyPath", json!(scratch.path("empty.json")));
    let ran = scratch.run(CATALOG);
    assert_reason(&ran, "catalog-invalid", 2);
    assert!(ran.stderr.starts_with("policy of entry 2: "), "{ran:?}");
    let expected = json!([
        {"name": "aegis_action_z", "configuration": "valid", "policyDecision": "allow", "reason": "policy-allow"},
        {"name": "aegis_action_a", "configuration": "invalid", "policyDecision": "unknown", "reason": "policy-invalid"},
    ]);
    assert_eq!(ran.json()["actions"], expected);
}

#[test]
fn a_bad_manifest_or_an_unavailable_file_lists_nothing() {
    let other = sample();
    let entries =
        |count| Value::from_iter((0..count).map(|it: u8| entry(&other, &format!("{:a>32}", it))));
    for (pointer, value, cause) in [
        ("/schemaVersion", json!(2), "schemaVersion 1"),
        ("/actions", entries(0), "1 to 8"),
        ("/actions", entries(9), "1 to 8"),
        ("/actions", json!([entry(&other, "a"), entry(&other, "a")]), "duplicate id"),
        ("/actions/0/id", json!("A"), "invalid id"),
        ("/actions/0/id", json!("a".repeat(33)), "invalid id"),
        ("/actions/0/policyPath", json!("policy.json"), "absolute path"),
        ("/actions/0/policyPath", json!(other.path("missing")), "policy of entry 1: not found"),
        ("/actions/0/requestPath", json!(other.path("src/a.txt")), "request of entry 1: line 1"),
    ] {
        let scratch = sample();
        set(&scratch, "catalog.json", pointer, value);
        let ran = scratch.run(CATALOG);
        assert_reason(&ran, "catalog-unavailable", 2);
        assert!(ran.json()["actions"] == json!([]) && ran.stderr.contains(cause), "{ran:?}");
    }
    set(&other, "catalog.json", "/actions", entries(8));
    assert_reason(&other.run(CATALOG), "catalog-checked", 0);
}
