//! The largest policies, requests and catalogs.

use serde_json::{Value, json};

use super::{RUNTIME, measured};
use crate::engine::Budget;
use crate::engine::wit::actions::{
    ActionFiles, CatalogFacts, CatalogFiles, CatalogObservation, CatalogRoute,
};
use crate::engine::wit::types::{Document, Output, Terminal};

/// A catalog check, with this in all eight entries, does a route check's work 16 times.
fn catalog_of(name: &str, policy: &Value, request: &Value) -> Output {
    let document = |value: &Value| {
        let text = value.to_string();
        Document::Text(" ".repeat(65_536 - text.len()) + &text)
    };
    let entry = |id| json!({"id": format!("a{id}"), "policyPath": "/p", "requestPath": "/r"});
    let round = vec![ActionFiles { policy: document(policy), request: document(request) }; 8];
    let facts = CatalogFacts {
        route: CatalogRoute::McpStdio,
        runtime: RUNTIME,
        terminal: Terminal { input: false, errors: false },
        observation: CatalogObservation::Read(CatalogFiles {
            manifest: document(
                &json!({"schemaVersion": 1, "actions": Vec::from_iter((0..8).map(entry))}),
            ),
            bound: round.clone(),
            judged: round.clone(),
            confirmed: round,
        }),
    };
    measured(name, Budget::ACTIONS, |engine| {
        engine.actions(|it, store| it.call_catalog_check(store, &facts))
    })
}

#[test]
fn the_largest_action_documents_fit() {
    let action = |count: usize, bytes: usize, last: usize| {
        let mut args = vec!["\n".repeat(bytes / 2); count - 1];
        args.push(last.to_string());
        json!({"executable": "/a", "cwd": "/", "args": args, "env": {}})
    };
    let request = json!({"schemaVersion": 1, "action": action(128, 510, 0)});
    let rules = (0..32).map(|last| json!({"action": action(56, 32, last), "decision": "allow"}));
    let policy =
        json!({"schemaVersion": 2, "defaultDecision": "ask", "rules": Vec::from_iter(rules)});
    assert_eq!(catalog_of("catalog", &policy, &request).status, 0);

    let misspelt = Value::from_iter((0..2_047).map(|key| (format!("defaultDecisio{key:04}"), 0)));
    let refused = catalog_of("catalog of unknown keys", &misspelt, &request);
    assert!(refused.out.contains("catalog-invalid"), "{}", refused.err);
}
