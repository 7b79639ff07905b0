//! Manifests, revision bindings and the catalog check.

use holdshort_evaluator::actions::{catalog_check, catalog_entries};
use holdshort_evaluator::wit::actions::{
    ActionFiles, CatalogEntry, CatalogFacts, CatalogFiles, CatalogObservation, CatalogRoute,
};
use holdshort_evaluator::wit::types::{Document, Platform, ReadFailure, Runtime};
use serde_json::{Value, json};

use crate::actions::{LINUX, NO_TERMINAL, document, files, git, policy, request};

fn manifest(ids: &[&str]) -> Document {
    let entries = ids.iter().map(|id| json!({"id": id, "policyPath": "/p", "requestPath": "/r"}));
    document(&json!({"schemaVersion": 1, "actions": entries.collect::<Value>()}))
}

fn allowed() -> ActionFiles {
    files(&policy("deny", &[(git(), "allow")]), &request(git()))
}

/// Two entries, unchanged through all three rounds.
fn steady(second: ActionFiles) -> CatalogFiles {
    let round = vec![allowed(), second];
    CatalogFiles {
        manifest: manifest(&["a", "b"]),
        bound: round.clone(),
        judged: round.clone(),
        confirmed: round,
    }
}

/// The report's reason, then each entry's, and stderr.
fn check(runtime: Runtime, files: CatalogFiles) -> (String, String) {
    let observation = CatalogObservation::Read(files);
    let facts =
        CatalogFacts { route: CatalogRoute::McpStdio, runtime, terminal: NO_TERMINAL, observation };
    let output = catalog_check(&facts);
    let report: Value = serde_json::from_str(&output.out).unwrap();
    assert_eq!(output.status == 0, report["reason"] == "catalog-checked");
    let findings = [&report].into_iter().chain(report["actions"].as_array().unwrap());
    (findings.map(|it| it["reason"].as_str().unwrap()).collect::<Vec<_>>().join(" "), output.err)
}

#[test]
fn a_manifest_names_its_files() {
    let entry = CatalogEntry {
        id: "z_0-9".into(),
        name: "aegis_action_z_0-9".into(),
        policy_path: "/p".into(),
        request_path: "/r".into(),
    };
    assert_eq!(catalog_entries(Platform::Linux, &manifest(&["z_0-9"])), [entry]);
    assert_eq!(catalog_entries(Platform::Windows, &manifest(&["z_0-9"])), []);
}

#[test]
fn ids_are_few_short_plain_and_unique() {
    let admitted = |ids: &[&str]| catalog_entries(Platform::Linux, &manifest(ids)).len();
    let nine = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
    assert_eq!([admitted(&nine[..8]), admitted(&nine), admitted(&["a", "a"])], [8, 0, 0]);
    assert_eq!(admitted(&[&"a".repeat(32)]), 1);
    for id in ["", "0a", "_a", "aB", "a.b", &"a".repeat(33)] {
        assert_eq!(admitted(&[id]), 0, "{id}");
    }
}

#[test]
fn each_entry_is_judged_in_order() {
    let asked = files(&policy("ask", &[]), &request(git()));
    assert_eq!(
        check(LINUX, steady(asked)),
        ("catalog-checked policy-allow policy-ask".into(), "".into())
    );
    let invalid = files(&policy("allow", &[]), &request(git()));
    let (reasons, errors) = check(LINUX, steady(invalid));
    assert_eq!(reasons, "catalog-invalid policy-allow policy-invalid");
    assert_eq!(errors, "policy of entry 2: line 1, column 20: the default cannot be allow\n");
}

#[test]
fn nothing_is_judged_without_every_binding() {
    let missing = || Document::Failed(ReadFailure::NotFound);
    for (files, errors) in [
        (CatalogFiles { manifest: missing(), ..steady(allowed()) }, "catalog: not found\n"),
        (steady(ActionFiles { policy: missing(), ..allowed() }), "policy of entry 2: not found\n"),
        (
            steady(ActionFiles { request: missing(), ..allowed() }),
            "request of entry 2: not found\n",
        ),
        (CatalogFiles { bound: vec![allowed()], ..steady(allowed()) }, ""),
    ] {
        assert_eq!(check(LINUX, files), ("catalog-unavailable".into(), errors.into()));
    }
    let traced = Runtime { child_logging: true, ..LINUX };
    assert_eq!(check(traced, steady(allowed())).0, "runtime-unsupported");
}

#[test]
fn one_changed_or_missing_read_revokes_the_catalog() {
    let spaced = |value: Value| Document::Text(format!("{value} "));
    for round in [
        vec![allowed()],
        vec![allowed(), ActionFiles { request: spaced(request(git())), ..allowed() }],
        vec![
            ActionFiles { policy: spaced(policy("deny", &[(git(), "allow")])), ..allowed() },
            allowed(),
        ],
        vec![
            allowed(),
            ActionFiles { policy: Document::Failed(ReadFailure::Changed), ..allowed() },
        ],
    ] {
        let judged = CatalogFiles { judged: round.clone(), ..steady(allowed()) };
        let confirmed = CatalogFiles { confirmed: round, ..steady(allowed()) };
        assert_eq!(
            [check(LINUX, judged).0, check(LINUX, confirmed).0],
            ["configuration-changed"; 2]
        );
    }
}
