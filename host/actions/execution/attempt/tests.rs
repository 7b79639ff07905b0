//! What an attempt reports when the evaluator fails after the launch.

use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::engine::Budget;

#[test]
fn a_launch_that_cannot_be_judged_says_that_it_may_have_run() {
    let folder = tempfile::tempdir().unwrap();
    let paths = Paths { policy: folder.path().join("p"), request: folder.path().join("r") };
    let action = json!({"executable": "/bin/sh", "cwd": folder.path(), "args": ["-c", ": > ran"], "env": {}});
    let rules = json!([{"action": action, "decision": "allow"}]);
    let policy = json!({"schemaVersion": 2, "defaultDecision": "deny", "rules": rules});
    fs::write(&paths.policy, policy.to_string()).unwrap();
    fs::write(&paths.request, json!({"schemaVersion": 1, "action": action}).to_string()).unwrap();
    let action = &Action { paths, bounds: Bounds { timeout_ms: None, max_output_bytes: None } };
    let attempt = Attempt { route: Route::Direct, action, binding: None, cancel: &Cancel::new() };

    let mut clearance = attempt.clear().unwrap();
    clearance.engine = Engine::new(Budget::new(1 << 30, 4 << 20)).unwrap();
    let too_large = vec![0; 8 << 20];
    clearance.engine.execution(|it, store| it.call_excerpt(store, &too_large, 0)).unwrap_err();
    let report = clearance.launch(false, &mut |_| {});

    assert!(folder.path().join("ran").exists());
    assert_eq!(report.status, 2);
    let expected = json!({
        "schemaVersion": 1, "mode": "action-exec", "decision": "unknown", "reason": "execution-unavailable",
        "execution": {"state": "unknown", "exitCode": null, "termination": "unconfirmed",
            "stdoutBytes": 0, "stderrBytes": 0, "outputComplete": false},
        "control": "direct-child-only", "descendantControl": "unsupported"
    });
    assert_eq!(serde_json::from_str::<Value>(&report.stdout).unwrap(), expected);
}
